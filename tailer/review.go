package tailer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"flumetail/checkpoint"
)

// review decides on the newcomers that can be decided on: each takes the place
// of a file that has gone, waits as a copy of one that has not, or stands alone.
func (t *Tailer) review() {
	t.reviewDue = false
	waiting := slices.SortedFunc(maps.Keys(t.undecided), func(a, b *file) int { return cmp.Compare(a.key, b.key) })
	waiting = slices.DeleteFunc(waiting, func(n *file) bool { return t.stopping() || !t.prepare(n) })
	// A newcomer that has been deleted already goes first, as it may have a copy of its own.
	for _, deleted := range []bool{true, false} {
		due := slices.DeleteFunc(slices.Clone(waiting), func(n *file) bool { return n.deleted != deleted })
		for paired := len(due) > 0; paired; {
			paired = t.pairUp(waiting, deleted)
		}
		for _, n := range due {
			if n.pending() && !t.stopping() {
				t.standAlone(n)
			}
		}
	}
}

// pending reports whether f is still a newcomer, and all that is known of its folder current.
func (f *file) pending() bool {
	return f.role == checkpoint.Newcomer && f.loss == nil && !f.folder.stale && !f.series.folder.stale && f.failure == nil
}

// gone reports whether a copy may take the file's place.
func (f *file) gone() bool {
	return f.role != checkpoint.Newcomer && f.index >= 0 && (f.loss != nil || f.deleted && f.heir == nil)
}

// prepare looks at a newcomer and the files that it could be a copy of, and reports whether it can be judged.
func (t *Tailer) prepare(n *file) bool {
	if n.size == 0 {
		n.trial.preexisting = false // nothing in it did
		delete(t.undecided, n)
		return false
	}
	if !n.pending() || (n.splitter == nil || !n.trial.hasLine) && !t.look(n) {
		return false
	}
	tr := n.trial
	if tr.compression != "" && tr.compression != "gzip" {
		if tr.wanted {
			t.Log.Warn("a compressed file is skipped: only gzip can be read", "file", n.where(), "format", tr.compression)
		}
		t.decide(n, checkpoint.Ignored)
		return false
	}
	if !tr.hasLine && t.flushDue(n) != flushAll {
		return false
	}
	if tr.preexisting {
		return true
	}
	if tr.racedScan == n.folder.scanned {
		return false
	}
	if tr.blind {
		// While it was empty it may have been filled, copied and truncated: that copy must be found first.
		tr.blind = false
		if n.folder.changed() {
			n.folder.invalidate()
			return false
		}
	}
	if live := n.series.newest; live != n && live.live() {
		t.look(live) // whether it has been truncated decides what a copy is
	}
	tr.mirror = slices.ContainsFunc(t.originals(n), func(f *file) bool {
		t.peek(f)
		if !n.pending() || !t.mirrors(n, f) {
			return false
		}
		if n.deleted && f.series == n.series && f.counted() && n.gzipSize == 0 {
			t.forget(n) // all that it held is in the other
		}
		return true
	})
	n.inflater.rest()
	return true
}

// pairUp lets copies take the places of their originals, the best matches first, and reports whether any did.
// With onlyDeleted, the other copies just keep their originals from worse matches.
func (t *Tailer) pairUp(newcomers []*file, onlyDeleted bool) (paired bool) {
	var matches []match
	for _, n := range newcomers {
		if !n.pending() || n.trial.preexisting {
			continue
		}
		for _, f := range t.originals(n) {
			if !f.gone() || !n.pending() {
				continue
			}
			if m, ok := t.compare(n, f); ok && !t.copiesAnother(m) {
				matches = append(matches, m)
			}
		}
		n.inflater.rest()
	}
	if t.stopping() { // the best match may not have been tried
		return false
	}
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(cmp.Compare(b.evidence, a.evidence), compareBools(b.exact, a.exact),
			compareBools(b.copy.keepsPlaceOf(b.original), a.copy.keepsPlaceOf(a.original)), compareBools(b.copy.deleted, a.copy.deleted))
	})
	taken := map[*file]bool{}
	for _, m := range matches {
		if !m.copy.pending() || !m.original.gone() || taken[m.copy] || taken[m.original] {
			continue
		}
		if taken[m.copy], taken[m.original] = true, true; m.copy.deleted || !onlyDeleted {
			t.succeed(m.copy, m.original, m.end)
			paired = true
		}
	}
	return paired
}

// standAlone decides on a newcomer that continues no file.
func (t *Tailer) standAlone(n *file) {
	tr := n.trial
	if tr.mirror && t.mayStillInherit(n) {
		return
	}
	suspect := tr.stamp == dubious && n.series.ownStamps || n.strayBelow()
	if !n.matched && (tr.mirror || suspect || !tr.wanted && (!tr.plausible || !n.beginsLikeLive())) {
		n.copy = n.copy || tr.mirror && (tr.wanted || tr.plausible)
		t.decide(n, checkpoint.Ignored)
	} else if t.measure(n) {
		n.copy = false
		t.decide(n, checkpoint.Followed)
	}
}

func (f *file) beginsLikeLive() bool {
	live := f.series.newest
	return live != f && live.lead == f.lead
}

// mayStillInherit reports whether a copy's original may yet be truncated or deleted.
func (t *Tailer) mayStillInherit(n *file) bool {
	const mirrorTime = 30 * time.Second // two files that grow alike for so long both have a writer
	if t.peek(n) {
		return true
	}
	return t.now.Sub(n.changed) < quietTime && (base(n.path) != n.series.name || t.now.Sub(n.trial.since) < mirrorTime)
}

func (t *Tailer) decide(n *file, role checkpoint.Role) {
	t.Log.Debug("found a file", "file", n.where(), "read", role == checkpoint.Followed)
	if role == checkpoint.Followed {
		n.read, n.safe = n.trial.start, n.trial.start
		if last := n.series.newest; last != n {
			last.started = false // the live file's rotation may only now have come to light
		}
	}
	n.role, n.trial = role, nil
	t.byLead[n.lead] = n
	delete(t.undecided, n)
	t.touch(n)
	if role == checkpoint.Ignored {
		t.look(n) // marks its end, by which a compressed copy is known later
		if t.close(n); n.path == "" && n.index >= 0 {
			t.forget(n)
		}
	} else if n.read > 0 {
		t.look(n)
	}
}

// originals returns the files that begin like n and that n could be a copy of.
func (t *Tailer) originals(n *file) []*file {
	var files []*file
	others := []*file{n.trial.replaces, t.byPath[strings.TrimSuffix(n.path, ".gz")], t.byLead[n.lead]}
	for _, f := range append(n.neighbours(), others...) {
		if f != nil && f != n && f.index >= 0 && f.lead == n.lead && n.lead.Len > 0 &&
			(f.head.End != n.head.End || f.head == n.head) && !slices.Contains(files, f) {
			files = append(files, f)
		}
	}
	return files
}
