package tailer

import (
	"cmp"
	"slices"
	"time"

	"flumetail/tailer/lines"
)

// Multiline joins lines to records. Each line of a record keeps a newline. A
// pending record stays in its file, ahead of the position, so a crash cannot tear it.
type Multiline struct {
	// Joins reports whether a line belongs with its neighbour.
	Joins func(line []byte) bool
	// Previous makes that neighbour the line before, and not the line after.
	Previous bool
	// A record ends once it has MaxBytes or MaxLines. Both must be positive.
	MaxBytes, MaxLines int
	// Timeout is the silence that ends a record. The default is 5 s.
	Timeout time.Duration
}

func (m *Multiline) timeout() time.Duration { return cmp.Or(m.Timeout, 5*time.Second) }

// joiner holds the memory of the records of one read.
type joiner struct {
	records lines.Lines
	text    []byte
	start   int // of the open record in text
	lines   int // in the open record
}

// join returns the complete records, and with flush the open one too.
func (j *joiner) join(m *Multiline, found *lines.Lines, flush, unterminated bool) *lines.Lines {
	j.records.Reset()
	j.text, j.start, j.lines = slices.Grow(j.text[:0], found.Used()), 0, 0
	pieces := found.Continued
	for i, line := range found.Bodies {
		if len(pieces) > 0 && pieces[0] == i { // of an overlong line: travels alone
			pieces = pieces[1:]
			j.finish(found.Start(i))
			j.records.Add(line, found.Ends[i], true)
			continue
		}
		joins := m.Joins(line)
		if m.Previous && !joins {
			j.finish(found.Start(i))
		}
		j.text, j.lines = append(j.text, line...), j.lines+1
		if !unterminated || i < len(found.Bodies)-1 {
			j.text = append(j.text, '\n')
		}
		if !m.Previous && !joins || j.lines >= m.MaxLines || len(j.text)-j.start >= m.MaxBytes {
			j.finish(found.Ends[i])
		}
	}
	if flush {
		j.finish(found.Used())
	}
	return &j.records
}

func (j *joiner) finish(end int) {
	if j.lines > 0 {
		j.records.Add(slices.Clip(j.text[j.start:]), end, false)
		j.start, j.lines = len(j.text), 0
	}
}
