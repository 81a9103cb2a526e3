// Package jsonevents reads the requests of Flume's JSONHandler:
//
//	[{"headers": {"key": "value"}, "body": "text"}]
//
// Clients rely on what Flume's reader allows beyond JSON, and encoding/json does
// not: single or no quotes, comments, and numbers where strings belong.
package jsonevents

import (
	"bytes"
	"fmt"

	"flumetail/avrorpc/avrobin"
	"flumetail/internal/event"
)

// These limits keep the memory and time for a request in proportion to its size.
const (
	MaxEvents       = 1 << 18
	MaxHeaders      = 1 << 20
	MaxEventHeaders = 256
	maxDepth        = 64
)

// Decoder decodes one request at a time. The zero value is ready to use.
type Decoder struct {
	scanner
	keys    avrobin.Keys
	headers int
}

// Decode adds the events of a UTF-8 request to b. It overwrites the request, and
// b then refers to its memory.
func (d *Decoder) Decode(request []byte, b *event.Batch) error {
	d.scanner, d.headers = scanner{text: bytes.TrimPrefix(request, []byte("\uFEFF"))}, 0
	d.list('[', ']', func() { d.event(b) })
	if d.peek(); d.at < len(d.text) {
		d.fail("expected the end")
	}
	d.text = nil
	return d.err
}

func (d *Decoder) event(b *event.Batch) {
	if b.Len() == MaxEvents {
		d.fail(fmt.Sprintf("more than %d events", MaxEvents))
	}
	i := b.Add(nil)
	d.list('{', '}', func() {
		switch name := d.name(); string(name) {
		case "body":
			b.Bodies[i], _ = d.scalar()
		case "headers":
			d.eventHeaders(b, i)
		default:
			d.skip(maxDepth)
		}
	})
}

func (d *Decoder) eventHeaders(b *event.Batch, i int) {
	switch d.peek() {
	case '{':
		d.list('{', '}', func() { d.header(b, i, d.name()) })
	case '[': // pairs, and how PHP writes an empty map
		d.list('[', ']', func() {
			d.expect('[')
			key, _ := d.scalar()
			d.expect(',')
			d.header(b, i, key)
			d.expect(']')
		})
	default:
		if _, present := d.scalar(); present {
			d.fail("headers must be an object")
		}
	}
}

func (d *Decoder) header(b *event.Batch, i int, key []byte) {
	if value, present := d.scalar(); present {
		b.Set(i, d.keys.Intern(key), value)
	}
	if d.headers++; d.headers > MaxHeaders || len(b.Own(i)) > MaxEventHeaders {
		d.fail(fmt.Sprintf("more than %d headers on an event or %d in all", MaxEventHeaders, MaxHeaders))
	}
}
