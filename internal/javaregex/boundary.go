package javaregex

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// endsInWord follows Java from 19 on, where \b, like \w, knows only ASCII. A mark
// still counts if it is on a letter or digit of any script.
func (m *matcher) endsInWord(text []byte) bool {
	c, width := utf8.DecodeLastRune(text)
	if c < utf8.RuneSelf || !unicode.Is(unicode.Mn, c) {
		return isLetter(c) || isDigit(c) || c == '_'
	}
	for ; unicode.Is(unicode.Mn, c); m.budget-- {
		text = text[:len(text)-width]
		c, width = utf8.DecodeLastRune(text)
	}
	return unicode.IsLetter(c) || unicode.IsDigit(c)
}

// boundaryOf matches where word is on one side only or, if negated, elsewhere.
func boundaryOf(word *node, negated bool) *node {
	sides := func(before, after bool) *node {
		behind, ahead := wrap(opBehind, word), wrap(opAhead, word)
		behind.negated, ahead.negated = !before, !after
		return concat(behind, ahead)
	}
	return wrap(opAhead, alternate(sides(true, negated), sides(false, !negated)))
}

// boundsOtherScript reports whether n has \b beside a letter that is not ASCII. Such a
// pattern was written for Java up to 18, and as a mask it would now let its word through.
func boundsOtherScript(n *node) bool {
	isBoundary := func(n *node) bool { return n.op == opAnchor && n.anchor == wordBoundary && !n.negated }
	nodes := n.flat()
	for i := 1; i < len(nodes); i++ {
		if isBoundary(nodes[i-1]) && nodes[i].hasOtherScriptAt(leftEdge) || isBoundary(nodes[i]) && nodes[i-1].hasOtherScriptAt(rightEdge) {
			return true
		}
	}
	return false
}

func leftEdge(nodes []*node) *node  { return nodes[0] }
func rightEdge(nodes []*node) *node { return nodes[len(nodes)-1] }

func (n *node) hasOtherScriptAt(edge func([]*node) *node) bool {
	switch {
	case n.longest == 0:
		return false
	case n.op == opChar:
		return len(n.set) > 0 && n.set[0].lo > unicode.MaxASCII && len(n.set.and(tables(unicode.Letter))) > 0
	case n.op == opConcat:
		return edge(n.subs).hasOtherScriptAt(edge)
	}
	return slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.hasOtherScriptAt(edge) })
}
