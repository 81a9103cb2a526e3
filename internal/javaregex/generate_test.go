package javaregex

import (
	"flag"
	"math/rand/v2"
	"strings"
)

var generated = flag.Int("patterns", 4000, "how many patterns to generate")

// generator makes patterns and inputs over an alphabet small enough that they often match.
type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func (g generator) pick(choices string) string {
	words := strings.Split(choices, " ")
	return words[g.IntN(len(words))]
}

func (g generator) join(least, most int, piece func() string) string {
	var text strings.Builder
	for range least + g.IntN(most-least+1) {
		text.WriteString(piece())
	}
	return text.String()
}

func (g generator) input() string {
	return g.join(0, 12, func() string {
		if g.IntN(12) == 0 {
			return " "
		}
		return g.pick("a a a a b b b c ab A B 1 2 - _ & ] é É 中 丮 \u0301 \n \r \r\n \u0085 abc")
	})
}

func (g generator) pattern(depth int) string {
	text := g.join(1, 3, func() string { return g.item(depth) })
	if g.IntN(4) == 0 {
		return text + "|" + g.join(0, 1, func() string { return g.pattern(depth) })
	}
	return text
}

func (g generator) item(depth int) string {
	var atom string
	switch n := g.IntN(20); {
	case n < 6 && depth > 0:
		atom = g.pick(`( ( ( ( (?: (?: (?> (?= (?! (?<= (?<! (?i:`) + g.pattern(depth-1) + ")"
	case n == 6:
		return g.pick(`^ $ \b \B \A \z \Z (?i) (?m) (?s) (?d) (?iu) (?U) (?x) (?-i) (?m)^ (?m)$`)
	case n == 9 && depth > 0:
		return g.pick("( (?:") + "(?!" + g.pattern(0) + ")" + g.pick(`. \w [^b]`) + ")*"
	case n == 10 && depth > 0:
		return "(?:" + g.pick(`a [^a] \w \d|é`) + "|" + g.pattern(depth-1) + ")*"
	case n == 7 || n == 8:
		atom = g.class()
	default:
		atom = g.pick(`a a a b b c ab A 1 - é 中 . . \d \w \W \s \S \n \r \R \1 \2 \p{L} \p{Lower} \Qa-\E`)
	}
	if g.IntN(5) < 2 {
		atom += g.pick(`* * + + ? ? {2} {1} {0} {0,1} {0,2} {1,3} {2,}`) + g.pick(`   ? +`)
	}
	return atom
}

func (g generator) class() string {
	return g.pick("[ [ [^") + g.join(1, 4, func() string {
		if g.IntN(8) == 0 {
			return g.class()
		}
		return g.pick(`a b c a-c A-b 0-9 é à-ÿ \w \S \d \n - ^ ] & && \P{Lu}`)
	}) + "]"
}

// noise is mostly not a pattern, so it tries the parser where pattern does not.
func (g generator) noise() string {
	return g.pick("  (?x)") + g.join(1, 7, func() string {
		if g.IntN(10) == 0 {
			return " "
		}
		return g.pick(`a a b 1 2 0 , - - ^ $ & && [ [ ] ] ( ) (? : < = ! > { } {1 * + ? | . \ \ \Q \E \x \0 \c \p L i # ` + "\n")
	})
}
