package tailer

import (
	"context"
	"errors"
	"slices"
	"time"

	"flumetail/checkpoint"
)

// trial is what is known of a newcomer: a file that may be new, or a copy of a
// known one, or, outside the pattern, none of our business.
type trial struct {
	since    time.Time
	modTime  time.Time
	stamp    stamp
	replaces *file // had its name before

	vouched bool // it has had a matching name, or has the id of a file that had one
	early   bool // it is old enough to be history

	// wanted means that it is read unless it is a copy. plausible means that it is
	// read also if it begins like its live file, which may have been rotated unseen.
	wanted, plausible bool
	// preexisting means that it was there at a fresh start, and so is nothing's copy.
	preexisting bool

	// racedScan found it while its folder changed, and so may have missed the generation before it.
	racedScan uint64

	mirror           bool  // it repeats a file that is still there
	blind            bool  // it has been seen without a line
	start            int64 // of its first line
	hasLine          bool
	compression      string
	measured, broken bool // a gzip file has been inflated to its end, or could not be
}

// timeSlack allows for tools and file systems that round times.
const timeSlack = 2 * time.Second

func (t *Tailer) openTrial(f *file, e *entry) *trial {
	live, s := t.byName[e.name], f.series
	tr := &trial{
		since: t.now, modTime: e.info.ModTime, stamp: e.stamp, vouched: e.matched || e.hasKnownID || f.id == s.formerID && t.recent(s.rotated),
		wanted: e.matched, preexisting: t.starting && t.fresh[f.group],
		early: e.info.ModTime.Before(t.since) && (s.unsentSince == 0 || e.info.ModTime.UnixNano() < s.unsentSince),
	}
	if e.matched {
		tr.replaces = live
	} else if !tr.preexisting {
		unseen := live == nil || !live.matched || live.role == checkpoint.Newcomer || t.recent(s.blind)
		tr.plausible = e.stamp != dubious && !tr.early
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

func (t *Tailer) retrial(f *file) {
	f.role, f.trial = checkpoint.Newcomer, &trial{since: t.now, modTime: time.Unix(0, f.modTime)}
	f.read, f.safe, f.tail, f.safeTail = 0, 0, mark{}, mark{}
	t.undecided[f] = struct{}{}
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
