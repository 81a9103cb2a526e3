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

func (o *opening) addChar(n *node, at offsets) offsets {
	if c, ok := n.literal(); ok {
		for _, b := range utf8.AppendRune(nil, c) {
			o.allowed[b] |= at
			at <<= 1
		}
		return at
	}
	for b, allowed := range firstBytes(n.set) {
		if allowed {
			o.allowed[b] |= at
		}
	}
	if n.set.beyondASCII() {
		o.limit(at << 1) // the character's width is not known
	}
	return at << 1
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
