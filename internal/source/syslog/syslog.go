// Package syslog turns syslog messages into the events that Flume makes of them.
//
// Flume does not parse the RFCs. It recognises a priority, a time and a host, and
// leaves the rest, structured data included, in the body as it came. A parser of
// the RFCs accepts other messages and cannot give that rest back, so none is used.
package syslog

import (
	"bytes"
	"strconv"
	"time"

	"flumetail/internal/event"
)

// StatusHeader is "Invalid" on a message without a priority, and "Incomplete" on
// one that was cut.
const StatusHeader = "flume.syslog.status"

var (
	invalid    = []byte("Invalid")
	incomplete = []byte("Incomplete")
	null       = []byte("null") // how Flume writes an absent field that is kept
)

// Keep says which fields stay at the start of the body.
type Keep struct {
	// All leaves the message as it came.
	All                                    bool
	Priority, Version, Timestamp, Hostname bool
}

// Parser adds messages to batches. It is not safe for concurrent use.
type Parser struct {
	Keep Keep
	// Zone applies to times that name none.
	Zone *time.Location

	scratch []byte
}

// Add appends one message to b, which then refers to its memory. now gives the
// year to times without one. cut says that the message goes on in the next one.
func (p *Parser) Add(b *event.Batch, message []byte, now time.Time, cut bool) {
	i := b.Add(message)
	priority, rest := splitPriority(message)
	b.Set(i, "Facility", p.decimal(b, int64(number(priority)/8)))
	b.Set(i, "Severity", p.decimal(b, int64(number(priority)%8)))
	if priority == nil {
		b.Set(i, StatusHeader, invalid)
		return
	}
	if cut {
		b.Set(i, StatusHeader, incomplete)
	}
	f, ok := splitFields(rest)
	if !ok {
		return
	}
	b.Set(i, "priority", priority)
	if len(f.version) > 0 {
		b.Set(i, "version", f.version)
	}
	if t, ok := parseStamp(f.stamp, now, p.Zone); ok {
		b.Set(i, "timestamp", p.decimal(b, t.UnixMilli()))
	}
	if f.host != nil {
		b.Set(i, "host", f.host)
	}
	if body := p.body(b, priority, f); len(body) > 0 {
		b.Bodies[i] = body
	}
}

func (p *Parser) decimal(b *event.Batch, n int64) []byte {
	p.scratch = strconv.AppendInt(p.scratch[:0], n, 10)
	return b.Copy(p.scratch)
}

// body returns nothing if the whole message is the body.
func (p *Parser) body(b *event.Batch, priority []byte, f fields) []byte {
	switch {
	case p.Keep.All:
		return nil
	case p.Keep == Keep{}:
		return f.body
	}
	body := p.scratch[:0]
	if p.Keep.Priority {
		body = append(append(append(body, '<'), priority...), '>')
	}
	if p.Keep.Version && len(f.version) > 0 {
		body = appendField(body, f.version)
	}
	if p.Keep.Timestamp {
		body = appendField(body, f.stamp)
	}
	if p.Keep.Hostname {
		body = appendField(body, f.host)
	}
	body = append(body, f.body...)
	p.scratch = body
	return b.Copy(body)
}

func appendField(dst, field []byte) []byte {
	if field == nil {
		field = null
	}
	return append(append(dst, field...), ' ')
}

// fields are the parts of a message after its priority. A "-" is nil.
type fields struct{ version, stamp, host, body []byte }

func splitPriority(message []byte) (priority, rest []byte) {
	if !fits(message, "<") {
		return nil, nil
	}
	end := 1 + digits(message[1:], 3)
	if end == 1 || !fits(message[end:], ">") {
		return nil, nil
	}
	return message[1:end], message[end+1:]
}

func splitFields(text []byte) (f fields, ok bool) {
	if fits(text, "0") && !fits(text, isoShape) {
		f.version, text = text[:1], text[1:]
	}
	if fits(text, " ") {
		text = text[1:]
	}
	bsd := fits(text, "A")
	if f.stamp, text, ok = splitField(text, stampLength(text), true); !ok {
		return f, false
	}
	f.host, f.body, ok = splitField(text, hostLength(text), !bsd)
	return f, ok && !hasLineBreak(f.body)
}

// splitField takes a field of n bytes, or a "-", and the space after it.
func splitField(text []byte, n int, optional bool) (field, rest []byte, ok bool) {
	switch {
	case n > 0 && fits(text[n:], " "):
		return text[:n], text[n+1:], true
	case optional && fits(text, "- "):
		return nil, text[2:], true
	}
	return nil, nil, false
}

func hostLength(text []byte) int {
	for i, c := range text {
		word := isDigit(c) || isLower(c|0x20) || c == '_'
		if !word && (i == 0 || c != '.' && c != '@' && c != '-') {
			return i
		}
	}
	return len(text)
}

// hasLineBreak finds the characters that keep Flume from recognising a message.
func hasLineBreak(body []byte) bool {
	for _, mark := range [...]string{"\r", "\u0085", "\u2028", "\u2029"} {
		if bytes.Contains(body, []byte(mark)) {
			return true
		}
	}
	return false
}
