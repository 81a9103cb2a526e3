package tailer

import (
	"context"
	"errors"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

var (
	errMoved   = errors.New("the path leads to another file")
	errChanged = errors.New("the content has been replaced")
)

// failure is why a file cannot be read.
type failure struct {
	err   error
	tried time.Time
}

// peek looks at a file only if its size or time has changed, and reports whether so.
func (t *Tailer) peek(f *file) bool {
	if f.loss != nil {
		return false
	}
	t.watchHeir(f)
	var info inode.Info
	var err error
	if f.path == "" || f.heir != nil {
		info, err = inode.Stat(f.handle)
	} else if info, err = inode.StatPath(f.path); err != nil || info.ID != f.id {
		f.folder.invalidate()
		if f.handle == nil {
			f.moved = true
			return true
		}
	}
	if err == nil && f.unchanged(info) && (f.path != "" || f.deleted || !info.Deleted) {
		return false
	}
	t.look(f)
	return true
}

// look opens a file, learns its size, and checks that it is still the content that was read.
func (t *Tailer) look(f *file) bool {
	return f.loss == nil && t.check(f, t.examine(f))
}

// check deals with the outcome of any access to a file, and reports success.
func (t *Tailer) check(f *file, err error) bool {
	switch {
	case err == nil:
		return true
	case errors.Is(err, errChanged):
		t.lose(f, true)
		f.folder.invalidate()
	case errors.Is(err, errMoved):
		f.moved = true
		f.folder.invalidate()
	case errors.Is(err, context.Canceled):
	default:
		if f.failure == nil && f.role != checkpoint.Ignored {
			t.Log.Warn("cannot read a file; it will be tried again, and the others go on", "file", f.where(), "error", err)
			t.OnFailure()
		}
		f.failure = &failure{err: err, tried: t.now}
		if f.path != "" && f.heir == nil {
			t.close(f) // the handle may have gone stale
		}
		t.touch(f)
	}
	return false
}

// where returns the best name for messages.
func (f *file) where() string {
	if f.matched || f.path == "" {
		return f.name
	}
	return f.path
}

func (t *Tailer) examine(f *file) error {
	t.watchHeir(f)
	wasOpen := f.handle != nil
	if err := t.open(f); err != nil {
		return err
	}
	info, err := inode.Stat(f.handle)
	if err != nil {
		return err
	}
	changed := !f.unchanged(info)
	if f.inflater == nil || changed || !wasOpen {
		if err := t.verify(f, info.Size); err != nil {
			return err
		}
	}
	if (info.Deleted || inode.HoldsName) && f.path == "" && !f.deleted {
		f.deleted, f.changed, f.aged = true, t.now, 0
		t.recall(f)
	}
	if changed {
		t.noteChange(f, info)
	}
	if f.failure != nil && t.now.Sub(f.failure.tried) > 0 && f.read >= f.size {
		t.recovered(f)
	}
	f.moved = false
	t.touch(f)
	return t.catchUpMarks(f)
}

func (t *Tailer) recovered(f *file) {
	if f.role != checkpoint.Ignored {
		t.Log.Info("a file can be read again", "file", f.where())
	}
	f.failure = nil
}

func (t *Tailer) noteChange(f *file, info inode.Info) {
	if t.starting && f.present() && f.live() && f.young() {
		f.series.noteUnsent(f.modTime)
	}
	f.modTime, f.changed, f.aged = info.ModTime.UnixNano(), t.now, 0
	if t.starting {
		f.aged = max(0, t.now.Sub(info.ModTime))
	}
	f.stall.searched = false
	if f.copy && f.role == checkpoint.Ignored {
		t.retrial(f)
	}
	if f.role == checkpoint.Newcomer {
		f.trial.wanted = f.trial.wanted || f.copy // it has grown since it was taken for one
		f.trial.measured, f.trial.broken = false, false
		t.undecided[f], t.reviewDue = struct{}{}, true
	}
}
