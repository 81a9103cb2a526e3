package spooldir

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"flumetail/inode"
)

// retryAfter is the pause after a file could not be read or completed.
const retryAfter = 5 * time.Second

// errGone ends work on a file that can no longer be reached. It has been dealt with.
var errGone = errors.New("the file is gone")

// begin starts to track a listed file.
func (s *spooler) begin(c candidate) *file {
	f := &file{path: c.path, name: c.path, quietSince: c.seen, backlogSince: c.seen}
	f.info.Size, f.info.ModTime = c.Size, time.Unix(0, c.ModTime)
	if f.info.ModTime.Before(c.seen) {
		f.quietSince = f.info.ModTime
	}
	if r, _ := s.folder.readMarker(c.path); r != nil {
		r.applyTo(f)
	}
	s.track(f)
	return f
}

func (s *spooler) track(f *file) {
	s.files = append(s.files, f)
	if f.phase == active {
		s.byPath[f.path] = f
	}
	if f.proof != nil {
		s.byID[f.proof.ID] = f
	}
}

// leave gives up a file's name, so that another file may be found under it.
func (s *spooler) leave(f *file, next phase) {
	if s.byPath[f.path] == f {
		delete(s.byPath, f.path)
	}
	f.phase, s.store.dirty = next, true
}

func (s *spooler) forget(f *file) {
	s.leave(f, forgotten)
	s.closeHandle(f)
	s.unindex(f)
}

// sweep frees the files that have been forgotten.
func (s *spooler) sweep() {
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return f.phase == forgotten })
}

func (s *spooler) unindex(f *file) {
	if f.proof != nil && s.byID[f.proof.ID] == f {
		delete(s.byID, f.proof.ID)
	}
}

// adopt carries on with a begun file that its writer has renamed to path.
func (s *spooler) adopt(path string, info inode.Info) bool {
	f := s.byID[info.ID]
	if f == nil || f.phase == completed {
		return false
	}
	if old, err := inode.StatPath(f.path); err == nil && old.ID == info.ID {
		return false // a second link, which is a file of its own to Flume too
	}
	s.leave(f, active)
	f.path, f.name, f.due = path, path, time.Time{}
	s.byPath[path] = f
	return true
}

func (s *spooler) closeHandle(f *file) {
	if f.handle != nil {
		_ = f.handle.Close() // only read from
		f.handle = nil
		s.handles--
	}
}

// park closes a file between turns if handles are short and its name leads to it.
func (s *spooler) park(f *file) {
	if f.phase == active && s.handles > s.maxHandles {
		s.closeHandle(f)
	}
}

// look opens a file if need be, and brings what is known of it up to date.
func (s *spooler) look(f *file) error {
	info, err := s.locate(f)
	if err != nil {
		return err
	}
	changed := stampOf(info) != stampOf(f.info)
	if f.proof != nil && !f.restored && !changed {
		f.info = info
		return nil
	}
	now, err := prove(f.handle, info)
	if err != nil {
		return err
	}
	if f.proof != nil {
		if same, err := f.continues(info); err != nil {
			return err
		} else if !same {
			if err := s.rewritten(f); err != nil {
				return err
			}
		}
	}
	if changed {
		f.grew, f.quietSince = true, time.Now()
	}
	s.unindex(f)
	f.info, f.proof, f.restored, f.stuck, f.starved = info, now, false, false, false
	s.byID[info.ID], s.store.dirty = f, true
	return nil
}

// locate describes the file through a handle, and notices if its name has left it.
func (s *spooler) locate(f *file) (inode.Info, error) {
	if f.handle == nil {
		return s.reopen(f)
	}
	if f.phase == active {
		info, err := inode.StatPath(f.path)
		if err == nil && info.ID == f.info.ID {
			return info, nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return info, err
		}
		s.lose(f)
	}
	return inode.Stat(f.handle)
}

func (s *spooler) reopen(f *file) (info inode.Info, err error) {
	if f.phase == moved {
		return info, errGone
	}
	if f.handle, err = inode.Open(f.path); err == nil {
		s.handles++
		info, err = inode.Stat(f.handle)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && f.proof != nil && !f.restored && info.ID != f.proof.ID {
		s.closeHandle(f)
		if f.phase == active && f.proof != nil {
			s.lose(f)
		} else {
			s.forget(f)
		}
		return info, errGone
	}
	return info, err
}

// lose notes that a file's name is gone. The next listing may find it under another.
func (s *spooler) lose(f *file) {
	s.leave(f, moved)
	f.movedAt, s.listing.expires = time.Now(), time.Time{}
}

// rewritten starts a file over whose content is no longer what was read.
func (s *spooler) rewritten(f *file) error {
	s.countLoss(f, "a file was overwritten before all of it was read")
	if f.phase != active {
		s.forget(f)
		return errGone
	}
	if f.read != (position{}) {
		s.env.Log.Info("a name now has other content, which is sent from its start", "file", f.path)
	}
	f.startOver()
	return nil
}

func (s *spooler) countLoss(f *file, message string) {
	// A restored position may be a second old, and the file completed since.
	if lost := f.info.Size - f.read.Offset; lost > 0 && !f.restored {
		s.env.Metrics.LostBytes.Add(lost)
		s.env.Log.Error("lines are lost: "+message, "file", f.name, "from", f.read.Offset, "to", f.info.Size)
	}
}

// fail sets a file aside for a while, so that the others go on.
func (s *spooler) fail(f *file, reason string, err error) {
	if errors.Is(err, errGone) {
		return
	}
	if f.failure == nil || f.failure.Error() != err.Error() {
		s.env.Metrics.Failures.Add(reason)
		s.env.Log.Warn("cannot "+reason+" a file; it stays in spoolDir, and the others go on", "file", f.path, "error", err)
	}
	f.failure, f.due = err, time.Now().Add(retryAfter)
	if f.phase == active {
		s.closeHandle(f) // a new handle mends a stale one
	}
}
