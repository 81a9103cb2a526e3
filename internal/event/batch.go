// Package event holds what a source hands to its channels.
package event

import (
	"slices"

	"flumetail/avrorpc"
)

// Header is one key and value of an event.
type Header = avrorpc.Header

// Continued is the header of a piece of a long line that goes on in the next event.
var Continued = Header{Key: "continued", Value: []byte("true")}

// Batch is consecutive events of one stream. A source fills one Batch again and
// again, so nothing is allocated per event. Interceptors change it in place, but
// never write into a body or a header value: they replace the slice.
type Batch struct {
	// Stream names the file or connection, within its source, whose order is kept.
	Stream uint64
	// Unrepeatable marks events that the source cannot produce again. They go to
	// the spool during an outage and at shutdown.
	Unrepeatable bool
	// Shared headers are on every event, unless it has its own with the same key.
	Shared []Header
	Bodies [][]byte

	own     [][]Header // by event; may be shorter than Bodies
	dropped []bool     // by event; may be shorter than Bodies
	arena   []byte
}

// Reset removes all events and headers, and keeps the memory.
func (b *Batch) Reset() {
	b.Shared, b.Bodies = b.Shared[:0], b.Bodies[:0]
	b.own, b.dropped, b.arena = b.own[:0], b.dropped[:0], b.arena[:0]
}

// Release is Reset for a batch that may lie unused. It lets go of the memory that
// its events refer to, and of its own if they were unusually many or had many headers.
func (b *Batch) Release() {
	const usualEvents, usualHeaders = 1 << 14, 32
	if b.Len() > usualEvents {
		*b = Batch{Stream: b.Stream, Unrepeatable: b.Unrepeatable}
	}
	clear(b.Shared)
	clear(b.Bodies)
	for i, headers := range b.own {
		if clear(headers); len(headers) > usualHeaders {
			b.own[i] = nil
		}
	}
	b.Reset()
}

// Len returns the number of events, dropped ones included.
func (b *Batch) Len() int { return len(b.Bodies) }

// Add appends an event and returns its index.
func (b *Batch) Add(body []byte) int {
	b.Bodies = append(b.Bodies, body)
	return len(b.Bodies) - 1
}

// Copy returns a copy of data that lives until Reset.
func (b *Batch) Copy(data []byte) []byte {
	start := len(b.arena)
	b.arena = append(b.arena, data...)
	return b.arena[start:len(b.arena):len(b.arena)]
}

// Own returns the headers that event i has besides the shared ones.
func (b *Batch) Own(i int) []Header {
	if i < len(b.own) {
		return b.own[i]
	}
	return nil
}

// Get returns a header of event i.
func (b *Batch) Get(i int, key string) (value []byte, ok bool) {
	for _, headers := range [][]Header{b.Own(i), b.Shared} {
		if at := index(headers, key); at >= 0 {
			return headers[at].Value, true
		}
	}
	return nil, false
}

// Set sets a header of event i. The value is not copied.
func (b *Batch) Set(i int, key string, value []byte) {
	for n := len(b.own); n <= i; n++ {
		b.own = slices.Grow(b.own, 1)[:n+1]
		b.own[n] = b.own[n][:0] // reuses what an earlier batch allocated
	}
	b.own[i] = set(b.own[i], key, value)
}

// MarkContinued gives event i the Continued header.
func (b *Batch) MarkContinued(i int) { b.Set(i, Continued.Key, Continued.Value) }

// SetAll sets a header on every event.
func (b *Batch) SetAll(key string, value []byte) {
	b.Remove(func(k string) bool { return k == key })
	b.SetDefault(key, value)
}

// SetDefault sets a header on every event that lacks it.
func (b *Batch) SetDefault(key string, value []byte) {
	if index(b.Shared, key) < 0 {
		b.Shared = append(b.Shared, Header{Key: key, Value: value})
	}
}

// Remove removes the headers whose keys match from every event.
func (b *Batch) Remove(match func(key string) bool) {
	matches := func(h Header) bool { return match(h.Key) }
	b.Shared = slices.DeleteFunc(b.Shared, matches)
	for i, headers := range b.own {
		b.own[i] = slices.DeleteFunc(headers, matches)
	}
}

// Drop filters event i out. It keeps its index, so that positions pass over it.
func (b *Batch) Drop(i int) {
	for len(b.dropped) <= i {
		b.dropped = append(b.dropped, false)
	}
	b.dropped[i] = true
}

// Dropped reports whether event i was filtered out.
func (b *Batch) Dropped(i int) bool { return i < len(b.dropped) && b.dropped[i] }

func index(headers []Header, key string) int {
	return slices.IndexFunc(headers, func(h Header) bool { return h.Key == key })
}

func set(headers []Header, key string, value []byte) []Header {
	if at := index(headers, key); at >= 0 {
		headers[at].Value = value
		return headers
	}
	return append(headers, Header{Key: key, Value: value})
}
