package source

import (
	"bytes"
	"context"
	"io"

	"flumetail/tailer/lines"
)

// maxBatchLines is how many events are queued at once. The sink decides the size of a call.
const maxBatchLines = 1000

// readLines hands on the lines of a client, a batch at a time, until use returns
// false or the input ends. use also learns what ended the input, if anything has.
// A line above limit bytes comes in pieces.
func (l *listener) readLines(ctx context.Context, client io.Reader, limit int, use func(*lines.Lines, error) bool) error {
	budgeted := &lineBudget{ctx: ctx, in: client, memory: l.memory, limit: limit}
	defer budgeted.release()
	in := lines.NewReader(budgeted, lines.NewSplitter(lines.Options{Max: limit, KeepCR: true}))
	for {
		if batch, err := in.Next(maxBatchLines); err != nil || !use(batch, in.Err()) {
			return err
		}
	}
}

// lineBudget reads on in a long line only once there is memory for all of it.
type lineBudget struct {
	ctx    context.Context
	in     io.Reader
	memory *budget
	limit  int

	line     int // bytes since the last line feed
	reserved int
}

func (r *lineBudget) Read(p []byte) (int, error) {
	if r.line <= smallRequest {
		r.release()
	}
	// A sender that gets no reply cannot be refused, so it waits.
	for r.line > smallRequest && r.reserved == 0 && r.ctx.Err() == nil {
		if err := r.memory.reserve(r.ctx, r.limit); err == nil {
			r.reserved = r.limit
		}
	}
	n, err := r.in.Read(p)
	if r.line += n; bytes.IndexByte(p[:n], '\n') >= 0 {
		r.line = n - bytes.LastIndexByte(p[:n], '\n') - 1
	}
	return n, err
}

func (r *lineBudget) release() {
	r.memory.release(r.reserved)
	r.reserved = 0
}
