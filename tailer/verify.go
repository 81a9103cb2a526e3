package tailer

import (
	"bytes"

	"golang.org/x/text/encoding"

	"flumetail/checkpoint"
	"flumetail/tailer/lines"
)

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
		f.inflater = &inflater{source: f.handle, stopping: func() bool { return t.stopping() }}
		defer f.inflater.rest()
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
