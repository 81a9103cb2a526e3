package tailer

import (
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// deletedQuietTime is the silence after which a deleted file's writer counts as gone.
var deletedQuietTime = map[bool]time.Duration{false: quietTime, true: 0}[inode.HoldsName]

// rota goes round a list, a bounded number at each poll.
type rota struct{ next int }

// take visits up to budget of the elements for which visit returns true.
func (r *rota) take(length func() int, budget int, visit func(i int) bool) {
	for left := length(); left > 0 && budget > 0 && length() > 0; left-- {
		if r.next = (r.next + 1) % length(); visit(r.next) {
			budget--
		}
	}
}

// A poll looks at this many files and folders: few where notifications work, many where they do not.
const (
	pollBudget       = 128
	silentPollBudget = 2048
)

// pollFolders finds the changes to folders that no notification announced.
func (t *Tailer) pollFolders() {
	t.anySilent = false
	for _, d := range t.folders {
		if t.anySilent = t.anySilent || d.silent; t.AlwaysList || !t.now.Before(d.again) {
			d.invalidate()
		}
	}
	t.pollAll(&t.folderRotas, func() int { return len(t.folders) }, func(i int, silent bool) bool {
		d := t.folders[i]
		if (d.silent || !d.info.Dir) != silent {
			return false
		}
		info, _ := inode.StatPath(d.path) // missing is a state like any other
		if info.ID != d.info.ID || info != d.info && (!d.announced || d.silent) {
			d.invalidate()
		} else {
			d.info, d.announced = info, false
		}
		return true
	})
}

// pollFiles finds the writes that no notification announced.
func (t *Tailer) pollFiles() {
	t.pollAll(&t.fileRotas, func() int { return len(t.files) }, func(i int, silent bool) bool {
		f := t.files[i]
		if f.folder.silent != silent || !f.watched() || f.failure != nil {
			return false
		}
		if t.peek(f) && !f.folder.stale {
			f.folder.silent = true // until a notification shows that it was only late
		}
		return true
	})
}

func (t *Tailer) pollAll(rotas *[2]rota, length func() int, visit func(i int, silent bool) bool) {
	scale := func(budget int) int { return max(16, budget*int(t.PollInterval/time.Millisecond)/500) }
	if t.anySilent || rotas == &t.folderRotas {
		rotas[0].take(length, scale(silentPollBudget), func(i int) bool { return visit(i, true) })
	}
	rotas[1].take(length, scale(pollBudget), func(i int) bool { return visit(i, false) })
}

// tend does for an active file what time alone makes due.
func (t *Tailer) tend(f *file) {
	t.settle(f)
	switch {
	case f.loss != nil:
		t.mourn(f)
		return
	case f.failure != nil:
		if f.role == checkpoint.Ignored {
			delete(t.active, f)
		} else if t.now.Sub(f.failure.tried) >= quietTime && t.look(f) {
			t.retry(f)
		}
		return
	case f.moved:
		f.folder.invalidate()
	case f.path == "" || f.heir != nil || f.folder.silent && !t.Once && t.now.Sub(f.changed)+f.aged < evidenceTime:
		t.peek(f)
	}
	if f.loss != nil {
		return
	}
	if f.doomed() {
		t.rescue(f)
	}
	if f.stall.atGap() {
		f.stall.size = 0 // NULs turn into data with no other sign
	}
	if !f.queued {
		t.offer(f)
	}
	t.noteArrival(f)
	t.release(f)
}

// retry gives a file that failed, and now opens, a turn. It has recovered once that succeeds.
func (t *Tailer) retry(f *file) {
	if f.failure == nil {
		return
	}
	if f.present() && f.started && t.readable(f) {
		t.enqueue(f)
	} else {
		t.recovered(f)
	}
}

func (t *Tailer) idle(f *file) bool { return t.now.Sub(f.changed)+f.aged >= t.IdleTimeout }

// wantsHandle reports whether a closed file should be opened, so that deleting it loses nothing.
func (t *Tailer) wantsHandle(f *file) bool {
	return t.starting && f.role != checkpoint.Ignored && (f.read < f.size || !t.idle(f))
}

// release closes a file that has nothing left to send, when its time has come.
func (t *Tailer) release(f *file) {
	if _, undecided := t.undecided[f]; undecided || len(f.flights) > 0 || f.loss != nil {
		return
	}
	if f.present() && f.read < f.dataEnd() && (f.heir == nil || f.doomed() || t.readable(f)) {
		if inode.HoldsName && f.path != "" && f.heir == nil && !t.readable(f) {
			t.close(f) // the rest of a line can wait without a handle
		}
		return
	}
	f.urgent, f.arrivals, f.flights = false, nil, nil
	finished := f.deleted && t.silence(f) >= deletedQuietTime
	if !finished && !t.idle(f) && f.role != checkpoint.Ignored && (!inode.HoldsName && f.gzipSize == 0 || f.path == "" || f.heir != nil) {
		return
	}
	if f.handle != nil && (f.path == "" || f.heir != nil) && t.peek(f) {
		return // written at the last moment
	}
	switch {
	case f.heir != nil:
		t.moveToHeir(f)
		t.touch(f)
	case f.path == "":
		t.lose(f, false)
	default:
		if t.close(f); (f.started || !f.present()) && !f.stall.atGap() && (!f.folder.silent || t.now.Sub(f.changed)+f.aged >= evidenceTime) {
			delete(t.active, f)
		}
	}
}
