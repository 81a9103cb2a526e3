package javaregex

import (
	"bytes"
	"math/bits"
	"unicode/utf8"
)

// longestLiteral returns the longest text that every match of n contains.
func longestLiteral(n *node) []byte {
	var longest, text []byte
	for _, part := range n.flat() {
		if c, ok := part.literal(); ok {
			text = utf8.AppendRune(text, c)
		} else {
			text = nil
		}
		if len(text) > len(longest) {
			longest = text
		}
	}
	return longest
}

// offsets is a set of byte offsets from the start of a match, a bit for each.
type offsets uint32

const (
	maxOpening = 24
	maxRounds  = 500 // of all loops, whose work would multiply when they nest
)

// opening says which bytes a match can have at each of its first offsets, so
// that one pass over the input rules out nearly every start.
type opening struct {
	allowed [256]offsets
	width   int
	rounds  int
	literal []byte // set if every match starts with this text
}

func newOpening(root *node) opening {
	o := opening{width: maxOpening}
	o.limit(o.add(root, 1))
	for _, part := range root.flat() {
		if c, ok := part.literal(); ok {
			o.literal = utf8.AppendRune(o.literal, c)
		} else if part.longest > 0 {
			break
		}
	}
	return o
}

// limit ends the opening before the first of the offsets.
func (o *opening) limit(at offsets) { o.width = min(o.width, bits.TrailingZeros32(uint32(at))) }

// add allows n to start at the given offsets, and returns those where it can end.
func (o *opening) add(n *node, at offsets) offsets {
	if at &= 1<<o.width - 1; at == 0 {
		return 0
	}
	switch n.op {
	case opChar:
		return o.addChar(n, at)
	case opConcat, opCapture, opAtomic:
		for _, sub := range n.subs {
			at = o.add(sub, at)
		}
	case opAlternate:
		var ends offsets
		for _, sub := range n.subs {
			ends |= o.add(sub, at)
		}
		return ends
	case opRepeat:
		return o.addRepeat(n, at)
	case opBackref:
		o.limit(at)
	default:
	}
	return at
}

func (o *opening) addRepeat(n *node, at offsets) offsets {
	var ends offsets
	for count := 0; at != 0; count++ {
		if count >= n.min {
			ends |= at
		}
		if count == n.max {
			break
		}
		if o.rounds++; o.rounds > maxRounds {
			o.limit(at)
			break
		}
		at = o.add(n.subs[0], at)
	}
	return ends
}

func (o *opening) addChar(n *node, at offsets) (ends offsets) {
	const few = 4 // characters whose later bytes are worth telling apart
	for b, allowed := range firstBytes(n.set) {
		if allowed {
			o.allowed[b] |= at
		}
	}
	if n.set.contains(utf8.RuneError) {
		o.limit(at << 1) // it may be any invalid byte
		return at << 1
	}
	for _, r := range n.set {
		shortest, longest := len(string(r.lo)), len(string(r.hi))
		for width := shortest; width <= longest; width++ {
			ends |= at << width
		}
		if r.hi-r.lo < few {
			for c := r.lo; c <= r.hi; c++ {
				for i, b := range []byte(string(c))[1:] {
					o.allowed[b] |= at << (i + 1)
				}
			}
			continue
		}
		for i := 1; i < longest; i++ {
			for b := 0x80; b < 0xc0; b++ {
				o.allowed[b] |= at << i
			}
		}
	}
	return ends
}

// admitsAny reports whether a match may be empty, or start with one of the bytes.
func (o *opening) admitsAny(first *byteSet) bool {
	for b, in := range first {
		if in && o.allowed[b]&1 != 0 {
			return true
		}
	}
	return o.width == 0
}

// find returns the first place from which a match is possible, or -1.
func (o *opening) find(input []byte, from int) int {
	if o.width == 0 {
		return from
	}
	if len(o.literal) > 1 {
		if at := bytes.Index(input[from:], o.literal); at >= 0 {
			return from + at
		}
		return -1
	}
	var alive offsets // of the starts that fit so far
	last := offsets(1) << (o.width - 1)
	for i, b := range input[from:] {
		if alive = (alive<<1 + 1) & o.allowed[b]; alive&last != 0 {
			return from + i + 1 - o.width
		}
	}
	return -1
}

// prelude is a lookbehind that a pattern starts with, such as (?<=password=).
type prelude struct {
	opening
	shortest int // characters
	reach    int // bytes
}

func newPrelude(n *node) *prelude {
	p := &prelude{opening: newOpening(n), shortest: n.shortest, reach: n.longest}
	if n.has(func(n *node) bool { return n.set.beyondASCII() }) {
		p.reach *= utf8.UTFMax
	}
	return p
}

// find returns the first place at which the lookbehind may hold, or -1.
func (p *prelude) find(input []byte, from int) int {
	at := p.opening.find(input, max(0, from-p.reach))
	if at < 0 {
		return -1
	}
	for range p.shortest {
		_, width := utf8.DecodeRune(input[at:])
		at += width
	}
	return max(from, at)
}
