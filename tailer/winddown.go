package tailer

import (
	"slices"
	"time"

	"flumetail/inode"
)

const (
	// For orderlyTime, a doomed file waits for the backlog of its predecessors.
	orderlyTime = 2 * time.Second
	// Until windDownTime it is read as fast as the handler makes it safe.
	windDownTime = 6 * time.Second
	// Then lastResort bytes go beyond the window, for the handler to put somewhere safe.
	lastResort = 64 << 20
)

// Doomed reports whether some lines that are not yet safe exist only behind the
// tailer's handles, so that closing it now could lose them.
func (t *Tailer) Doomed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range t.active {
		if f.handle == nil || f.failure != nil || !t.owes(f) {
			continue
		}
		// The deletion may be too recent to have been noticed.
		if info, err := inode.Stat(f.handle); f.doomed() || f.heir == nil && (f.path == "" || err == nil && info.Deleted) {
			return true
		}
	}
	return false
}

// owes reports whether a file has lines to make safe, or may well have once it is decided on.
func (t *Tailer) owes(f *file) bool {
	if _, undecided := t.undecided[f]; undecided {
		return f.counted() && f.position() < f.size
	}
	return f.present() && (len(f.flights) > 0 || t.readable(f))
}

// windDown hands on the rest of the files that only their handles lead to.
func (t *Tailer) windDown() {
	start := time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.now, t.stopping = start, func() bool { return time.Since(start) > windDownTime+time.Second/2 }
	t.findDoomed()
	t.sendInOrder(start.Add(orderlyTime))
	t.sendDoomed(start.Add(windDownTime))
}

// await follows acknowledgements and notifications until ready, or else until the deadline.
func (t *Tailer) await(deadline time.Time, ready func() bool) {
	for time.Now().Before(deadline) {
		t.now = time.Now()
		t.readInbox()
		t.catchUp()
		if t.now.Sub(t.published) >= t.PollInterval {
			t.publishSafe()
		}
		if ready() {
			return
		}
		t.mu.Unlock()
		select {
		case <-t.inbox.wake:
		case <-time.After(min(time.Until(deadline), t.published.Add(t.PollInterval).Sub(t.now))):
		}
		t.mu.Lock()
	}
}

func (t *Tailer) sendInOrder(deadline time.Time) {
	for len(t.unread()) > 0 && time.Now().Before(deadline) {
		if t.await(deadline, func() bool { return t.hasUrgentTurn() || len(t.unread()) == 0 }); t.hasUrgentTurn() {
			t.takeTurn(t.urgentTurns.pop())
		}
	}
}

// findDoomed notices last-moment deletions, and has what they leave behind treated as urgent.
func (t *Tailer) findDoomed() {
	t.readInbox()
	for _, f := range slices.Clone(t.files) {
		if f.handle != nil || len(f.flights) > 0 {
			t.peek(f)
		}
	}
	for _, d := range t.staleFolders {
		d.notBefore = time.Time{}
	}
	t.closing, t.reviewDue = true, true // the stop may have cut a review short
	t.catchUp()
	for f := range t.active {
		if f.doomed() || f.loss != nil && len(f.flights) > 0 {
			t.rescue(f)
		}
	}
}

// doomed reports whether a file has content that only its handle leads to.
func (f *file) doomed() bool {
	return f.present() && (f.path == "" || f.heir != nil) && f.aheadOfHeir()
}

func (f *file) aheadOfHeir() bool { return f.heir == nil || f.size > f.heir.end.End }

// unread returns the urgent files that have more to send, each series oldest first.
func (t *Tailer) unread() []*file {
	wanted := func(f *file) bool { return f.urgent && f.present() && f.failure == nil && t.readable(f) }
	var files []*file
	seen := map[*series]bool{}
	for f := range t.active {
		if !wanted(f) || seen[f.series] {
			continue
		}
		seen[f.series] = true
		for p := f.series.newest; p != nil; p = p.prev {
			if wanted(p) {
				files = append(files, p)
			}
		}
	}
	slices.Reverse(files)
	return files
}

// sendDoomed sends file after file, without waiting for one to be safe before the next.
func (t *Tailer) sendDoomed(deadline time.Time) {
	files, total := t.unread(), int64(0)
	for _, f := range files {
		total += f.size - f.read
	}
	if total > lastResort/2 { // then order must give way
		files = slices.DeleteFunc(files, func(f *file) bool { return !f.doomed() })
	}
	for _, f := range files {
		// It cannot wait for its predecessor's acknowledgement, so it queues behind it.
		for p := f.prev; p != nil && !f.started; p = p.prev {
			if len(p.flights) > 0 {
				f.stream = p.stream
				break
			}
		}
		f.started = true
		for read := int64(-1); f.read > read && t.readable(f) && t.unsafe < lastResort; {
			read = f.read
			t.takeTurn(f)
			if t.readable(f) {
				t.await(deadline, t.hasUrgentRoom)
			}
		}
	}
}
