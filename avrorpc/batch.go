package avrorpc

import (
	"encoding/binary"
	"slices"
)

// Header is one entry of an event's header map.
type Header struct {
	Key   string
	Value []byte
}

// Span is a run of consecutive encoded AvroFlumeEvents.
type Span struct {
	Data  []byte
	Count int
}

// padding comes before a Batch's first event. A large allocation starts on a page,
// and the kernel copies it to just behind a call's 28 bytes of framing. AMD's Zen 3
// copies at half speed to a place that is less than 32 bytes further into its page.
const padding = 128

// Batch encodes events back to back, so that any run of them can be sent, and
// sent again, without another copy. A reused Batch allocates nothing.
type Batch struct {
	data   []byte
	ends   []int
	shared []Header
	prefix []byte // the encoded map of an event with only the shared headers
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.data, b.ends = b.data[:0], b.ends[:0]
	b.Share(nil)
}

// Grow makes room for so many more bytes of encoded events.
func (b *Batch) Grow(bytes int) { b.data = slices.Grow(b.data, padding+bytes) }

// Share sets the headers of all events added from now on. They must not change
// until the last of those events has been added.
func (b *Batch) Share(headers []Header) {
	b.shared = headers
	b.prefix = appendHeaders(b.prefix[:0], headers, nil)
}

// Add encodes an event. Its own headers override shared ones with the same key.
func (b *Batch) Add(body []byte, own []Header) {
	data := b.data
	if len(data) == 0 {
		data = append(data, make([]byte, padding)...)
	}
	if len(own) == 0 && len(b.prefix) > 0 {
		data = append(data, b.prefix...)
	} else {
		data = appendHeaders(data, b.shared, own)
	}
	b.data = appendBytes(data, body)
	b.ends = append(b.ends, len(b.data))
}

// Len returns the number of events.
func (b *Batch) Len() int { return len(b.ends) }

// Span returns events from up to, but not including, to. It is valid until Reset.
func (b *Batch) Span(from, to int) Span {
	return Span{Data: b.data[b.offset(from):b.offset(to)], Count: to - from}
}

func (b *Batch) offset(event int) int {
	if event == 0 {
		return min(padding, len(b.data))
	}
	return b.ends[event-1]
}

func appendHeaders(dst []byte, shared, own []Header) []byte {
	overridden := func(h Header) bool {
		return slices.ContainsFunc(own, func(o Header) bool { return o.Key == h.Key })
	}
	count := len(own)
	for _, h := range shared {
		if !overridden(h) {
			count++
		}
	}
	if count > 0 {
		dst = binary.AppendVarint(dst, int64(count))
	}
	for _, h := range shared {
		if !overridden(h) {
			dst = appendBytes(appendBytes(dst, h.Key), h.Value)
		}
	}
	for _, h := range own {
		dst = appendBytes(appendBytes(dst, h.Key), h.Value)
	}
	return append(dst, 0)
}

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}
