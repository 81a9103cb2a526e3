package tailer

import (
	"bytes"
	"context"
	"errors"
	"time"

	"golang.org/x/text/encoding"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/tailer/lines"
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

// verify compares the file with its marks, and then takes on its new size.
func (t *Tailer) verify(f *file, diskSize int64) error {
	if f.role == checkpoint.Newcomer {
		if err := t.sniff(f, diskSize); err != nil {
			return err
		}
	}
	if f.gzipSize > 0 {
		if diskSize != f.gzipSize {
			return errChanged
		}
		f.inflater = &inflater{source: f.handle, stopping: t.stopping}
		return t.verifyHead(f, markLen)
	}
	if diskSize < f.read || diskSize < f.head.End {
		return errChanged
	}
	if err := t.require(f, f.tail, f.seen); err != nil {
		return err
	}
	known := f.size
	f.size = diskSize
	err := t.verifyHead(f, diskSize)
	if err != nil {
		f.size = known // what was there, not what replaced it, is what may be lost
		return err
	}
	return t.markSeen(f)
}

// markSeen marks the unread end of a young file, unless NULs there may yet be overwritten.
func (t *Tailer) markSeen(f *file) error {
	previous := f.seen
	if !f.young() || f.size <= max(f.read, f.head.End) {
		f.seen = mark{}
		return nil
	}
	end, err := t.markAt(f, f.size)
	if err != nil || end == previous {
		return err
	}
	if data := t.scratch[:end.Len]; bytes.Contains(data, shortGap) || bytes.HasSuffix(data, shortGap[:f.splitter.Unit()]) {
		return nil
	}
	if err := t.require(f, previous); err != nil { // or the new mark could be of new content
		return err
	}
	f.seen = end
	return nil
}

// sniff finds out whether a newcomer is compressed.
func (t *Tailer) sniff(f *file, diskSize int64) error {
	f.inflater = nil
	start, err := f.readAt(t.scratch[:min(16, diskSize)], 0)
	if f.trial.compression = compression(start); f.trial.compression != "gzip" {
		if err == nil && f.gzipSize > 0 {
			return errChanged
		}
	} else if f.gzipSize != diskSize {
		f.gzipSize, f.size, f.modTime = diskSize, diskSize, 0
	}
	return err
}

// verifyHead checks the first bytes, lets their marks grow with a small file, and learns its charset.
func (t *Tailer) verifyHead(f *file, diskSize int64) error {
	origin := f.head.Start()
	if f.head.Len == 0 {
		if f.role == checkpoint.Newcomer && f.matched {
			f.series.blind, f.trial.blind = t.now, f.size == 0 || f.trial.blind
		}
		var found bool
		var err error
		if origin, found, err = t.afterGap(f, 0, t.splitter(t.Charset).Unit()); !found {
			f.splitter = t.splitter(t.Charset)
			return err
		}
	}
	length := int64(markLen)
	if f.gzipSize == 0 {
		length = min(length, diskSize-origin)
	}
	head, err := f.readAt(t.scratch[:length], origin)
	if err != nil {
		return err
	} else if !f.head.Begins(head) {
		return errChanged
	}
	charset, bom := lines.Detect(head, t.Charset)
	f.splitter = t.splitter(charset)
	if f.role == checkpoint.Newcomer {
		f.trial.start = origin + int64(bom)
		f.trial.hasLine = len(head) == markLen || f.splitter.LastEnd(head) > 0
	} else if f.read < origin+int64(bom) {
		f.read, f.safe = origin+int64(bom), origin+int64(bom)
	}
	head, _, _ = bytes.Cut(head, shortGap) // NULs may yet be overwritten
	if head = bytes.TrimRight(head, "\x00"); len(head) > int(f.head.Len) && f.heir == nil {
		unindex(t.byLead, f.lead, f)
		f.head = checkpoint.MarkOf(head, origin+int64(len(head)))
		if end := bytes.IndexByte(head, '\n'); end >= 0 {
			head = head[:end+1]
		}
		f.lead = checkpoint.MarkOf(head, origin+int64(len(head)))
	}
	if f.role != checkpoint.Newcomer {
		t.byLead[f.lead] = f
	}
	return nil
}

// catchUpMarks marks the bytes before an offset that was set and not read up to.
func (t *Tailer) catchUpMarks(f *file) error {
	if f.gzipSize > 0 {
		return nil // its next read does so, without inflating twice
	}
	if f.role == checkpoint.Ignored {
		f.read, f.safe = f.size, f.size
	}
	if f.tail.End == f.read {
		return nil
	}
	tail, err := t.markAt(f, f.read)
	if err == nil {
		if f.tail = tail; f.safe == f.read {
			f.safeTail = tail
		}
	}
	return err
}

func (t *Tailer) splitter(charset encoding.Encoding) *lines.Splitter {
	s := t.splitters[charset]
	if s == nil {
		s = lines.NewSplitter(lines.Options{Max: t.MaxLineLength, Charset: charset})
		t.splitters[charset] = s
	}
	return s
}
