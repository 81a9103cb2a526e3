package spool

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"flumetail/avrorpc"
)

const readBufferBytes = 32 << 10

// segment is one file: the queue's offsets from start up to end.
type segment struct {
	path       string
	start, end int64
}

// reader finds the intact records of one segment at a time. What is missing from
// the file counts as damage, not as an error.
type reader struct {
	file     *os.File
	window   []byte // the file's bytes from windowAt
	windowAt int64
}

// found is an intact record.
type found struct {
	header
	offset int64
	data   []byte
}

// find returns the first intact record at or after offset, with its events in
// buffer's memory if they fit. It returns io.EOF if the segment has none.
func (r *reader) find(seg segment, offset int64, buffer func(size int) []byte) (found, error) {
	for {
		data, err := r.peek(seg, offset)
		if err != nil {
			return found{}, err
		}
		if len(data) < Overhead {
			return found{}, io.EOF
		}
		h, ok := parseHeader(data, offset)
		if !ok {
			skip := bytes.Index(data[1:], []byte(magic))
			if skip < 0 {
				skip = len(data) - len(magic)
			}
			offset += int64(1 + skip)
			continue
		}
		if offset+h.size() > seg.end {
			return found{}, io.EOF
		}
		payload := buffer(int(h.length))
		have := copy(payload, data[Overhead:])
		n, err := r.readAt(seg, payload[have:], offset+Overhead+int64(have))
		if err != nil {
			return found{}, err
		}
		if have+n == len(payload) && intact(h, payload) {
			return found{header: h, offset: offset, data: payload}, nil
		}
		offset += h.size()
	}
}

func intact(h header, payload []byte) bool {
	if h.count == 0 || checksum(payload) != h.payloadSum {
		return false
	}
	_, _, err := avrorpc.Span{Data: payload, Count: int(h.count)}.Split(int(h.count))
	return err == nil
}

// torn reports whether the segment ends inside a record that starts at offset.
func (r *reader) torn(seg segment, offset int64) (bool, error) {
	data, err := r.peek(seg, offset)
	h, ok := parseHeader(data, offset)
	return len(data) < Overhead || ok && offset+h.size() > seg.end, err
}

// peek returns bytes from offset: at least a header's worth, unless the segment ends first.
func (r *reader) peek(seg segment, offset int64) ([]byte, error) {
	if r.file != nil && r.file.Name() != seg.path {
		r.close()
	}
	if at := offset - r.windowAt; at >= 0 && at+Overhead <= int64(len(r.window)) {
		return r.window[at:], nil
	}
	window := slices.Grow(r.window[:0], readBufferBytes)[:max(0, min(readBufferBytes, seg.end-offset))]
	n, err := r.readAt(seg, window, offset)
	r.window, r.windowAt = window[:n], offset
	return r.window, err
}

func (r *reader) readAt(seg segment, into []byte, offset int64) (n int, err error) {
	if r.file == nil {
		r.file, err = os.Open(seg.path)
	}
	if err == nil {
		n, err = r.file.ReadAt(into, offset-seg.start)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return n, nil
	}
	if err != nil {
		r.close() // the operator may move the file away
		return 0, err
	}
	return n, nil
}

func (r *reader) close() {
	if r.file != nil {
		_ = r.file.Close() // it was only read
	}
	r.file, r.window = nil, r.window[:0]
}
