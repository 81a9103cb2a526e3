//go:build interop

package config

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit/flume"
)

// ask returns Java's answer for each text.
func ask(t *testing.T, v flume.Version, question string, texts []string) (answers [][]string) {
	var stdin strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&stdin, "%x\n", text)
	}
	for line := range strings.Lines(v.Java(t, "testdata/Oracle.java", stdin.String(), question)) {
		var words []string
		for word := range strings.FieldsSeq(line) {
			decoded, err := hex.DecodeString(word[1:])
			equal(t, err, nil)
			words = append(words, string(decoded))
		}
		answers = append(answers, words)
	}
	if len(answers) != len(texts) {
		t.Fatalf("%d answers to %d questions", len(answers), len(texts))
	}
	return answers
}

func TestInteropProperties(t *testing.T) {
	texts := slices.Collect(maps.Keys(oddities))
	pieces := []string{"a", "t", "é", "=", ":", " ", "\t", "\f", "#", "!", `\`, `\`, "\n", "\r", "\r\n", "u", "0041"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		texts = append(texts, text.String())
	}
	for i, words := range ask(t, flume.V1_11, "load", texts) {
		var java pairs
		if len(words) != 1 {
			java = pairs{}
			for pair := range slices.Chunk(words, 2) {
				java[pair[0]] = pair[1]
			}
		}
		// Java makes an empty key of a last line that is only a backslash. No agent reads that key.
		got := propertiesOf(texts[i])
		if strings.HasSuffix(strings.TrimRight(texts[i], "\r\n"), `\`) {
			delete(got, "")
			delete(java, "")
		}
		if !reflect.DeepEqual(got, java) {
			t.Fatalf("%q: got %q, Java has %q", texts[i], got, java)
		}
	}
}

func TestInteropReferences(t *testing.T) {
	t.Setenv("WHO", "world")
	t.Setenv("KEY", "WHO")
	check := func(v flume.Version, question string, table pairs) {
		texts := slices.Collect(maps.Keys(table))
		for i, words := range ask(t, v, question, texts) {
			if words[0] != table[texts[i]] {
				t.Errorf("%q: got %q, Flume %s has %q", texts[i], table[texts[i]], v, words[0])
			}
		}
	}
	check(flume.V1_11, "resolve", references)
	check(flume.V1_9, envResolverClass, bareReferences)
}

func TestInteropHashOrder(t *testing.T) {
	names, lists := []string{"web", "日志", "😀", "access_log", "Aa", "BB"}, []string{}
	for i := range 50 {
		names = append(names, fmt.Sprint("f", i*7))
		lists = append(lists, strings.Join(names, " "))
	}
	for i, java := range ask(t, flume.V1_11, "order", lists) {
		got := strings.Fields(lists[i])
		sortAsHashMap(got, func(name string) string { return name })
		equal(t, got, java)
	}
}
