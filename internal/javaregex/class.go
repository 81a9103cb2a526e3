package javaregex

import (
	"bytes"
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"
)

type byteSet [256]bool

// firstBytes returns at least the bytes that the characters of s start with. It has
// either all bytes beyond ASCII, or only ones that cannot be within a character.
func firstBytes(s set) *byteSet {
	var first byteSet
	for _, r := range s {
		for b := firstByte(r.lo); b <= firstByte(r.hi); b++ {
			first[b] = b < utf8.RuneSelf || utf8.RuneStart(b)
		}
	}
	if s.contains(utf8.RuneError) {
		for b := utf8.RuneSelf; b < len(first); b++ {
			first[b] = true
		}
	}
	return &first
}

func firstByte(c rune) byte {
	if utf16.IsSurrogate(c) {
		return 0xed // where UTF-8 would have it
	}
	return string(c)[0]
}

// or returns the union. Here and in a continuation, nil stands for no restriction.
func (s *byteSet) or(other *byteSet) *byteSet {
	if s == nil || other == nil {
		return nil
	}
	both := *s
	for b, in := range other {
		both[b] = both[b] || in
	}
	return &both
}

func (s *byteSet) overlaps(other *byteSet) bool {
	if s == nil || other == nil {
		return true
	}
	for b, in := range other {
		if in && s[b] {
			return true
		}
	}
	return false
}

// admits reports whether the input has one of the bytes at an offset.
func (s *byteSet) admits(input []byte, at int) bool {
	return s == nil || at < len(input) && s[input[at]]
}

// class is a set, arranged for matching bytes.
type class struct {
	set    set
	ascii  byteSet
	passes byteSet // the bytes that a run may pass over without decoding
	wide   bool    // it has characters beyond ASCII
	allBut int     // the one ASCII character that it lacks, as [^"] does, or -1
	floor  byte    // it has all ASCII from here up, as . and \S do
}

func newClass(s set) *class {
	c := &class{set: s, ascii: *firstBytes(s), wide: s.beyondASCII(), allBut: -1, floor: utf8.RuneSelf}
	clear(c.ascii[utf8.RuneSelf:])
	others := s.not()
	for b, stops := range firstBytes(others) {
		c.passes[b] = !stops
	}
	if len(others) == 1 && others[0].lo == others[0].hi && !others.beyondASCII() {
		c.allBut = int(others[0].lo)
	}
	for c.floor > 0 && c.ascii[c.floor-1] {
		c.floor--
	}
	return c
}

// width returns the length of the character at an offset if it is in c, else 0.
func (c *class) width(input []byte, at int) int {
	switch {
	case at >= len(input):
		return 0
	case c.ascii[input[at]]:
		return 1
	case !c.wide || input[at] < utf8.RuneSelf:
		return 0
	}
	if r, width := utf8.DecodeRune(input[at:]); c.set.contains(r) {
		return width
	}
	return 0
}

// take passes over at most limit characters of c.
func (c *class) take(input []byte, at, limit int) (end, count int) {
	for ; count < limit; count++ {
		if at < len(input) && c.ascii[input[at]] {
			at++
		} else if width := c.width(input, at); width > 0 {
			at += width
		} else {
			break
		}
	}
	return at, count
}

// skip passes over all characters of c.
func (c *class) skip(input []byte, at int) int {
	if c.allBut >= 0 {
		if n := bytes.IndexByte(input[at:], byte(c.allBut)); n >= 0 {
			return at + n
		}
		return len(input)
	}
	const eachByte = 0x0101010101010101
	for {
		// Eight bytes at once: one below the floor or beyond ASCII shows in a top bit.
		for c.floor <= '!' && at+8 <= len(input) {
			word := binary.LittleEndian.Uint64(input[at:])
			if (word|(word-eachByte*uint64(c.floor)))&(eachByte*0x80) != 0 {
				break
			}
			at += 8
		}
		for at < len(input) && c.passes[input[at]] {
			at++
		}
		if at == len(input) || input[at] < utf8.RuneSelf {
			return at
		}
		width := c.width(input, at)
		if width == 0 {
			return at
		}
		at += width
	}
}
