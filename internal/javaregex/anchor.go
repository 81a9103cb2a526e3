package javaregex

import "unicode/utf8"

// anchorKind is a condition on a place between characters.
type anchorKind uint8

const (
	textStart anchorKind = iota
	textEnd
	wordBoundary
	lineStart
	lineEnd
	lastLineEnd
	unixLineStart
	unixLineEnd
	unixLastLineEnd
)

func (m *matcher) holds(kind anchorKind, at int) bool {
	before, after := m.input[:at], m.input[at:]
	switch kind {
	case textStart:
		return at == 0
	case textEnd:
		return len(after) == 0
	case wordBoundary:
		_, width := utf8.DecodeRune(after)
		return m.endsInWord(before) != (width > 0 && m.endsInWord(m.input[:at+width]))
	default:
	}
	unix := kind >= unixLineStart
	previous, _ := utf8.DecodeLastRune(before)
	next, width := utf8.DecodeRune(after)
	if !unix && previous == '\r' && next == '\n' {
		return false
	}
	switch kind {
	case lineStart, unixLineStart:
		return width > 0 && (at == 0 || isTerminator(previous, unix))
	case lineEnd, unixLineEnd:
		return width == 0 || isTerminator(next, unix)
	default:
		return width == 0 || isTerminator(next, unix) && (width == len(after) || string(after) == "\r\n")
	}
}

func isTerminator(c rune, unix bool) bool {
	return c == '\n' || !unix && (c == '\r' || c == '\u0085' || c == '\u2028' || c == '\u2029')
}
