package javaregex

import (
	"fmt"
	"slices"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	anyTerminator = `[\n\r\u0085\u2028\u2029]`
	notInCRLF     = `(?!(?<=\r)\n)`
	wordBehind    = `(?<=[0-9A-Z_a-z]|[\p{L}\p{Nd}]\p{Mn}+)`
	wordAhead     = `(?=(?s:.)` + wordBehind + `)`
)

var dotNetAnchors = [...]string{
	textStart:       `\A`,
	textEnd:         `\z`,
	wordBoundary:    `(?=` + wordBehind + `(?!` + wordAhead + `)|(?!` + wordBehind + `)` + wordAhead + `)`,
	lineStart:       notInCRLF + `(?<=\A|` + anyTerminator + `)(?!\z)`,
	lineEnd:         notInCRLF + `(?=` + anyTerminator + `|\z)`,
	lastLineEnd:     notInCRLF + `(?=(?:\r\n|` + anyTerminator + `)?\z)`,
	unixLineStart:   `(?<=\A|\n)(?!\z)`,
	unixLineEnd:     `(?=\n|\z)`,
	unixLastLineEnd: `(?=\n?\z)`,
}

func dotNetNode(n *node, sub string) string {
	sign := "="
	if n.negated {
		sign = "!"
	}
	switch n.op {
	case opAtomic:
		return "(?>" + sub + `)(?![^\s\S])` // always holds; without it regexp2 reads (?>a+){2} as (?>a{2,})
	case opAhead:
		return "(?" + sign + sub + ")"
	case opBehind:
		return "(?<" + sign + sub + ")"
	case opBackref:
		return fmt.Sprintf(`\k<%d>`, n.group)
	default:
		return "(?" + sign + dotNetAnchors[n.anchor] + ")"
	}
}

// oracle returns a program that leaves all to regexp2, an independent engine that has
// every construct. A search that it cannot finish calls giveUp.
func oracle(root *node, s *syntax, giveUp func()) *program {
	re := regexp2.MustCompile(`\G(?:` + translate(root, dotNetNode) + ")")
	re.MatchTimeout = time.Second
	return &program{groups: s.groups + 1, run: func(m *matcher, at int) bool {
		if m.ctx.Err() != nil {
			return false
		}
		var runes []rune
		var offsets []int
		for offset, c := range string(m.input) {
			runes, offsets = append(runes, c), append(offsets, offset)
		}
		offsets = append(offsets, len(m.input))
		match, err := re.FindRunesMatchStartingAt(runes, slices.Index(offsets, at))
		if err != nil {
			giveUp()
		}
		if match == nil {
			return false
		}
		for _, number := range re.GetGroupNumbers() {
			if g := match.GroupByNumber(number); len(g.Captures) > 0 {
				m.spans[2*number], m.spans[2*number+1] = offsets[g.RuneIndex], offsets[g.RuneIndex+g.RuneLength]
			}
		}
		m.end = m.spans[1]
		return true
	}}
}
