package javaregex

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf8"
)

// fallback runs on Go's regexp the searches that the backtracker hands over. It
// is compiled on first use, which for most patterns is never.
type fallback struct {
	// atStart and resumed return nil if Go cannot run the pattern. resumed first
	// matches one character, so that anchors see what precedes the search.
	atStart, resumed func() *regexp.Regexp
	lines, words     bool // the pattern has anchors at lines or words
}

func newFallback(root *node, want goal) fallback {
	compile := func(prefix string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp {
			if !suitsGo(root, want) {
				return nil
			}
			re, _ := regexp.Compile(prefix + "(?<0>" + translate(root, goNode) + ")") // fails on large counts
			return re
		})
	}
	return fallback{
		atStart: compile(""),
		resumed: compile("(?s:.)"),
		lines:   root.has(func(n *node) bool { return n.op == opAnchor && n.anchor >= lineStart }),
		words:   root.has(func(n *node) bool { return n.op == opAnchor && n.anchor == wordBoundary }),
	}
}

// suits reports whether Go's regexp gives Java's results on input.
func (f *fallback) suits(input []byte) bool {
	return f.atStart() != nil && f.resumed() != nil && f.isPlainLine(input)
}

// isPlainLine reports whether Go's anchors agree with Java's throughout input.
func (f *fallback) isPlainLine(input []byte) bool {
	return len(input) > 0 && !bytes.ContainsFunc(input, func(c rune) bool {
		return f.lines && isTerminator(c, false) || f.words && c >= utf8.RuneSelf
	})
}

func (f *fallback) search(m *matcher, from int) bool {
	m.clearSpans()
	re := f.atStart()
	if from > 0 {
		_, width := utf8.DecodeLastRune(m.input[:from])
		re, from = f.resumed(), from-width
	}
	spans := re.FindSubmatchIndex(m.input[from:])
	for i := 2; i < len(spans); i += 2 {
		if group, _ := strconv.Atoi(re.SubexpNames()[i/2]); spans[i] >= 0 {
			m.spans[2*group], m.spans[2*group+1] = from+spans[i], from+spans[i+1]
		}
	}
	return spans != nil
}
