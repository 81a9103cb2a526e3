package javaregex

import (
	"fmt"
	"strings"
)

// suitsGo reports whether Go's regexp has all that a pattern uses. It treats a
// loop's empty round unlike Java, which changes where a match is but not whether.
func suitsGo(root *node, want goal) bool {
	return !root.has(func(n *node) bool {
		return n.op == opAtomic || n.op == opAhead || n.op == opBehind || n.op == opBackref ||
			want == where && n.op == opRepeat && n.max > 1 && n.subs[0].shortest == 0
	})
}

// translate writes n with every flag and class spelled out. Groups are named by
// their numbers, since an engine may optimise some away. special writes the nodes
// on which engines differ, given the text of the one below, if any.
func translate(n *node, special func(n *node, sub string) string) string {
	subs := make([]string, len(n.subs))
	for i, sub := range n.subs {
		subs[i] = translate(sub, special)
	}
	joined := strings.Join(subs, "")
	switch n.op {
	case opConcat:
		return joined
	case opAlternate:
		return "(?:" + strings.Join(subs, "|") + ")"
	case opChar:
		return translateSet(n.set)
	case opRepeat:
		return "(?:" + joined + ")" + translateCount(n)
	case opCapture:
		return fmt.Sprintf("(?<%d>%s)", n.group, joined)
	default:
		return special(n, joined)
	}
}

// goNode writes an anchor. Those at lines and words are right only for input that isPlainLine accepts.
func goNode(n *node, _ string) string {
	switch {
	case n.anchor == wordBoundary && n.negated:
		return `\B`
	case n.anchor == wordBoundary:
		return `\b`
	case n.anchor == textStart, n.anchor == lineStart, n.anchor == unixLineStart:
		return `\A`
	}
	return `\z`
}

func translateCount(n *node) string {
	count := fmt.Sprintf("{%d,%d}", n.min, n.max)
	if n.max == unbounded {
		count = fmt.Sprintf("{%d,}", n.min)
	}
	if n.lazy {
		return count + "?"
	}
	return count
}

func translateSet(s set) string {
	if len(s) == 0 {
		return `[^\s\S]`
	}
	text := []byte{'['}
	for _, r := range s {
		text = fmt.Appendf(text, `\x{%x}-\x{%x}`, r.lo, r.hi)
	}
	return string(append(text, ']'))
}
