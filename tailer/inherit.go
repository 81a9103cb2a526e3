package tailer

import (
	"flumetail/checkpoint"
	"flumetail/inode"
)

// heir is a copy that takes the place of a truncated or deleted file.
type heir struct {
	size, gzipSize int64
	modTime        int64
	head           mark
	// end marks how far the two are known to be the same, if reading may get beyond that.
	end mark
}

func (h *heir) unchanged(info inode.Info) bool {
	return info.ModTime.UnixNano() == h.modTime && (info.Size == h.gzipSize || h.gzipSize == 0 && info.Size == h.size)
}

// mirrors reports whether n may be a copy, finished or not, of a file that is still there.
func (t *Tailer) mirrors(n, f *file) bool {
	switch {
	case f.gone(), f.series == n.series && n.live(), f.role == checkpoint.Newcomer && (f.series != n.series || f.gzipSize > 0):
		return false
	case n.gzipSize > 1<<20 && t.now.Sub(n.changed) < quietTime: // not worth inflating yet
		return true
	case f.role == checkpoint.Ignored && f.gzipSize > 0: // its size is not known
		return f.path == n.path+".gz"
	case !t.measure(n):
		return true
	}
	same := n.size <= f.size && t.look(f) && t.agree(n, f, n.size) != mark{}
	t.peek(f) // it may have been truncated during the comparison
	return same
}

// agree returns the mark before an offset if both files have it, and else the zero mark.
func (t *Tailer) agree(n, f *file, end int64) mark {
	m, err := t.markAt(f, end)
	if !t.check(f, err) || !t.holds(n, m) {
		return mark{}
	}
	return m
}

// holds reports whether a newcomer has those of the marks that it is long enough for.
func (t *Tailer) holds(n *file, marks ...mark) bool {
	if n.handle == nil && !t.look(n) {
		return false
	}
	for _, m := range marks {
		if m.End <= n.size {
			if same, err := t.has(n, m); !t.check(n, err) || !same {
				return false
			}
		}
	}
	return true
}

// match says that a newcomer is the copy of a file that has gone.
type match struct {
	copy, original *file
	// exact is false if it was made before the last bytes that we saw were written.
	exact    bool
	evidence int64 // how far the two were compared
	end      mark  // see heir
}

// compare reports whether n is a copy of f.
func (t *Tailer) compare(n, f *file) (m match, ok bool) {
	const large = 8 << 20 // saves inflating every rotated log only to find that it has been sent
	m = match{copy: n, original: f, exact: true, evidence: f.size, end: mark{End: f.size}}
	if !related(n, f, true) && !related(n, f, false) {
		return m, false
	}
	if n.gzipSize > 0 && n.head == f.head && (n.gzipSize == f.gzipSize && n.modTime == f.modTime ||
		f.size > large && t.look(n) && n.inflater.claims(f.size, n.gzipSize)) {
		n.size = f.size
		return m, related(n, f, true)
	}
	if ignored := f.role == checkpoint.Ignored; ignored && f.gzipSize > 0 || !t.measure(n) || ignored && n.size != f.size {
		return m, false
	}
	if f.loss == nil && !t.look(f) {
		return m, false
	}
	if m.exact = n.size >= max(f.read, f.head.End, f.dataEnd()); !related(n, f, m.exact) {
		return m, false
	}
	if f.loss == nil {
		m.evidence = min(n.size, f.size)
		m.end = t.agree(n, f, m.evidence)
		return m, m.end != mark{}
	}
	m.evidence = min(n.size, max(f.read, f.head.End, f.seen.End))
	if n.size < f.read && !f.loss.truncated {
		m.evidence = 0 // it may as well be an older generation with the same banner
	}
	if ok = t.holds(n, f.head, f.safeTail, f.tail, f.seen); ok && n.size < f.read {
		var err error
		m.end, err = t.markAt(n, n.size)
		ok = t.check(n, err)
	}
	return m, ok
}

// related reports whether names and times allow that n is a copy of f. Equal
// content is not enough: short logs of two runs are often the same.
func related(n, f *file, exact bool) bool {
	went, truncated, sameID := f.changed, false, false
	if f.loss != nil {
		went, truncated, sameID = f.loss.since, f.loss.truncated, f.loss.id == n.id
	}
	together, long := n.trial.since.Sub(went) < quietTime, f.size >= markLen
	alone := n.prev == nil && n.next == nil // not the next generation of some log
	rotated := f.series == n.series && !n.live()
	generation := rotated && (truncated || base(f.name) == f.series.name || !n.matched || n.gzipSize > 0 || f.gzipSize > 0)
	switch {
	case sameID && truncated && n.gzipSize == 0:
		return false
	case !exact && n.name == f.name && n.matched && !f.young() && n.size >= f.read: // restored from a backup
		return true
	case !exact && f.loss != nil && n.size >= f.read && f.read > 2*markLen: // the bytes before the offset will tell
		return generation
	case !exact:
		return generation && (f.loss != nil && n.modTime <= f.modTime || f.loss == nil && n.trial.wanted)
	case sameID && (rotated || alone && together):
		return true
	case generation:
		return n.trial.wanted || n.modTime+int64(timeSlack) >= f.modTime
	case n.name == f.name:
		return together || long || n.modTime == f.modTime
	}
	return together && long && alone && f.role == checkpoint.Followed
}

// succeed moves f's record to n. A deleted f is still read through its handle,
// as its writer may go on, unless the copy has more or is the live file.
func (t *Tailer) succeed(n, f *file, end mark) {
	id, path := n.id, n.path
	h := &heir{size: n.size, gzipSize: n.gzipSize, modTime: n.modTime, head: n.head, end: end}
	keepHandle := f.loss == nil && h.size <= f.size && !n.live()
	t.Log.Debug("a copy takes the place of a file", "file", f.name, "copy", path, "offset", f.read)
	if path == "" && keepHandle { // deleted as well, so it adds nothing
		t.forget(n)
		return
	}
	if path == "" {
		t.close(f)
		f.handle, f.inflater, f.splitter, f.deleted = n.handle, n.inflater, n.splitter, n.deleted
		if n.handle = nil; n.recency != nil {
			t.recency.Remove(n.recency)
		}
	}
	if f.series == n.series && (n.live() || f.young() && (h.size > f.size || h.size == f.size && h.gzipSize == 0)) {
		f.takePlace(n) // n may only share a banner with f, and must not overtake the generations between them
	}
	t.forget(n)
	t.bind(f, id, path)
	f.series.noteStamp(path)
	if f.matched = false; n.matched {
		t.rename(f, n.name, n.group, n.folder)
	}
	f.sighted, f.heir = n.sighted, h
	if !keepHandle {
		t.reportLoss(f, max(f.read, h.size), f.dataEnd())
		f.loss = nil
		t.moveToHeir(f)
	}
	t.touch(f)
}

// moveToHeir goes on in the copy, from where the two part.
func (t *Tailer) moveToHeir(f *file) {
	h := f.heir
	if f.read > h.end.End {
		if len(f.flights) > 0 {
			t.rescue(f)
		}
		f.read, f.tail = h.end.End, h.end
		for _, fl := range f.flights {
			if fl.tail.End > f.read {
				fl.tail = h.end
			}
		}
		if f.safe > f.read {
			f.safe, f.safeTail = f.read, h.end
		}
	}
	f.size, f.gzipSize, f.modTime, f.head = h.size, h.gzipSize, h.modTime, h.head
	f.seen = mark{}
	f.heir, f.stall, f.changed, f.aged = nil, stall{}, t.now, 0
	if f.path != "" {
		t.close(f)
		if f.deleted = false; f.read < f.size {
			t.look(f) // holds it, in case it is deleted in turn
		}
	}
}

// disinherit leaves a deleted file to its handle, because its copy has changed or gone.
func (t *Tailer) disinherit(f *file) {
	f.heir, f.matched, f.changed = nil, false, t.now
	t.bind(f, inode.ID{}, "")
	t.touch(f)
}

// watchHeir has the folder scanned when a deleted file's copy changes.
func (t *Tailer) watchHeir(f *file) {
	if f.heir != nil {
		if info, err := inode.StatPath(f.path); err != nil || info.ID != f.id || !f.heir.unchanged(info) {
			f.folder.invalidate()
		}
	}
}
