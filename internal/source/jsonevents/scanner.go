package jsonevents

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// scanner reads lenient JSON. After its first error it is at the end of the text.
type scanner struct {
	text []byte
	at   int
	err  error
}

func (s *scanner) fail(problem string) {
	if s.err == nil {
		s.err = fmt.Errorf("invalid JSON at byte %d: %s", s.at, problem)
	}
	s.at = len(s.text)
}

// peek skips white space and comments, and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == '"', c > '/':
			return c
		case c == ' ', c == '\n', c == '\t', c == '\r':
			s.at++
		case c == '#', c == '/' && s.takeText("//"):
			s.skipPast("\n")
		case c == '/' && s.takeText("/*"):
			if !s.skipPast("*/") {
				s.fail("unterminated comment")
			}
		default:
			return c
		}
	}
	return 0
}

func (s *scanner) skipPast(mark string) bool {
	_, rest, found := bytes.Cut(s.text[s.at:], []byte(mark))
	s.at = len(s.text) - len(rest)
	return found
}

func (s *scanner) takeText(text string) bool {
	found := bytes.HasPrefix(s.text[s.at:], []byte(text))
	if found {
		s.at += len(text)
	}
	return found
}

func (s *scanner) take(c byte) bool {
	found := s.at < len(s.text) && s.text[s.at] == c || s.peek() == c
	if found {
		s.at++
	}
	return found
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail(fmt.Sprintf("expected %q", c))
	}
}

// list calls item for each member of an array or object.
func (s *scanner) list(opening, closing byte, item func()) {
	if s.expect(opening); s.take(closing) {
		return
	}
	for more := s.err == nil; more; more = s.take(',') || s.take(';') {
		item()
	}
	s.expect(closing)
}

// name reads a member's name and the separator after it.
func (s *scanner) name() []byte {
	name, _ := s.scalar()
	if !s.take(':') && !s.takeText("=>") && !s.take('=') {
		s.fail("expected ':'")
	}
	return name
}

func (s *scanner) skip(depth int) {
	switch c := s.peek(); {
	case depth == 0:
		s.fail("nested too deeply")
	case c == '[':
		s.list('[', ']', func() { s.skip(depth - 1) })
	case c == '{':
		s.list('{', '}', func() { s.name(); s.skip(depth - 1) })
	default:
		s.scalar()
	}
}

// scalar reads a string, or any other plain value as it is written. null is not present.
func (s *scanner) scalar() (value []byte, present bool) {
	if quote := s.peek(); quote == '"' || quote == '\'' {
		s.at++
		return s.quoted(quote), true
	}
	start := s.at
	for s.at < len(s.text) && strings.IndexByte("{}[]:,;=#/\\ \t\f\r\n", s.text[s.at]) < 0 {
		s.at++
	}
	if value = s.text[start:s.at]; len(value) == 0 {
		s.fail("expected a string")
	}
	if bytes.EqualFold(value, []byte("null")) {
		return nil, false
	}
	return value, true
}

// quoted decodes a string where it stands, since no escape is shorter than its meaning.
func (s *scanner) quoted(quote byte) []byte {
	var value []byte
	for {
		rest := s.text[s.at:]
		n := plainLength(rest, quote)
		if n == len(rest) || rest[n] != quote && n+1 == len(rest) {
			s.fail("unterminated string")
			return nil
		}
		if len(value) == 0 {
			value = rest[:n] // most strings have no escape, and need not move
		} else {
			value = append(value, rest[:n]...)
		}
		if s.at += n + 1; rest[n] == quote {
			return value
		}
		value = s.appendEscape(value)
	}
}

// plainLength counts the bytes before the first quote or backslash. It tests eight
// at a time, which on short strings is faster than a bytes.IndexByte for each.
func plainLength(text []byte, quote byte) (n int) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		a, b := word^(ones*uint64(quote)), word^(ones*'\\') // a match is now a zero byte
		if zeros := ((a-ones)&^a | (b-ones)&^b) & highs; zeros != 0 {
			return n + bits.TrailingZeros64(zeros)/8
		}
	}
	for n < len(text) && text[n] != quote && text[n] != '\\' {
		n++
	}
	return n
}

func (s *scanner) appendEscape(value []byte) []byte {
	c := s.text[s.at]
	s.at++
	if c < 'a' { // such as a quote
		return append(value, c)
	}
	if c != 'u' {
		if i := strings.IndexByte("bfnrt", c); i >= 0 {
			c = "\b\f\n\r\t"[i]
		}
		return append(value, c)
	}
	r := s.codeUnit()
	if utf16.IsSurrogate(r) {
		r = s.pair(r)
	}
	return utf8.AppendRune(value, r)
}

// pair completes a surrogate pair. Half of one becomes '?', as in Java.
func (s *scanner) pair(first rune) rune {
	after := s.at
	if s.takeText(`\u`) {
		if r := utf16.DecodeRune(first, s.codeUnit()); r != utf8.RuneError || s.err != nil {
			return r
		}
	}
	s.at = after
	return '?'
}

func (s *scanner) codeUnit() rune {
	var unit [2]byte
	if n, _ := hex.Decode(unit[:], s.text[s.at:min(s.at+4, len(s.text))]); n < len(unit) {
		s.fail(`expected four hexadecimal digits after \u`)
		return 0
	}
	s.at += 4
	return rune(unit[0])<<8 | rune(unit[1])
}
