package javaregex

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

// outcome is all that can be seen of a pattern on one input.
type outcome struct {
	Found, Whole bool
	Groups       []string
	Replaced     string
}

const (
	absent   = "<absent>"
	unstable = "<unstable>"
)

// withPrograms compiles a pattern, untrimmed, to programs of the caller's making.
func withPrograms(pattern string, build func(*node, *syntax, goal) *program) *Regexp {
	re := MustCompile(pattern)
	s := re.syntax
	re.first, re.anywhere = build(s.root, s, where), build(s.root, s, whether)
	re.whole = build(concat(anchor(textStart), s.root, anchor(textEnd)), s, whether)
	return re
}

// spent returns a program that has no budget, so that it hands over or persists at once.
func spent(root *node, s *syntax, want goal) *program {
	p := newProgram(root, s, want)
	run := p.run
	p.required, p.prelude, p.opening, p.leadingRun = nil, nil, opening{}, nil
	p.run = func(m *matcher, at int) bool { return m.spend(m.budget+1) && run(m, at) }
	return p
}

// everyGroup is a replacement that shows all that may be read.
func everyGroup(re *Regexp) string {
	replacement := "<"
	for group := range re.Groups() + 1 {
		if re.CheckGroup(group) == nil {
			replacement += fmt.Sprintf("$%d,", group)
		}
	}
	return replacement + ">"
}

func observe(re *Regexp, input, replacement string) (outcome, error) {
	replacer, err := re.Replacer(replacement)
	if err != nil {
		return outcome{}, err
	}
	found, findErr := re.Find([]byte(input))
	whole, wholeErr := re.Matches([]byte(input))
	spans, spansErr := re.AppendSubmatchIndex(nil, []byte(input))
	text, replaced, replaceErr := replacer.Append(nil, []byte(input))
	o := outcome{Found: found, Whole: whole, Replaced: input}
	if replaced {
		o.Replaced = string(text)
	}
	for span := range slices.Chunk(spans, 2) {
		switch {
		case re.CheckGroup(len(o.Groups)) != nil:
			o.Groups = append(o.Groups, unstable)
		case span[0] < 0:
			o.Groups = append(o.Groups, absent)
		default:
			o.Groups = append(o.Groups, input[span[0]:span[1]])
		}
	}
	return o, errors.Join(findErr, wholeErr, spansErr, replaceErr)
}

// enginesAgree requires regexp2's outcome from the backtracker, with its loops on
// the stack and on the heap, and from what follows its budget.
func enginesAgree(t *testing.T, pattern string, inputs ...string) {
	t.Helper()
	re, err := Compile(pattern)
	if err != nil {
		return
	}
	ctx, giveUp := context.WithTimeout(t.Context(), 3*time.Second) // some patterns take for ever
	defer giveUp()
	defer func(usual int) { maxDepth = usual }(maxDepth)
	independent := withPrograms(pattern, func(root *node, s *syntax, _ goal) *program { return oracle(root, s, giveUp) })
	engines := []struct {
		name  string
		re    *Regexp
		depth int
	}{{"usual", re, maxDepth}, {"on the heap", re, 0}, {"partly on the heap", re, 2}, {"spent", withPrograms(pattern, spent), maxDepth}}
	for _, input := range inputs {
		want, _ := observe(independent.Until(ctx), input, everyGroup(re))
		for _, engine := range engines {
			maxDepth = engine.depth
			got, err := observe(engine.re.Until(ctx), input, everyGroup(re))
			if ctx.Err() != nil {
				return
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%#q on %q, %s: error %v\n got %#v\nwant %#v", pattern, input, engine.name, err, got, want)
				return
			}
		}
	}
}

func TestReplacements(t *testing.T) {
	for _, c := range replacements {
		re, err := Compile(c.pattern)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, err := observe(re, c.input, c.replacement); err != nil || got.Replaced != c.want {
			t.Errorf("%#q with %#q on %q = %q, %v; want %q", c.pattern, c.replacement, c.input, got.Replaced, err, c.want)
		}
		enginesAgree(t, c.pattern, c.input)
	}
}

func TestRefusals(t *testing.T) {
	refused := func(pattern, replacement, reason string) {
		re, err := Compile(pattern)
		if err == nil {
			_, err = re.Replacer(replacement)
		}
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%#.40q with %#q: got %.200v, want an error with %q", pattern, replacement, err, reason)
		}
	}
	for _, c := range refusals {
		refused(c.pattern, c.replacement, c.reason)
	}
	nested := strings.Repeat("(", maxNesting) + strings.Repeat(")", maxNesting)
	long := strings.Repeat("a", maxPatternBytes)
	if !MustCompile(nested).MatchesString("") || !MustCompile(long).MatchesString(long) {
		t.Error("a pattern at a limit does not match")
	}
	refused("("+nested+")", "", "nested")
	refused(long+"a", "", "longer than")
	refused("\xff", "", "UTF-8")
}

func TestEnginesAgreeOnGeneratedPatterns(t *testing.T) {
	g := newGenerator(1)
	for range *generated / 10 {
		enginesAgree(t, g.pattern(2), g.input(), g.input(), g.input()+"\xe4\xb8"+g.input()+"\x80")
		enginesAgree(t, g.pattern(0), g.join(3, 6, g.input)) // long runs, for patterns too flat to be costly
	}
}

func TestFileNamesMatchWhole(t *testing.T) {
	re := MustCompile(`app|app\.log(\.\d+)?`)
	for name, want := range map[string]bool{"app": true, "app.log": true, "app.log.12": true, "app.log.gz": false, "xapp": false, "app\n": false} {
		if got := re.MatchesString(name); got != want {
			t.Errorf("MatchesString(%q) = %v", name, got)
		}
	}
}

func TestInvalidBytesPassThrough(t *testing.T) {
	got, err := observe(MustCompile(`k=(.)(\d+)`), "\xff\xc3 k=\xfe12 \xe4\xb8", "$1*")
	if want := "\xff\xc3 \xfe* \xe4\xb8"; err != nil || got.Replaced != want {
		t.Errorf("got %q, %v; want %q", got.Replaced, err, want)
	}
}

func TestCostlyPatternsStillGetAnAnswer(t *testing.T) {
	as := strings.Repeat("a", 20_000)
	for _, c := range []struct{ pattern, input, want string }{
		{`(a+)+b`, as + "-ab", as + "-x"},
		{`(a|aa)+$`, as + "-", as + "-"},
		{`a|(.*)(.*)(.*)(.*)!`, "a-" + strings.ToUpper(as) + "a", "x-" + strings.ToUpper(as) + "x"},
		{`(a+)+(?=b)`, as[:500] + "-ab", as[:500] + "-xb"},
		{`(\w*,?)*!`, as[:200] + "-a!", as[:200] + "-x"},
		{`(?:a|bc)+`, as, "x"},
		{`(a|b)*(?=c)`, as + "c", "xxc"},
		{`(?<=")(?:[^"\\]|\\.)*(?=")`, `"` + strings.Repeat(`\"`, 200_000) + `"`, `"xx"`},
		{`(?=.*b)(?=.*a)`, strings.Repeat(as, 50), strings.Repeat(as, 50)},
		{`^(?!b)(.*)a(.*)a(.*)a(.*)\d`, as, as},
		{`^(?!b)(.*?)a(.*?)a(.*?)a(.*?)\d`, as, as},
	} {
		got, err := observe(MustCompile(c.pattern), c.input, "x")
		if err != nil || got.Replaced != c.want {
			t.Errorf("%#q: got %.20q, %v", c.pattern, got.Replaced, err)
		}
	}
}

func TestOnlyACostlySearchIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	replacer, err := MustCompile(`secret|(a|aa){1,99}(?=b)`).Until(ctx).Replacer("x")
	testkit.Must(t, err)
	got, replaced, err := replacer.Append([]byte("kept"), []byte("secret "+strings.Repeat("a", 100)))
	if string(got) != "kept" || replaced || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v, %v", got, replaced, err)
	}
	if got, _, err := replacer.Append(nil, []byte("secret aaa")); string(got) != "x aaa" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestConcurrentUse(t *testing.T) {
	re := MustCompile(`(\d+)-(?:a|aa)+!`)
	var all sync.WaitGroup
	for n := range 8 {
		all.Go(func() {
			rest := " 0-" + strings.Repeat("a", 5*n) // the longer ones reach the fallback
			for range 20 {
				if got, err := observe(re, fmt.Sprint(n, "-a!", rest), "$1"); err != nil || got.Replaced != fmt.Sprint(n, rest) {
					t.Errorf("got %q, %v", got.Replaced, err)
				}
			}
		})
	}
	all.Wait()
}

func FuzzTranslation(f *testing.F) {
	for _, c := range replacements {
		f.Add(c.pattern, c.input, c.replacement)
	}
	f.Fuzz(func(t *testing.T, pattern, input, replacement string) {
		re, err := Compile(pattern)
		if err != nil || len(pattern) > 100 {
			return
		}
		enginesAgree(t, pattern, input)
		if got, err := observe(re, input, replacement); err == nil && !got.Found && got.Replaced != input {
			t.Errorf("%#q changed %q without a match", pattern, input)
		}
	})
}
