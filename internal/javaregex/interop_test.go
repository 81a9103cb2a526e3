//go:build interop

package javaregex

import (
	"encoding/base64"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

type question struct{ pattern, input, replacement string }

// askJava returns nil for what Java refuses.
func askJava(t *testing.T, questions []question) []*outcome {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	decode := func(field string) string {
		if field == "-" {
			return absent
		}
		text, err := base64.StdEncoding.DecodeString(field)
		testkit.Must(t, err)
		return string(text)
	}
	var stdin strings.Builder
	for _, q := range questions {
		fmt.Fprintln(&stdin, encode(q.pattern), encode(q.input), encode(q.replacement))
	}
	var answers []*outcome
	for line := range strings.Lines(flume.V1_11.Java(t, "testdata/Oracle.java", stdin.String())) {
		var o *outcome
		if fields := strings.Split(strings.TrimRight(line, "\r\n"), " "); len(fields) > 1 {
			o = &outcome{Found: len(fields) > 2, Whole: fields[0] == "true", Replaced: decode(fields[1])}
			for _, group := range fields[2:] {
				o.Groups = append(o.Groups, decode(group))
			}
		}
		answers = append(answers, o)
	}
	if len(answers) != len(questions) {
		t.Fatalf("Java gave %d answers to %d questions", len(answers), len(questions))
	}
	return answers
}

func agreeWithJava(t *testing.T, questions []question) {
	for i, want := range askJava(t, questions) {
		q := questions[i]
		got, err := observe(MustCompile(q.pattern), q.input, q.replacement)
		if want == nil {
			t.Errorf("%#q: only Java refuses it", q.pattern)
			continue
		}
		for group := range min(len(got.Groups), len(want.Groups)) {
			if got.Groups[group] == unstable {
				want.Groups[group] = unstable
			}
		}
		if err != nil || !reflect.DeepEqual(got, *want) {
			t.Errorf("%#q on %q: error %v\nours %#v\nJava %#v", q.pattern, q.input, err, got, *want)
		}
	}
}

func TestInteropTable(t *testing.T) {
	var questions []question
	for _, c := range replacements {
		questions = append(questions, question{c.pattern, c.input, c.replacement})
	}
	agreeWithJava(t, questions)
}

func TestInteropRefusals(t *testing.T) {
	var questions []question
	for _, c := range refusals {
		questions = append(questions, question{c.pattern, "a", c.replacement})
	}
	for i, answer := range askJava(t, questions) {
		if c := refusals[i]; c.javaToo != (answer == nil) {
			t.Errorf("%#q with %#q: Java refuses it: %v", c.pattern, c.replacement, answer == nil)
		}
	}
}

func TestInteropGeneratedPatterns(t *testing.T) {
	const inputs = 4
	g := newGenerator(2)
	var questions []question
	for range *generated {
		for _, pattern := range []string{g.pattern(2), g.noise()} {
			re, err := Compile(pattern)
			for i := 0; err == nil && i < inputs; i++ {
				questions = append(questions, question{pattern, g.input(), everyGroup(re)})
			}
		}
	}
	t.Logf("%d of %d patterns compile", len(questions)/inputs, *generated*2)
	agreeWithJava(t, questions)
}
