//go:build interop

package javatime

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

type question struct{ pattern, value, ours string }

func agreeWithJava(t *testing.T, mode string, questions []question) {
	var stdin strings.Builder
	for _, q := range questions {
		fmt.Fprintf(&stdin, "%s\t%s\n", q.pattern, q.value)
	}
	answers := strings.Split(flume.V1_11.Java(t, "testdata/Oracle.java", stdin.String(), mode, zoneName), "\n")
	for i, q := range questions {
		if q.ours != answers[i] {
			t.Errorf("%q with %q: ours %q, Java %q", q.value, q.pattern, q.ours, answers[i])
		}
	}
}

// TestInteropParse tries each date of the table, other dates in its pattern, and those with one byte wrong.
func TestInteropParse(t *testing.T) {
	random, location := rand.New(rand.NewPCG(1, 2)), zone(t)
	var questions []question
	for _, c := range dates {
		p, err := Compile(c.pattern, location)
		testkit.Must(t, err)
		texts := []string{c.text}
		for range 100 {
			text, err := Format(c.pattern, time.UnixMilli(random.Int64N(2e12)).In(location))
			if err != nil {
				text = c.text
			}
			typo := []rune(text)
			typo[random.IntN(len(typo))] = rune("0123456789 :"[random.IntN(12)])
			texts = append(texts, text, string(typo))
		}
		for _, text := range texts {
			ours := "error"
			if millis, err := p.Parse([]byte(text)); err == nil {
				if year := time.UnixMilli(millis).Year(); year < 1900 || year > 9999 {
					continue // zone data differs that far out
				}
				ours = strconv.FormatInt(millis, 10)
			}
			questions = append(questions, question{c.pattern, text, ours})
		}
	}
	t.Logf("%d dates", len(questions))
	agreeWithJava(t, "parse", questions)
}

func TestInteropFormat(t *testing.T) {
	var questions []question
	for _, c := range formats {
		questions = append(questions, question{c.pattern, strconv.FormatInt(formatted.UnixMilli(), 10), c.want})
	}
	agreeWithJava(t, "format", questions)
}
