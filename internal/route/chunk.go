package route

import (
	"math/bits"
	"slices"
	"sync"

	"flumetail/avrorpc"
)

// A chunk of 2 MiB or more is left to the garbage collector.
const sizeClasses = 22

// Chunks are pooled by size, so that a small batch never pins a large buffer.
var chunkPools [sizeClasses]sync.Pool

// chunk is the memory of encoded events. The pieces of all channels share it.
type chunk struct {
	batch avrorpc.Batch
	// origins has each event's index in the source's batch; it is empty if none was left out.
	origins []int32
	// raw stands in for batch when the events come from the spool.
	raw   []byte
	class int
	refs  int // guarded by Router.mu
}

func newChunk(size int) *chunk {
	class := bits.Len(uint(size))
	if class < sizeClasses {
		if c, ok := chunkPools[class].Get().(*chunk); ok {
			return c
		}
	}
	return &chunk{class: class}
}

// newEncoder returns a chunk with room for events of about that size, which share headers.
func newEncoder(size int, shared []avrorpc.Header) *chunk {
	c := newChunk(size)
	c.batch.Grow(size)
	c.batch.Share(shared)
	return c
}

func (c *chunk) rawBuffer(size int) []byte {
	c.raw = slices.Grow(c.raw[:0], size)[:size]
	return c.raw
}

func (c *chunk) origin(event int) int {
	if len(c.origins) == 0 {
		return event
	}
	return int(c.origins[event])
}

func (c *chunk) release() {
	if c.refs--; c.refs > 0 || c.class >= sizeClasses {
		return
	}
	if len(c.batch.Span(0, c.batch.Len()).Data) < 1<<sizeClasses {
		c.batch.Reset()
		c.origins = c.origins[:0]
		chunkPools[c.class].Put(c)
	}
}
