package spooldir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"flumetail/inode"
	"flumetail/internal/config"
)

// presence says whether any process has a file open for writing.
type presence int

const (
	unknown presence = iota
	absent
	present
)

// writerOf is replaced by tests of file systems that cannot tell.
var writerOf = askForWriter

// collect applies acknowledgements, and completes the files that they finish.
func (s *spooler) collect() {
	s.out.collect(func(f *file) {
		s.store.dirty = true
		if f.pending > 0 || f.unread() && !f.starved {
			return
		}
		f.backlogSince = time.Time{}
		if !f.unread() && f.quietFor(settleTime) {
			s.review(f)
		}
	})
	if len(s.files) > 2*len(s.byID)+maxBatchFiles {
		s.sweep()
	}
}

func (s *spooler) reviewAll(ctx context.Context) {
	now := time.Now()
	for _, f := range s.files {
		// A file that waits only for its acknowledgement is reviewed when that comes.
		awaitsAck := f.pending > 0 && !f.unread() && f.handle == nil
		if !awaitsAck && !now.Before(f.due) && ctx.Err() == nil {
			s.review(f)
		}
	}
	s.sweep()
}

// review queues a file that has more to read, and settles one that has not.
func (s *spooler) review(f *file) {
	if f.phase == forgotten {
		return
	}
	defer s.park(f)
	err := s.look(f)
	switch {
	case f.phase == moved && (err != nil || f.stuck):
		if s.soughtInVain(f) {
			s.countLoss(f, "a file was taken from spoolDir before all of it was read")
			s.forget(f)
		}
	case err != nil:
		s.fail(f, "read", err)
	case f.stuck:
		f.due = time.Now().Add(retryAfter)
	case !f.unread():
		s.settle(f)
	case !s.env.Once || !f.grew:
		s.enqueue(f)
	}
	if f.info.Deleted && f.pending > 0 {
		s.out.markUnrepeatable()
	}
}

// soughtInVain reports whether the folder has been listed since a file moved.
func (s *spooler) soughtInVain(f *file) bool { return s.listing.started.After(f.movedAt) }

// settle completes or lets go of a file that has just been seen to be read to its end.
func (s *spooler) settle(f *file) {
	if f.pending > 0 {
		return
	}
	f.safe = f.read
	if !f.quietFor(settleTime) {
		if !f.grew {
			f.due = f.quietSince.Add(settleTime)
		}
		return
	}
	writer := writerOf(f.handle)
	f.held = writer == present
	switch {
	case f.phase == active:
		if !f.held {
			s.complete(f)
		}
	case f.phase == moved && !s.soughtInVain(f):
	case f.info.Deleted && inode.HoldsName, s.silent(f, writer):
		s.forget(f)
	}
}

// silent reports whether nothing more can be expected through a file's handle.
func (s *spooler) silent(f *file, writer presence) bool {
	if writer == present || writer == unknown && !f.quietFor(idleTime) {
		return false
	}
	info, err := inode.Stat(f.handle) // after the question, so that no write falls in between
	return err != nil || stampOf(info) == stampOf(f.info)
}

// complete applies the configured policy to a file that is all safe.
func (s *spooler) complete(f *file) {
	var err error
	path, follow := f.path, true
	switch {
	case s.cfg.DeletePolicy == config.DeleteImmediate:
		err, follow = os.Remove(f.path), !inode.HoldsName
	case s.folder.usesMarkers():
		err, follow = s.folder.writeMarker(f), false // a listing finds what is added
	default:
		path, err = s.renameCompleted(f.path)
	}
	if err != nil {
		s.fail(f, "complete", err)
		return
	}
	s.leave(f, completed)
	f.path, f.failure = path, nil
	// Files that were seen to grow are the likeliest to go on, so they have a reserve.
	spare := s.handles <= s.maxHandles || f.grew && s.handles <= 2*s.maxHandles
	if writer := writerOf(f.handle); !follow || s.silent(f, writer) || writer == unknown && !spare {
		s.forget(f)
	}
}

// renameCompleted adds the suffix, after the time if an earlier file has that name.
func (s *spooler) renameCompleted(path string) (string, error) {
	target := path + s.cfg.FileSuffix
	err := renameNoReplace(path, target)
	if errors.Is(err, fs.ErrExist) {
		target = path + time.Now().UTC().Format(".20060102T150405.000000000Z") + s.cfg.FileSuffix
		if err = renameNoReplace(path, target); err == nil {
			s.env.Log.Info("a name was used again; the earlier completed file is kept", "file", path, "renamed", target)
		}
	}
	return target, err
}

// renameIfFree is for file systems that cannot themselves refuse to replace a file.
func renameIfFree(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrExist}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(from, to)
}
