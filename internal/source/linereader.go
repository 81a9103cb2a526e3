package source

import (
	"bytes"
	"context"
	"io"
	"iter"
)

const (
	maxLineBytes  = 16 << 20
	maxBatchLines = 1000
	// A buffer starts at this size, and grows to smallRequest if its input is fast.
	firstBuffer = 4 << 10
)

// lineReader reads the lines of a pipe or connection, a batch at a time.
type lineReader struct {
	ctx    context.Context
	in     io.Reader
	limit  int
	budget *listener // pays for a large buffer, unless it is nil

	buffer  []byte // its length is what has been read
	pending []byte // the end of buffer that is not yet cut into lines
	scanned int    // how much of pending is known to have no line feed
	more    bool   // pending holds another batch
	starved bool   // the buffer is full and may not grow
	err     error
}

// newLineReader returns a reader that cuts lines above limit bytes into pieces.
func newLineReader(ctx context.Context, in io.Reader, limit int, budget *listener) *lineReader {
	return &lineReader{ctx: ctx, in: in, limit: limit, budget: budget, buffer: make([]byte, 0, firstBuffer)}
}

// fill waits for input, and ends the life of all earlier lines. It returns false
// once everything before err has been returned.
func (r *lineReader) fill() bool {
	if r.more || r.err != nil {
		return r.more
	}
	r.makeRoom()
	if r.starved = len(r.buffer) == cap(r.buffer); !r.starved {
		var n int
		n, r.err = r.in.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
	r.pending = r.buffer
	return true
}

// makeRoom moves what is pending to the start of a buffer that suits it.
func (r *lineReader) makeRoom() {
	size := cap(r.buffer)
	switch busy := len(r.buffer) > size/2; {
	case len(r.pending) < smallRequest && (busy || size > smallRequest):
		size = min(2*size, smallRequest)
	case len(r.pending) == size:
		size = min(2*size, r.limit+1)
	}
	if size != cap(r.buffer) && (r.budget == nil || r.budget.reserve(r.ctx, size) == nil) {
		r.close()
		r.buffer = make([]byte, 0, size)
	} else if len(r.pending) == len(r.buffer) {
		return
	}
	r.buffer = append(r.buffer[:0], r.pending...)
}

// lines yields a batch of lines without their line feeds, each with whether it is
// a piece that the next one continues. An unterminated last line is a line.
func (r *lineReader) lines() iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		r.more = false
		for range maxBatchLines {
			line, cut, ok := r.next()
			if !ok || !yield(line, cut) {
				return
			}
		}
		r.more = true
	}
}

func (r *lineReader) next() (line []byte, cut, ok bool) {
	line = r.pending[:min(len(r.pending), r.limit+1)]
	if at := bytes.IndexByte(line[r.scanned:], '\n'); at >= 0 {
		line = line[:r.scanned+at]
		r.pending, r.scanned = r.pending[len(line)+1:], 0
		return line, false, true
	}
	cut = len(line) > r.limit || r.starved
	if len(line) == 0 || !cut && r.err == nil {
		r.scanned = len(line)
		return nil, false, false
	}
	line = line[:min(len(line), r.limit)]
	r.pending, r.scanned = r.pending[len(line):], 0
	return line, cut, true
}

// close returns the buffer to the budget.
func (r *lineReader) close() {
	if r.budget != nil {
		r.budget.release(cap(r.buffer))
	}
}
