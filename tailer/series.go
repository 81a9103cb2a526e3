package tailer

import (
	"cmp"
	"strings"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// series is the generations of one log, oldest first.
type series struct {
	name   string
	folder *folder
	newest *file

	// rotated is when one of its files last moved, vanished or was replaced, and
	// horizon the modification time that this file was known with.
	rotated time.Time
	horizon int64
	// blind is when it last had a live file too empty to show a rotation.
	blind time.Time
	// formerID is that of the last live file that was lost, of which too little may have been known to find it.
	formerID inode.ID
	// unsentSince is a modification time from which on its generations are not history, even if older
	// than the last save: a banner may have hidden a rotation, or a file went before it was decided on.
	unsentSince int64
	// ownStamps is set once it was seen to rotate to a name that is not dubious.
	ownStamps bool
}

// evidenceTime is how long after a rotation unknown generations count as its result.
const evidenceTime = 30 * time.Second

// insert adds the newest generation. It still comes before the live file, and
// before one that both its time and its name show to be later.
func (s *series) insert(f *file, modTime int64) {
	f.series, f.prev, f.next = s, s.newest, nil
	for p := f.prev; p != nil && !f.live(); p = f.prev {
		if !p.live() && (p.modTime <= modTime || !f.namedBefore(p)) {
			break
		}
		f.prev, f.next = p.prev, p
		p.started, p.waitsFor = p.started && !p.young(), nil // it may have been rotated unseen
	}
	if f.next != nil {
		f.next.prev = f
	} else {
		s.newest = f
	}
	if f.prev != nil {
		f.prev.next = f
	}
}

func (s *series) remove(f *file) {
	if f.prev != nil {
		f.prev.next = f.next
	}
	if f.next != nil {
		f.next.prev = f.prev
	} else {
		s.newest = f.prev
	}
	f.prev, f.next = nil, nil
	if s.newest == nil {
		s.folder.emptied = append(s.folder.emptied, s)
	}
}

// moveBefore makes f the predecessor of n in their series.
func (f *file) moveBefore(n *file) {
	f.series.remove(f)
	if f.prev, f.next, n.prev = n.prev, n, f; f.prev != nil {
		f.prev.next = f
	}
	f.started, f.urgent = false, false // if need be, it is rescued again, with its new predecessors
}

// isRotatedName reports whether a path has the series' name with a number or date.
func (s *series) isRotatedName(path string) bool {
	name := strings.TrimSuffix(base(path), ".gz")
	return name != s.name && seriesOf(name, func(live string) bool { return live == s.name }) == s.name
}

// namedBefore reports whether the names of two generations say that f is the older.
func (f *file) namedBefore(other *file) bool {
	return f.path != "" && other.path != "" && f.loss == nil && other.loss == nil && compareSuffixes(base(f.path), base(other.path)) < 0
}

// noteRotation records that f is not where, or what, it was.
func (t *Tailer) noteRotation(f *file) {
	if f.role == checkpoint.Ignored {
		return
	}
	s := f.series
	if !t.recent(s.rotated) || f.modTime < s.horizon {
		s.horizon = f.modTime
	}
	if s.folder.nested && !t.starting && !t.recent(s.folder.rotated) {
		s.folder.invalidate() // to look for an archive
	}
	s.rotated, s.folder.rotated = t.now, t.now
}

func (s *series) noteUnsent(modTime int64) {
	s.unsentSince = min(cmp.Or(s.unsentSince, modTime), modTime)
}

func (t *Tailer) recent(evidence time.Time) bool { return t.now.Sub(evidence) < evidenceTime }

// offer queues a file for a turn if it may have one, and does the same for the successors that waited.
func (t *Tailer) offer(f *file) {
	for ; f != nil; f = f.next {
		if f.present() && f.failure == nil {
			if f.started = f.started || t.mayStart(f); !f.started {
				return
			}
			t.enqueue(f)
		}
		if f.next != nil && f.next.started {
			return
		}
	}
}

// mayStart reports whether the backlog that the file's predecessors had when it came is safe.
func (t *Tailer) mayStart(f *file) bool {
	const searchTime = 200 * time.Millisecond // a listing can miss a file that is being renamed
	for p := f.prev; p != nil; p = p.prev {
		switch {
		case p.role == checkpoint.Ignored || p.failure != nil:
		case p.loss != nil:
			if len(p.flights) > 0 || t.now.Sub(p.loss.since) < searchTime {
				return false
			}
		case p.role == checkpoint.Newcomer:
			if p.size > 0 && (p.folder.stale || p.series.folder.stale || t.now.Sub(p.changed) <= quietTime) {
				return false
			}
		default:
			return p.started && t.caughtUp(p, f)
		}
	}
	return true
}

func (t *Tailer) caughtUp(p, successor *file) bool {
	if successor.waitsFor != p {
		t.peek(p) // its writer may have gone on after the rotation
		successor.waitsFor, successor.due = p, p.size
		if p.awaited = successor.read < successor.size; p.awaited {
			t.enqueue(p)
		}
	}
	if p.loss != nil || p.moved || p.safe < successor.due && (len(p.flights) > 0 || t.readable(p)) {
		return false
	}
	successor.waitsFor, p.awaited = nil, false
	return true
}
