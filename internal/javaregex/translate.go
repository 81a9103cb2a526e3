package javaregex

import (
	"fmt"
	"strings"
)

// dialect is the syntax of another engine. The two share all but their anchors.
type dialect uint8

const (
	goSyntax dialect = iota
	dotNetSyntax
)

const (
	anyTerminator = `[\n\r\u0085\u2028\u2029]`
	notInCRLF     = `(?!(?<=\r)\n)`
	wordBehind    = `(?<=_|[\p{L}\p{Nd}]\p{Mn}*)`
	wordAhead     = `(?=(?s:.)` + wordBehind + `)`
)

// anchorSyntax spells each anchor in each dialect. Apart from the first two, Go's
// spelling is right only for input that isPlainLine accepts.
var anchorSyntax = [...][2]string{
	textStart:       {`\A`, `\A`},
	textEnd:         {`\z`, `\z`},
	wordBoundary:    {`\b`, `(?=` + wordBehind + `(?!` + wordAhead + `)|(?!` + wordBehind + `)` + wordAhead + `)`},
	lineStart:       {`\A`, notInCRLF + `(?<=\A|` + anyTerminator + `)(?!\z)`},
	lineEnd:         {`\z`, notInCRLF + `(?=` + anyTerminator + `|\z)`},
	lastLineEnd:     {`\z`, notInCRLF + `(?=(?:\r\n|` + anyTerminator + `)?\z)`},
	unixLineStart:   {`\A`, `(?<=\A|\n)(?!\z)`},
	unixLineEnd:     {`\z`, `(?=\n|\z)`},
	unixLastLineEnd: {`\z`, `(?=\n?\z)`},
}

// suitsGo reports whether Go's regexp has all that a pattern uses. It treats a
// loop's empty round unlike Java, which changes where a match is but not whether.
func suitsGo(root *node, want goal) bool {
	return !root.has(func(n *node) bool {
		return n.op == opAtomic || n.op == opAhead || n.op == opBehind || n.op == opBackref ||
			want == where && n.op == opRepeat && n.max > 1 && n.subs[0].shortest == 0
	})
}

// translate writes n with every flag and class spelled out. Groups are named by
// their numbers, since an engine may optimise some away.
func translate(n *node, d dialect) string {
	subs := make([]string, len(n.subs))
	for i, sub := range n.subs {
		subs[i] = translate(sub, d)
	}
	sign := "="
	if n.negated {
		sign = "!"
	}
	switch n.op {
	case opConcat:
		return strings.Join(subs, "")
	case opAlternate:
		return "(?:" + strings.Join(subs, "|") + ")"
	case opChar:
		return translateSet(n.set)
	case opRepeat:
		if n.subs[0].hasOp(opAtomic) {
			subs[0] += `(?![^\s\S])` // always holds; without it regexp2 reads (?>a+){2} as (?>a{2,})
		}
		return "(?:" + subs[0] + ")" + translateCount(n)
	case opCapture:
		return fmt.Sprintf("(?<%d>%s)", n.group, subs[0])
	case opAtomic:
		return "(?>" + subs[0] + ")"
	case opAhead:
		return "(?" + sign + subs[0] + ")"
	case opBehind:
		return "(?<" + sign + subs[0] + ")"
	case opBackref:
		return fmt.Sprintf(`\k<%d>`, n.group)
	default:
	}
	switch {
	case !n.negated:
		return anchorSyntax[n.anchor][d]
	case d == goSyntax:
		return `\B`
	}
	return "(?!" + anchorSyntax[n.anchor][d] + ")"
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
