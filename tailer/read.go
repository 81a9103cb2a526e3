package tailer

import (
	"errors"
	"time"

	"flumetail/checkpoint"
	"flumetail/tailer/lines"
)

const (
	readSize     = 256 << 10
	linesPerRead = 4096
)

// flush says how much of what is still unfinished must be sent.
type flush uint8

const (
	flushNothing flush = iota
	flushRecord        // the complete lines of a pending multiline record
	flushAll           // the unterminated last line too
)

// stall describes the end of a file that a read could make no event of.
type stall struct {
	size  int64 // of the file then
	flush flush

	// gap is where NULs stopped the read, and gapSince when they first did.
	gap      int64
	gapSince time.Time
	searched bool  // for data behind the gap, in vain, since the file last changed
	trusted  int64 // NULs before this offset have stayed, and are content
}

func (s *stall) atGap() bool { return !s.gapSince.IsZero() }

var errShortRead = errors.New("the file is shorter than its size says")

// silence returns how long a file has not changed. Its own time counts only once
// it has been watched for a moment, as a file server's clock may be wrong.
func (t *Tailer) silence(f *file) time.Duration {
	watched := t.now.Sub(f.changed)
	if watched >= quietTime {
		return watched + f.aged
	}
	return watched
}

func (t *Tailer) flushDue(f *file) flush {
	silence := t.silence(f)
	switch {
	case f.gzipSize > 0, t.writerGone(f) && f.aheadOfHeir(), silence >= t.IdleTimeout:
		return flushAll
	case t.Multiline != nil && (f.awaited || silence >= t.Multiline.timeout()):
		return flushRecord
	}
	return flushNothing
}

// readable reports whether a read may give an event.
func (t *Tailer) readable(f *file) bool {
	return f.read < f.size && (f.size != f.stall.size || t.flushDue(f) > f.stall.flush)
}

// takeTurn reads one batch.
func (t *Tailer) takeTurn(f *file) {
	// A copytruncate need not show in a file that begins with a banner, and the copy must go first.
	if f.handle == nil && f.young() && f.live() && f.folder.changed() {
		f.folder.invalidate()
		t.catchUp()
	}
	if !f.present() || !f.started {
		return
	}
	// Only a file that is silent right now may be flushed.
	if (f.handle == nil || f.gzipSize == 0 && f.size == f.stall.size) && !t.look(f) {
		return
	}
	from := f.read
	err := t.read(f)
	if errors.Is(err, errShortRead) {
		if size := f.size; !t.look(f) || f.size != size {
			return
		}
	}
	if !t.check(f, err) {
		return
	}
	if f.failure != nil {
		t.recovered(f)
	}
	if f.read-from >= readSize/4 && !t.readable(f) && !t.Once {
		t.peek(f) // a fast writer need not wait for the next notification
	}
	t.touch(f)
}

func (t *Tailer) read(f *file) error {
	if grown, err := t.grewWithoutLine(f); grown || err != nil {
		return err
	}
	for want := int64(t.share()); f.read < f.size; want *= 4 {
		end := min(f.size, f.read+want)
		start := max(0, f.read-markLen)
		buffer, err := t.readVerified(f, start, end)
		if err != nil {
			return err
		}
		data := buffer[f.read-start:]
		if trusted := min(max(0, f.stall.trusted-f.read), int64(len(data))); f.gzipSize == 0 {
			data = data[:trusted+int64(len(beforeGap(data[trusted:], end == f.size, f.splitter.Unit())))]
		}
		dataEnd := f.read + int64(len(data))
		due := flushNothing
		if dataEnd < end || end == f.size {
			due = t.flushDue(f)
		}
		found, all := t.cut(f, data, due)
		if len(found.Bodies) > 0 {
			used := f.read + int64(found.Used())
			t.send(f, found, checkpoint.MarkOf(buffer[max(start, used-markLen)-start:used-start], used))
		}
		if all && (dataEnd < end || end == f.size) {
			f.stall.size, f.stall.flush = f.size, due
			return t.meetGap(f, dataEnd)
		}
		if len(found.Bodies) > 0 {
			f.stall.size = 0
			break
		}
	}
	return nil
}

// readVerified reads a range that starts before the offset, and compares those bytes with what was read last.
func (t *Tailer) readVerified(f *file, start, end int64) ([]byte, error) {
	buffer, err := f.readAt(t.buffer(int(end-start)), start)
	switch {
	case err != nil:
		return nil, err
	case len(buffer) < int(end-start):
		return nil, errShortRead
	case f.tail.End == f.read && !f.tail.Begins(buffer[f.tail.Start()-start:]):
		return nil, errChanged
	case f.young() && f.gzipSize == 0:
		return buffer, t.require(f, f.head, f.seen)
	}
	return buffer, nil
}

// grewWithoutLine looks at only the new bytes of a long line, which would otherwise be read again at each append.
func (t *Tailer) grewWithoutLine(f *file) (bool, error) {
	from := f.stall.size - f.stall.size%int64(f.splitter.Unit())
	if from-f.read < readSize || f.size <= f.stall.size || f.size-from > readSize || f.stall.atGap() ||
		t.Multiline != nil || f.size-f.read >= int64(f.splitter.Enough()) {
		return false, nil
	}
	added, err := f.readAt(t.buffer(int(f.size-from)), from)
	if err != nil || len(added) == 0 || added[len(added)-1] == 0 || f.splitter.LastEnd(added) > 0 {
		return false, err
	}
	f.stall.size, f.stall.flush = f.size, flushNothing
	return true, nil
}

// cut returns the events at the start of data, and whether it holds no more.
func (t *Tailer) cut(f *file, data []byte, due flush) (found *lines.Lines, all bool) {
	limit := linesPerRead
	if t.Multiline != nil {
		limit = max(limit, t.Multiline.MaxLines+1)
	}
	found = f.splitter.Split(data, limit, due == flushAll)
	all = len(found.Bodies) < limit
	t.fitShare(found.Used(), all)
	if t.Multiline != nil {
		unterminated := due == flushAll && all && f.splitter.LastEnd(data) < len(data)
		found = t.joiner.join(t.Multiline, found, all && due != flushNothing, unterminated)
	}
	return found, all
}

// meetGap deals with a read that ended at the given offset. NULs there get a
// second to turn into data. If they stay and data follows, they are skipped at
// the start of a line, and are content in the middle of one.
func (t *Tailer) meetGap(f *file, at int64) error {
	s := &f.stall
	switch {
	case at == f.size:
		s.gapSince = time.Time{}
		return nil
	case !s.atGap() || s.gap != at:
		s.gap, s.gapSince, s.searched = at, t.now, false
		return nil
	case s.searched || t.now.Sub(s.gapSince) < time.Second:
		return nil
	}
	end, found, err := t.afterGap(f, at, f.splitter.Unit())
	if s.searched = true; !found {
		return err
	}
	*s = stall{trusted: f.size}
	if f.read == at {
		tail, err := t.markAt(f, end)
		if err != nil {
			return err
		}
		s.trusted = 0
		t.send(f, new(lines.Lines), tail)
	}
	return nil
}

// buffer returns the one read buffer. Handlers are done with it when Send returns.
func (t *Tailer) buffer(size int) []byte {
	if cap(t.readBuffer) < size {
		t.readBuffer = make([]byte, max(size, readSize+markLen))
	}
	return t.readBuffer[:size]
}
