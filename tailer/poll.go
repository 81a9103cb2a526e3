package tailer

import (
	"time"

	"flumetail/inode"
)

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
		if info.ID != d.info.ID || info != d.info && (!d.announced || d.silent) || d.archivesChanged() {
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
