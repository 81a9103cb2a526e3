package avrorpc

import (
	"fmt"

	"flumetail/avrorpc/avrobin"
)

// Event is a decoded AvroFlumeEvent.
type Event struct {
	Headers []Header
	Body    []byte
}

// Split cuts a span after its first n events, without copying. It takes time in
// proportion to n. Split(s.Count) leaves an empty tail only if s is well formed.
func (s Span) Split(n int) (head, tail Span, err error) {
	if n < 0 || n > s.Count {
		return Span{}, Span{}, fmt.Errorf("cannot split %d events after %d", s.Count, n)
	}
	c := newCursor(s.Data)
	head = c.span(int64(n))
	if c.Failed || n == s.Count && len(c.Rest) > 0 {
		return Span{}, Span{}, ErrMalformed
	}
	return head, Span{Data: c.Rest, Count: s.Count - n}, nil
}

// Count returns the number of events in all spans.
func Count(spans []Span) (events int) {
	for _, s := range spans {
		events += s.Count
	}
	return events
}

// Decoder turns spans back into events. The zero value is ready to use. A reused
// Decoder allocates only for header keys that it has not seen.
type Decoder struct {
	headers []Header
	keys    avrobin.Keys
}

// Decode calls visit for each event in turn. Bodies and header values are slices
// of s.Data; the Headers slice itself is reused for the next event. If s is
// damaged, Decode returns ErrMalformed after visiting the events before the damage.
func (d *Decoder) Decode(s Span, visit func(Event)) error {
	c := newCursor(s.Data)
	for range s.Count {
		d.headers = d.headers[:0]
		for n := c.Block(); n > 0; n = c.Block() {
			for ; n > 0 && !c.Failed; n-- {
				d.headers = append(d.headers, Header{Key: d.key(c.Bytes()), Value: c.Bytes()})
			}
		}
		body := c.Bytes()
		if c.Failed {
			return ErrMalformed
		}
		visit(Event{Headers: d.headers, Body: body})
	}
	if len(c.Rest) > 0 || s.Count < 0 {
		return ErrMalformed
	}
	return nil
}

func (d *Decoder) key(raw []byte) string {
	// Events tend to have the keys of the one before, in the same order.
	if at := len(d.headers); at < cap(d.headers) {
		if previous := d.headers[:at+1][at].Key; previous == string(raw) {
			return previous
		}
	}
	return d.keys.Intern(raw)
}
