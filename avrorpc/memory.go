package avrorpc

import (
	"sync"
	"sync/atomic"
)

// smallRequest is the size of the first buffer, which is outside the budget so
// that a handshake can always be read.
const smallRequest = 16 << 10

// requestMemory lends buffers within a budget. Each size is four times the one
// before, so a client gets memory for the bytes it sends, not for those it announces.
type requestMemory struct {
	lent  atomic.Int64
	pools [10]sync.Pool // of *buffer, by size class, up to 4 GiB
}

type buffer struct {
	data  []byte
	class int
}

func (m *requestMemory) first(maxSize int) *buffer { return m.get(0, min(smallRequest, maxSize)) }

// grow moves b's data to a larger buffer. It returns nil, and leaves b alone, if the budget is spent.
func (m *requestMemory) grow(b *buffer, maxSize int, budget int64) *buffer {
	size := min(4*int64(cap(b.data)), int64(maxSize))
	if more := size - b.charge(); m.lent.Add(more) > budget || b.class+1 == len(m.pools) {
		m.lent.Add(-more)
		return nil
	}
	larger := m.get(b.class+1, int(size))
	larger.data = append(larger.data, b.data...)
	m.pools[b.class].Put(b)
	return larger
}

func (m *requestMemory) release(b *buffer) {
	m.lent.Add(-b.charge())
	m.pools[b.class].Put(b)
}

func (m *requestMemory) get(class, size int) *buffer {
	if b, ok := m.pools[class].Get().(*buffer); ok {
		b.data = b.data[:0]
		return b
	}
	return &buffer{data: make([]byte, 0, size), class: class}
}

func (b *buffer) charge() int64 {
	if b.class == 0 {
		return 0
	}
	return int64(cap(b.data))
}
