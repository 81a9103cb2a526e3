package tailer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// trial is what is known of a newcomer: a file that may be new, or a copy of a
// known one, or, outside the pattern, none of our business.
type trial struct {
	since    time.Time
	modTime  time.Time
	stamp    stamp
	replaces *file // had its name before

	// wanted means that it is read unless it is a copy. plausible means that it is
	// read also if it begins like its live file, which may have been rotated unseen.
	wanted, plausible bool
	// preexisting means that it was there at a fresh start, and so is nothing's copy.
	preexisting bool

	blind            bool  // it has been seen without a line
	start            int64 // of its first line
	hasLine          bool
	compression      string
	measured, broken bool // a gzip file has been inflated to its end, or could not be
}

// timeSlack allows for tools and file systems that round times.
const timeSlack = 2 * time.Second

func (t *Tailer) openTrial(f *file, e *entry) *trial {
	tr := &trial{since: t.now, modTime: e.info.ModTime, stamp: e.stamp, wanted: e.matched, preexisting: t.starting && t.fresh[f.group]}
	live, s := t.byName[e.name], f.series
	if e.matched {
		tr.replaces = live
	} else if !tr.preexisting {
		unseen := live == nil || !live.matched || live.role == checkpoint.Newcomer || t.recent(s.blind)
		tr.plausible = e.stamp != dubious && !e.info.ModTime.Before(t.since)
		tr.wanted = tr.plausible && unseen
		if t.recent(s.rotated) {
			tr.wanted = e.info.ModTime.Add(timeSlack).UnixNano() >= s.horizon
			tr.plausible = tr.plausible && tr.wanted
		}
	}
	return tr
}

// recall tries again the ignored files that may be copies of one that has just gone.
func (t *Tailer) recall(gone *file) {
	t.reviewDue = true
	if gone.role != checkpoint.Followed {
		return
	}
	for _, f := range gone.neighbours() {
		if f.role == checkpoint.Ignored && !f.matched && f.loss == nil && f.lead == gone.lead && f.modTime >= gone.modTime-int64(time.Minute) {
			t.retrial(f)
		}
	}
}

func (t *Tailer) retrial(f *file) *trial {
	f.role, f.trial = checkpoint.Newcomer, &trial{since: t.now, modTime: time.Unix(0, f.modTime)}
	f.read, f.safe, f.tail, f.safeTail = 0, 0, mark{}, mark{}
	t.undecided[f] = struct{}{}
	return f.trial
}

// neighbours returns the nearest generations on both sides, oldest first.
func (f *file) neighbours() []*file {
	const reach = 32
	var files []*file
	for p := f.prev; p != nil && len(files) < reach; p = p.prev {
		files = append(files, p)
	}
	slices.Reverse(files)
	for n := f.next; n != nil && len(files) < 2*reach; n = n.next {
		files = append(files, n)
	}
	return files
}

// review decides on the newcomers that can be decided on. Exact copies get the first pick of the originals.
func (t *Tailer) review() {
	t.reviewDue = false
	waiting := slices.SortedFunc(maps.Keys(t.undecided), func(a, b *file) int { return cmp.Compare(a.key, b.key) })
	for _, final := range []bool{false, true} {
		for _, n := range waiting {
			if _, ok := t.undecided[n]; ok && !t.stopping() && (final || n.mayInherit(t)) {
				t.try(n, final)
			}
		}
	}
}

func (n *file) mayInherit(t *Tailer) bool { return slices.ContainsFunc(t.originals(n), (*file).gone) }

// gone reports whether a copy may take the file's place.
func (f *file) gone() bool {
	return f.role != checkpoint.Newcomer && (f.loss != nil || f.deleted && f.heir == nil)
}

func (t *Tailer) try(n *file, final bool) {
	if n.size == 0 {
		delete(t.undecided, n)
		return
	}
	if n.folder.stale || n.failure != nil || (n.handle == nil || !n.trial.hasLine) && !t.look(n) {
		return
	}
	if format := n.trial.compression; format != "" && format != "gzip" {
		if n.trial.wanted {
			t.Log.Warn("a compressed file is skipped: only gzip can be read", "file", n.where(), "format", format)
		}
		t.decide(n, checkpoint.Ignored)
		return
	}
	if !n.trial.hasLine && t.flushDue(n) != flushAll {
		return
	}
	if n.trial.blind {
		// While it was empty it may have been filled, copied and truncated: that copy must be found first.
		n.trial.blind = false
		if info, _ := inode.StatPath(n.folder.path); info != n.folder.info {
			n.folder.invalidate()
			return
		}
	}
	if live := n.series.newest; live != n && live.live() && !n.trial.preexisting {
		t.look(live) // whether it has been truncated decides what a copy is
	}
	originals := t.originals(n)
	for _, f := range originals {
		if !f.gone() {
			t.peek(f)
		}
	}
	// Asked first, because a copy of a file that is there may also begin with all of a short one that has gone.
	isCopy := !n.trial.preexisting && slices.ContainsFunc(originals, func(f *file) bool { return t.mirrors(n, f) })
	for _, exact := range []bool{true, false} {
		for _, f := range originals {
			if isCopy && n.gzipSize == 0 && n.size > f.size && t.mayStillInherit(n) {
				continue
			}
			if n.folder.stale || n.loss != nil || (exact || final) && f.index >= 0 && f.gone() && t.inherit(n, f, exact) {
				return
			}
		}
	}
	if final {
		t.standAlone(n, isCopy)
	}
}

// standAlone decides on a newcomer that continues no file.
func (t *Tailer) standAlone(n *file, isCopy bool) {
	tr := n.trial
	if n.folder.stale || n.loss != nil || isCopy && t.mayStillInherit(n) {
		return
	}
	suspect := tr.stamp == dubious && n.series.ownStamps
	role := checkpoint.Ignored
	if n.matched || !isCopy && !suspect && (tr.wanted || tr.plausible && n.beginsLikeLive()) {
		role = checkpoint.Followed
	}
	if role == checkpoint.Followed && !t.measure(n) {
		return
	}
	n.copy = role == checkpoint.Ignored && (n.copy || isCopy && (tr.wanted || tr.plausible))
	t.decide(n, role)
}

func (n *file) beginsLikeLive() bool {
	live := n.series.newest
	return live != n && live.lead == n.lead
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
	if t.check(n, t.catchUpMarks(n)) && role == checkpoint.Ignored {
		if t.close(n); n.path == "" {
			t.forget(n)
		}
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
	// The more of a file a copy is checked against, the more a match means.
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(b.checkable(), a.checkable()) })
	return files
}

func (f *file) checkable() int64 {
	if f.loss != nil {
		return max(f.read, f.head.End, f.seen.End)
	}
	return f.size
}

// measure learns a gzip newcomer's size, and reports whether the file is whole.
func (t *Tailer) measure(n *file) bool {
	tr := n.trial
	if n.gzipSize == 0 || tr.measured {
		return true
	}
	if !tr.broken && t.look(n) {
		size, err := n.inflater.measure()
		if tr.measured, tr.broken = err == nil, err != nil && !errors.Is(err, context.Canceled); tr.measured {
			n.size = size
		}
	} else if tr.broken && t.now.Sub(n.changed) > evidenceTime {
		t.Log.Warn("a gzip file is incomplete or damaged; it will be tried again if it changes", "file", n.where())
		t.OnFailure()
		delete(t.undecided, n)
	}
	return tr.measured
}
