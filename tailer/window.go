package tailer

import (
	"slices"
	"sync/atomic"

	"flumetail/inode"
	"flumetail/tailer/lines"
)

// flight is a batch that has been handed on and is not yet wholly safe.
type flight struct {
	file       *file
	start      int64
	ends       []int // of its lines, from start
	tail       mark
	cost       int
	urgentCost int          // cost, if it was sent as Unrepeatable
	done       atomic.Int64 // its leading lines that are safe
	safe       func(lines int)
}

// turns is the files that wait to be read, first come first served.
type turns struct {
	files []*file
	next  int
}

func (q *turns) len() int { return len(q.files) - q.next }

func (q *turns) pop() *file {
	f := q.files[q.next]
	if q.next++; q.next*2 >= len(q.files) {
		q.files, q.next = slices.Delete(q.files, 0, q.next), 0
	}
	f.queued = false
	return f
}

// enqueue gives a file a turn if it has something to read, and not enough in
// flight already: the next batch is to be ready when the current one is acknowledged.
func (t *Tailer) enqueue(f *file) {
	if f.queued || f.moved || !f.started || !f.present() || !t.readable(f) {
		return
	}
	ahead, events := 0, 0
	for _, fl := range f.flights {
		ahead, events = ahead+int(fl.tail.End-fl.start), events+len(fl.ends)-int(fl.done.Load())
	}
	const most = 64 // keeps this loop short for a file that trickles during an outage
	if len(f.flights) >= most || len(f.flights) > 1 && ahead > t.share() && events >= t.Lookahead {
		return
	}
	queue := &t.turns
	if f.urgent {
		queue = &t.urgentTurns
	}
	f.queued, queue.files = true, append(queue.files, f)
}

// nextTurn returns the file to read next, or nil. What exists nowhere else has a
// window of its own, so that it moves on when an outage has filled the other.
func (t *Tailer) nextTurn() *file {
	switch {
	case t.hasUrgentTurn():
		return t.urgentTurns.pop()
	case t.turns.len() > 0 && t.unsafe < t.Window:
		return t.turns.pop()
	}
	return nil
}

// hasUrgentRoom holds even if a long line has overfilled the other window.
func (t *Tailer) hasUrgentRoom() bool { return t.unsafe < 2*t.Window || t.unsafeUrgent < t.Window }

func (t *Tailer) hasUrgentTurn() bool { return t.urgentTurns.len() > 0 && t.hasUrgentRoom() }

// share returns how much to read at once, so that all busy files fit in the window.
func (t *Tailer) share() int {
	return min(t.stride, max(t.Window/(3*(t.flying+t.turns.len()+1)), min(t.Window, 32<<10)))
}

// fitShare shortens reads while lines are so short that a batch cannot take all that was read.
func (t *Tailer) fitShare(used int, all bool) {
	if all {
		t.stride = min(readSize, t.stride+t.stride/8)
	} else {
		t.stride = min(readSize, used)
	}
}

// send hands on the lines that follow the file's read offset, up to the end of tail.
func (t *Tailer) send(f *file, found *lines.Lines, tail mark) {
	const perLine, perBatch = 32, 1024 // what headers and bookkeeping add, roughly
	fl := t.newFlight()
	fl.file, fl.start, fl.tail, fl.ends = f, f.read, tail, append(fl.ends[:0], found.Ends...)
	fl.cost = perBatch + found.Used() + len(fl.ends)*(perLine+len(f.name))
	if f.flights = append(f.flights, fl); len(f.flights) == 1 {
		t.flying++
	}
	if fl.urgentCost = 0; f.urgent {
		fl.urgentCost = fl.cost
	}
	t.unsafe, t.unsafeUrgent = t.unsafe+fl.cost, t.unsafeUrgent+fl.urgentCost
	f.read, f.tail = tail.End, tail
	if len(fl.ends) == 0 {
		t.settle(f)
		return
	}
	t.batch = Batch{Lines: found, Offset: fl.start, Stream: f.stream, Group: f.group, Name: f.name, Unrepeatable: f.urgent}
	t.mu.Unlock() // a slow handler must not hold up Backlog
	defer t.mu.Lock()
	t.handler.Send(&t.batch, fl.safe)
}

func (t *Tailer) newFlight() *flight {
	if n := len(t.spareFlights); n > 0 {
		fl := t.spareFlights[n-1]
		t.spareFlights = t.spareFlights[:n-1]
		fl.done.Store(0)
		return fl
	}
	fl := new(flight)
	fl.safe = func(lines int) {
		f, whole := fl.file, lines == len(fl.ends) // read first: a whole flight may be reused at once
		fl.done.Store(int64(lines))
		if whole {
			t.inbox.acknowledge(f)
		}
	}
	return fl
}

// settle advances a file's position over the gapless run of its safe lines.
func (t *Tailer) settle(f *file) {
	if len(f.flights) == 0 {
		return
	}
	before, landed := f.safe, 0
	for _, fl := range f.flights {
		if done := int(fl.done.Load()); done < len(fl.ends) {
			if done > 0 {
				f.safe = min(fl.start+int64(fl.ends[done-1]), fl.tail.End)
			}
			break
		}
		f.safe, f.safeTail = fl.tail.End, fl.tail
		t.unsafe, t.unsafeUrgent = t.unsafe-fl.cost, t.unsafeUrgent-fl.urgentCost
		if landed++; len(t.spareFlights) < 64 {
			t.spareFlights = append(t.spareFlights, fl)
		}
	}
	if f.flights = slices.Delete(f.flights, 0, landed); len(f.flights) == 0 {
		t.flying--
		if inode.HoldsName {
			t.release(f)
		}
	}
	if f.safe != before || landed > 0 {
		t.touch(f)
	}
}

// rescue has the rest of a file that exists nowhere else made safe even during an
// outage, and before it, to keep the order, the backlog of its predecessors.
func (t *Tailer) rescue(f *file) {
	for ; f != nil; f = f.prev {
		if !f.urgent && f.safe < max(f.size, f.read) {
			if f.urgent = true; len(f.flights) > 0 {
				t.handler.MarkUnrepeatable(f.stream)
			}
			if f.queued {
				t.turns.files = slices.DeleteFunc(t.turns.files[t.turns.next:], func(queued *file) bool { return queued == f })
				t.turns.next, f.queued = 0, false
			}
			t.touch(f)
		}
		if f.started {
			return
		}
	}
}
