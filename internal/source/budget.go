package source

import (
	"bytes"
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// memoryBudget bounds the large requests that one source holds at once.
	memoryBudget = 64 << 20
	// smallRequest is the size up to which a request is outside the budget, so
	// that large ones cannot keep it waiting. The limit on connections bounds their sum.
	smallRequest = 64 << 10
)

var errBusy = errors.New("too many large requests at once")

// budget bounds the memory for a source's requests as they came over the wire.
// What they take once decoded is bounded by its intake.
type budget struct {
	free    *semaphore.Weighted
	buffers sync.Pool // of *bytes.Buffer, so that an idle connection holds none
}

func newBudget() *budget { return &budget{free: semaphore.NewWeighted(memoryBudget)} }

// charge is what a request of size bytes takes from the budget.
func charge(size int) int64 {
	if size <= smallRequest {
		return 0
	}
	return int64(min(size, memoryBudget))
}

// reserve waits for memory to hold a request of size bytes. The caller reads the
// request within transferTimeout, and calls release with the same size afterwards.
func (b *budget) reserve(ctx context.Context, size int) error {
	if charge(size) == 0 || b.free.TryAcquire(charge(size)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	if b.free.Acquire(ctx, charge(size)) != nil {
		return errBusy
	}
	return nil
}

// shrink makes a reservation smaller.
func (b *budget) shrink(from, to int) { b.free.Release(charge(from) - charge(to)) }

func (b *budget) release(size int) { b.shrink(size, 0) }

// buffer returns an empty buffer for a request of size bytes. It is never a far
// larger one, which the request would hold without being charged for it.
func (b *budget) buffer(size int) *bytes.Buffer {
	buffer, ok := b.buffers.Get().(*bytes.Buffer)
	if !ok || buffer.Cap()/4 > max(size, smallRequest) {
		return new(bytes.Buffer)
	}
	buffer.Reset()
	return buffer
}

func (b *budget) recycle(buffer *bytes.Buffer) { b.buffers.Put(buffer) }
