package javaregex

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// timeout bounds the searches of one input once the budget is spent.
const timeout = time.Second

// fallback runs the searches that the backtracker gave up. Its engines are
// compiled on first use, which for most patterns is never.
type fallback struct {
	// atStart and resumed return nil if Go cannot run the pattern. resumed first
	// matches one character, so that anchors see what precedes the search.
	atStart, resumed func() *regexp.Regexp
	general          func() (*regexp2.Regexp, error)
	lines, words     bool // the pattern has anchors at lines or words
}

// slowSearch is what a fallback keeps between the searches of one input.
type slowSearch struct {
	deadline time.Time
	linear   bool
	runes    []rune
	offsets  []int // of each rune, and of the end
}

func newFallback(root *node, inGo bool) fallback {
	linear := func(prefix string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp {
			if !inGo {
				return nil
			}
			re, _ := regexp.Compile(prefix + "(?<0>" + translate(root, goSyntax) + ")") // fails on large counts
			return re
		})
	}
	return fallback{
		atStart: linear(""),
		resumed: linear("(?s:.)"),
		general: sync.OnceValues(func() (*regexp2.Regexp, error) {
			re, err := regexp2.Compile(translate(root, dotNetSyntax))
			if err == nil {
				re.MatchTimeout = timeout
			}
			return re, err
		}),
		lines: root.has(func(n *node) bool { return n.op == opAnchor && n.anchor >= lineStart }),
		words: root.has(func(n *node) bool { return n.op == opAnchor && n.anchor == wordBoundary }),
	}
}

func (f *fallback) search(m *matcher, from int) (bool, error) {
	if m.slow == nil {
		m.slow = &slowSearch{deadline: time.Now().Add(timeout), linear: f.atStart() != nil && f.isPlainLine(m.input)}
	} else if time.Now().After(m.slow.deadline.Add(time.Duration(len(m.input)) * time.Microsecond)) {
		return false, ErrTimeout
	}
	m.clearSpans()
	if m.slow.linear && (from == 0 || f.resumed() != nil) {
		return f.searchLinear(m, from), nil
	}
	return f.searchGeneral(m, from)
}

// isPlainLine reports whether Go's anchors agree with Java's throughout input.
func (f *fallback) isPlainLine(input []byte) bool {
	return len(input) > 0 && !bytes.ContainsFunc(input, func(c rune) bool {
		return f.lines && isTerminator(c, false) || f.words && c >= utf8.RuneSelf
	})
}

func (f *fallback) searchLinear(m *matcher, from int) bool {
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

func (f *fallback) searchGeneral(m *matcher, from int) (bool, error) {
	re, err := f.general()
	if err != nil {
		return false, err
	}
	s := m.slow
	if s.offsets == nil {
		for at, c := range string(m.input) {
			s.runes, s.offsets = append(s.runes, c), append(s.offsets, at)
		}
		s.offsets = append(s.offsets, len(m.input))
	}
	start, _ := slices.BinarySearch(s.offsets, from)
	match, err := re.FindRunesMatchStartingAt(s.runes, start)
	if err != nil {
		return false, ErrTimeout // regexp2's own error quotes the input
	}
	if match == nil {
		return false, nil
	}
	for _, number := range re.GetGroupNumbers() {
		if g := match.GroupByNumber(number); len(g.Captures) > 0 {
			m.spans[2*number], m.spans[2*number+1] = s.offsets[g.RuneIndex], s.offsets[g.RuneIndex+g.RuneLength]
		}
	}
	return true, nil
}
