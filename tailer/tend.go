package tailer

import (
	"flumetail/checkpoint"
	"flumetail/inode"
)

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
	case f.path == "" || f.heir != nil || t.busyUnannounced(f):
		t.peek(f)
	}
	if f.loss != nil {
		return
	}
	if f.doomed() && (f.deleted || !f.folder.stale) { // a listing can miss a file that is being renamed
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
	return t.starting && f.role != checkpoint.Ignored && (f.read < f.size || !t.idle(f)) && openHandles.Load() < int64(t.MaxOpen)
}

// release lets go of a file that has nothing left to send: at once of the care
// that it gets at each poll, and of its handle when the time has come.
func (t *Tailer) release(f *file) {
	if _, undecided := t.undecided[f]; undecided || len(f.flights) > 0 || f.loss != nil {
		return
	}
	onlyHeld := f.path == "" || f.heir != nil
	if f.present() && f.read < f.dataEnd() && (f.heir == nil || f.doomed() || t.readable(f)) {
		if inode.HoldsName && !onlyHeld && !t.readable(f) {
			t.close(f) // the rest of a line can wait without a handle
		}
		return
	}
	f.urgent, f.arrivals = false, nil
	if onlyHeld {
		if (t.writerGone(f) || t.idle(f)) && !t.peek(f) {
			t.letGo(f)
		}
		return
	}
	if inode.HoldsName || t.idle(f) || f.gzipSize > 0 || f.role == checkpoint.Ignored {
		t.close(f)
	}
	if (f.started || !f.present()) && !f.stall.atGap() && !t.busyUnannounced(f) {
		f.flights = nil
		delete(t.active, f)
	}
}

func (t *Tailer) letGo(f *file) {
	if f.heir == nil {
		t.lose(f, false)
		return
	}
	t.moveToHeir(f)
	t.touch(f)
}

// writerGone reports whether a deleted file has been silent for long enough. On
// Windows there is no waiting: its name may be needed.
func (t *Tailer) writerGone(f *file) bool {
	return f.deleted && (t.closing || inode.HoldsName || t.silence(f) >= quietTime)
}

// busyUnannounced reports whether a file has been written lately in a folder without notifications.
func (t *Tailer) busyUnannounced(f *file) bool {
	return f.folder.silent && !t.Once && t.now.Sub(f.changed)+f.aged < evidenceTime
}

// closeIdle closes the handles of files that are wholly safe and have fallen silent.
func (t *Tailer) closeIdle() {
	for at := t.recency.Back(); at != nil && t.idle(at.Value.(*file)); {
		f := at.Value.(*file)
		at = at.Prev()
		if _, active := t.active[f]; !active {
			t.close(f)
		}
	}
}
