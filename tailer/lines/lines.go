// Package lines cuts bytes into lines: it splits on LF and drops one CR before it.
package lines

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
)

// DefaultMax is the longest line, in bytes, that is sent whole by default.
const DefaultMax = 16 << 20

// Options says how to split. The zero value passes bytes through unchanged.
type Options struct {
	// Max is the longest line in input bytes; a longer one comes in pieces. 0 means DefaultMax.
	Max int
	// Charset, unless nil, is converted to UTF-8. Bad bytes become U+FFFD.
	Charset encoding.Encoding
	// KeepCR keeps a CR before the LF.
	KeepCR bool
	// LoneCR makes a CR without LF end a line too.
	LoneCR bool
}

// Lines is the result of a split. It is valid until the next split, and as long as the input is.
type Lines struct {
	Bodies [][]byte
	// Ends has, for each line, the offset in the input after its terminator.
	Ends []int
	// Continued lists the lines that are pieces of a long line, other than its last.
	Continued []int
}

// Used returns how many bytes of the input the lines cover.
func (l *Lines) Used() int { return l.Start(len(l.Ends)) }

// Start returns the offset in the input of line i.
func (l *Lines) Start(i int) int {
	if i == 0 {
		return 0
	}
	return l.Ends[i-1]
}

// Reset removes all lines and keeps the memory.
func (l *Lines) Reset() {
	clear(l.Bodies) // lets go of a long line's buffer
	l.Bodies, l.Ends, l.Continued = l.Bodies[:0], l.Ends[:0], l.Continued[:0]
}

// Add appends a line that ends at the given offset.
func (l *Lines) Add(body []byte, end int, continued bool) {
	if continued {
		l.Continued = append(l.Continued, len(l.Bodies))
	}
	l.Bodies, l.Ends = append(l.Bodies, body), append(l.Ends, end)
}

// Splitter cuts input into lines. It keeps no input between calls, and a warm
// one allocates nothing. It is not safe for concurrent use.
type Splitter struct {
	options Options
	lf, cr  []byte // in the input's charset
	decoder *decoder
	lines   Lines
}

// NewSplitter returns a splitter. For input that may start with a BOM, see Detect.
func NewSplitter(options Options) *Splitter {
	if options.Max <= 0 {
		options.Max = DefaultMax
	}
	s := &Splitter{options: options, lf: []byte{'\n'}, cr: []byte{'\r'}}
	if options.Charset != nil {
		s.lf, s.cr, s.decoder = encode(options.Charset, "\n"), encode(options.Charset, "\r"), newDecoder(options.Charset)
	}
	return s
}

// Unit returns the size of the charset's code unit. Input must start on one.
func (s *Splitter) Unit() int { return len(s.lf) }

// Enough returns how many bytes of input are sure to give a line or a piece.
func (s *Splitter) Enough() int { return s.options.Max + 4*utf8.UTFMax }

// Split returns the first limit lines of data, or all if there are fewer. An
// unterminated rest counts as a line only if final is set.
func (s *Splitter) Split(data []byte, limit int, final bool) *Lines {
	s.lines.Reset()
	s.decoder.reset()
	plain := s.decoder == nil && !s.options.LoneCR
	for at := 0; at < len(data) && len(s.lines.Bodies) < limit; {
		rest := data[at:]
		if plain { // the common case, kept free of calls
			if n := bytes.IndexByte(rest, '\n'); n > 0 && n <= s.options.Max && rest[n-1] != '\r' {
				at += n + 1
				s.lines.Add(rest[:n:n], at, false)
				continue
			}
		}
		body, used, continued := s.cut(rest[:min(len(rest), s.Enough())], final && len(rest) <= s.Enough())
		if used == 0 {
			break
		}
		at += used
		s.lines.Add(body, at, continued)
	}
	return &s.lines
}

// cut returns the first line of data and the bytes that it takes, 0 if it is not complete.
func (s *Splitter) cut(data []byte, final bool) (body []byte, used int, continued bool) {
	length, used := s.terminator(data[:min(len(data), 256)], final && len(data) <= 256)
	// Searching in growing steps keeps the terminator that is absent from costing a whole buffer per line.
	for step := 256; used == 0 && step < len(data); {
		step *= 4
		length, used = s.terminator(data[:min(len(data), step)], final && len(data) <= step)
	}
	switch {
	case length > s.options.Max && (used > 0 || final || len(data) >= s.Enough()):
		body, taken := s.decoder.piece(data[:length], s.options.Max)
		if taken < length {
			return body, taken, true
		}
		return body, max(used, length), false // the last character alone is longer than Max
	case used == 0 && final:
		used = len(data)
	case used == 0:
		return nil, 0, false
	}
	return s.decoder.line(data[:length:length]), used, false
}

// terminator returns where the first terminator starts and ends, or len(data) and 0.
func (s *Splitter) terminator(data []byte, final bool) (start, end int) {
	unit, lf := len(s.lf), index(data, s.lf)
	if s.options.LoneCR {
		line := data
		if lf >= 0 {
			line = data[:lf]
		}
		// A CR at the very end may yet get its LF.
		if cr := index(line, s.cr); cr >= 0 && cr+unit != lf && (final || cr+2*unit <= len(data)) {
			return cr, cr + unit
		}
	}
	switch {
	case lf < 0:
		return len(data), 0
	case !s.options.KeepCR && bytes.HasSuffix(data[:lf], s.cr):
		return lf - unit, lf + unit
	}
	return lf, lf + unit
}

// LastEnd returns the offset after the last LF in data, or 0.
func (s *Splitter) LastEnd(data []byte) int {
	for {
		at := bytes.LastIndex(data, s.lf)
		if at < 0 {
			return 0
		} else if at%len(s.lf) == 0 {
			return at + len(s.lf)
		}
		data = data[:at+len(s.lf)-1]
	}
}

// index finds a code unit, and not its bytes astride two others.
func index(data, unit []byte) int {
	for from := 0; ; {
		at := bytes.Index(data[from:], unit)
		if at < 0 {
			return -1
		} else if (from+at)%len(unit) == 0 {
			return from + at
		}
		from += at + 1
	}
}
