package route

import (
	"time"

	"flumetail/internal/spool"
)

const (
	// maxWriteBytes is the most that shares one fsync.
	maxWriteBytes = 2 << 20
	// readAheadBytes is read from the spool when less than that is in memory.
	readAheadBytes = 1 << 20
	// saveDelay keeps what a crash repeats of the spool below one second.
	saveDelay = 500 * time.Millisecond
	// spoolRetry follows a failure to read, write or save.
	spoolRetry = time.Second
	// catchUpDelay is how long new events wait behind a draining spool before they join it.
	catchUpDelay = 100 * time.Millisecond
)

// keeper decides when a channel's spool is written, read and saved. It is guarded
// by Router.mu, and leaves the disk to one job at a time.
//
// While the spool holds anything, only it is sent. New precious events join it
// at half the rate at which it drains, so their sources go on and yet it empties.
type keeper struct {
	channel  *channel
	dir      string
	options  spool.Options
	maxBytes int64
	store    *spool.Spool // nil until it could be opened

	lanes list[lane] // whose first piece is precious
	size  spool.Size // as of the last job
	since time.Time  // of the first undelivered record

	replay lane // what has been read and is not yet acknowledged
	loaded load
	unread bool
	acks   []ack // not yet passed to the store

	working, writing bool
	writeBytes       int // shrinks on a nearly full disk
	credit           int // bytes that may be written though the sinks accept
	writeErr         error
	writeAt, readAt  time.Time // not before
	saveAt           time.Time // zero if all is saved
	timer            *time.Timer
	timerAt          time.Time

	full, writeFault, readFault, saveFault fault
}

type ack struct {
	record spool.ID
	events int
}

// goesFirst reports whether the lanes must wait for the spool.
func (k *keeper) goesFirst() bool { return k.size.Bytes > 0 || k.writing }

func (k *keeper) oldest() int64 {
	if p := k.replay.pieces.front(); p != nil {
		k.since = p.since
	}
	if k.size.Bytes == 0 || k.since.IsZero() {
		return 0
	}
	return k.since.UnixNano()
}

func (k *keeper) ack(p *piece) {
	k.credit = min(k.credit+len(p.events.Data)/2, maxWriteBytes)
	if last := len(k.acks) - 1; last >= 0 && k.acks[last].record == p.record {
		k.acks[last].events += p.events.Count
	} else {
		k.acks = append(k.acks, ack{p.record, p.events.Count})
	}
	k.saveSoon(saveDelay)
}

func (k *keeper) saveSoon(delay time.Duration) {
	if k.saveAt.IsZero() {
		k.saveAt = time.Now().Add(delay)
	}
}

// tend starts a job if there is one to do, or sets the timer for when there will be.
func (k *keeper) tend(now time.Time) {
	if k.writeErr != nil && k.lanes.empty() {
		k.setWriteErr(nil) // a sink has taken what could not be written
	}
	if k.working || k.lanes.empty() && k.size.Bytes == 0 && k.saveAt.IsZero() {
		return
	}
	pieces := k.collect(k.writeBudget(now))
	// A call that was in flight when its events were spooled may yet deliver them,
	// so nothing is read until such calls have ended.
	settled := k.channel.calls == k.replay.calls
	read := k.unread && settled && k.loaded.weight() < readAheadBytes &&
		k.channel.router.phase < stopping && k.reached(k.readAt, now)
	save := !k.saveAt.IsZero() && k.reached(k.saveAt, now)
	if len(pieces) == 0 && !read && !save && (len(k.acks) == 0 || k.loaded.pieces > 0) {
		return
	}
	j := &job{keeper: k, store: k.store, acks: k.acks, pieces: pieces, read: read, save: save}
	for _, p := range pieces {
		j.records = append(j.records, spool.Record{Events: p.events, Since: p.since})
	}
	if save {
		k.saveAt = time.Time{}
	}
	k.acks, k.working, k.writing = nil, true, len(pieces) > 0
	go j.run()
}

// writeBudget returns about how many bytes should be spooled now.
func (k *keeper) writeBudget(now time.Time) int {
	c := k.channel
	switch {
	case k.lanes.empty():
		return 0
	case c.router.phase == spooling:
		if k.writeErr != nil {
			return 0
		}
		return k.writeBytes
	case !k.reached(k.writeAt, now):
		return 0
	case c.router.hurried || c.down(now):
		return k.writeBytes
	case k.size.Bytes > 0 && k.credit > 0 && k.reached(k.lanes.front().pieces.front().since.Add(catchUpDelay), now):
		return min(k.credit, k.writeBytes)
	}
	k.reached(c.progress.Add(stallTime), now)
	return 0
}

// collect takes precious pieces for a write. It takes them in the order in which
// they came, which keeps a rotated file ahead of its successor.
func (k *keeper) collect(budget int) (pieces []*piece) {
	c, size := k.channel, k.size.Bytes
	for at := c.byAge.first; at != nil && budget > 0; at = at.next {
		p := at.item
		if !c.precious(p) {
			continue
		}
		bytes := len(p.events.Data) + spool.Overhead
		if size > 0 && size+int64(bytes) > k.maxBytes && !c.router.hurried {
			k.full.warn(c.log, "the spool is full, so its sources must wait; raise spoolMaxBytes to outlast longer outages",
				"folder", k.dir, "spoolMaxBytes", k.maxBytes)
			break
		}
		p.writing, pieces = true, append(pieces, p)
		size, budget = size+int64(bytes), budget-bytes
	}
	return pieces
}

// reached reports whether a time has come. If not, the channel is pumped when it does.
func (k *keeper) reached(at, now time.Time) bool {
	if !now.Before(at) {
		return true
	}
	if k.timerAt.IsZero() || at.Before(k.timerAt) {
		k.timerAt = at
		if k.timer == nil {
			k.timer = time.AfterFunc(at.Sub(now), k.wake)
		} else {
			k.timer.Reset(at.Sub(now))
		}
	}
	return false
}

func (k *keeper) wake() {
	r := k.channel.router
	r.mu.Lock()
	defer r.mu.Unlock()
	if k.timerAt = (time.Time{}); r.phase != closed {
		k.channel.pump(time.Now())
	}
}

func (k *keeper) setWriteErr(err error) {
	k.writeErr = err
	k.channel.counters.SpoolFailing.Store(err != nil)
}

func (k *keeper) setSize(size spool.Size) {
	k.size = size
	k.channel.counters.SpoolBytes.Store(size.Bytes)
	k.channel.counters.SpoolEvents.Store(size.Events)
}
