package tailer

import (
	"slices"

	"flumetail/checkpoint"
)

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
	if !mayBeWholeCopy(n, f) && !mayBeEarlierCopy(n, f) || n.overwrote(f) {
		return m, false
	}
	if n.gzipSize > 0 && n.head == f.head && (n.gzipSize == f.gzipSize && n.modTime == f.modTime ||
		f.size > large && t.look(n) && n.inflater.claims(f.size, n.gzipSize)) {
		n.size = f.size
		return m, mayBeWholeCopy(n, f)
	}
	if ignored := f.role == checkpoint.Ignored; ignored && f.gzipSize > 0 || !t.measure(n) || ignored && n.size != f.size {
		return m, false
	}
	if f.loss == nil && !t.look(f) {
		return m, false
	}
	m.exact = n.size >= max(f.read, f.head.End, f.dataEnd())
	if m.exact && !mayBeWholeCopy(n, f) || !m.exact && !mayBeEarlierCopy(n, f) {
		return m, false
	}
	if f.loss == nil {
		m.evidence = min(n.size, f.size)
		m.end = t.agree(n, f, m.evidence)
		return m, m.end != mark{}
	}
	m.evidence = weigh(n, f)
	if ok = t.holds(n, f.head, f.safeTail, f.tail, f.seen); ok && n.size < f.read {
		var err error
		m.end, err = t.markAt(n, n.size)
		ok = t.check(n, err)
	}
	return m, ok
}

// weigh returns how much of n speaks for its being the copy of a lost file, if it holds that file's marks.
func weigh(n, f *file) int64 {
	switch {
	case n.size < f.read && (!f.loss.truncated || slices.ContainsFunc(n.neighbours(), n.keepsPlaceOf)):
		return 0 // it may as well be an older generation with the same banner
	case n.size < f.read, n.size == f.size && n.modTime == f.modTime:
		return n.size
	}
	verified := f.read
	for _, m := range []mark{f.lead, f.head, f.seen} {
		if m.End <= n.size {
			verified = max(verified, m.End)
		}
	}
	return verified
}

// copiesAnother reports whether a match must yield to a file that is still there,
// whose copy may also begin with all that is known of one that has gone.
func (t *Tailer) copiesAnother(m match) bool {
	n, partial := m.copy, m.evidence < m.copy.size || !m.exact
	if !n.trial.mirror || n.gzipSize == 0 {
		return n.trial.mirror && partial && t.mayStillInherit(n)
	}
	// A compressor removes its input last. If the output took another's place, the input would be sent as well.
	return slices.ContainsFunc(t.originals(n), func(f *file) bool {
		input := f.path+".gz" == n.path || f.size == n.size && (partial || f.path == "")
		return input && f.gzipSize == 0 && t.mirrors(n, f)
	})
}
