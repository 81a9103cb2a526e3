package tailer

import (
	"bytes"
	"errors"
	"io"

	"flumetail/checkpoint"
	"flumetail/inode"
)

const markLen = checkpoint.MaxMarkLen

// readAt reads an open file's content. It is short, without error, at the end.
func (f *file) readAt(buffer []byte, offset int64) ([]byte, error) {
	var content io.ReaderAt = f.handle
	if f.inflater != nil {
		content = f.inflater
	}
	n, err := content.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffer[:n], err
}

// has reports whether an open file holds the marked bytes.
func (t *Tailer) has(f *file, m mark) (bool, error) {
	data, err := f.readAt(t.scratch[:m.Len], m.Start())
	return m.Begins(data), err
}

// require returns errChanged unless an open file holds all the marked bytes.
func (t *Tailer) require(f *file, marks ...mark) error {
	for _, m := range marks {
		if same, err := t.has(f, m); err != nil {
			return err
		} else if !same {
			return errChanged
		}
	}
	return nil
}

// markAt marks the bytes of an open file before an offset.
func (t *Tailer) markAt(f *file, end int64) (mark, error) {
	length := min(end, markLen)
	data, err := f.readAt(t.scratch[:length], end-length)
	if err == nil && len(data) < int(length) {
		err = errChanged
	}
	return checkpoint.MarkOf(data, end), err
}

// Truncation under a writer that keeps its offset, preallocation and NFS all
// show runs of NULs where there is no data, or none yet. Text in UTF-32 has shorter ones.
const gapLen = 512

var shortGap = make([]byte, 16)

// beforeGap returns data up to its first gap. NULs at the end of the file are one, however few.
func beforeGap(data []byte, atEnd bool, unit int) []byte {
	const stride = gapLen / 2 // looks at too few bytes to cost anything, and misses no gap
	for at := 0; at < len(data); at += stride {
		if data[at] != 0 {
			continue
		}
		start := len(bytes.TrimRight(data[:at], "\x00"))
		if end := len(data) - len(bytes.TrimLeft(data[at:], "\x00")); end-start >= gapLen {
			return data[:alignUp(start, unit)]
		}
	}
	if atEnd {
		return data[:min(len(data), alignUp(len(bytes.TrimRight(data, "\x00")), unit))]
	}
	return data
}

func alignUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// afterGap returns the offset of the first code unit from the given one on that
// is not NUL, and false if there is none.
func (t *Tailer) afterGap(f *file, offset int64, unit int) (int64, bool, error) {
	for buffer := t.scratch[:]; f.inflater != nil || offset < f.size; buffer = t.buffer(readSize) {
		data, err := f.readAt(buffer, offset)
		if err != nil || len(data) == 0 {
			return 0, false, err
		}
		rest := bytes.TrimLeft(data, "\x00")
		if offset += int64(len(data) - len(rest)); len(rest) > 0 {
			return offset - offset%int64(unit), f.inflater != nil || offset < f.size, nil
		}
		if f.inflater == nil {
			offset = inode.NextData(f.handle, offset)
		}
	}
	return 0, false, nil
}
