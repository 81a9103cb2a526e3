package tailer

import (
	"slices"
	"strings"
	"testing"
)

func TestGlobs(t *testing.T) {
	files := strings.Fields("a.log b.txt .c.log x/a.log x/y/a.log x/y/b.txt z/a.log z/y/a.log .git/a.log x/.git/a.log x/.git/y/a.log {q}/日志.log")
	for glob, want := range map[string]string{
		"*.log":             "a.log .c.log",
		"[ab].???":          "a.log b.txt",
		"*/a.log":           "x/a.log z/a.log",
		"**/a.log":          "a.log x/a.log x/y/a.log z/a.log z/y/a.log",
		"x/**":              "x/a.log x/y/a.log x/y/b.txt",
		"**/y/*.{log,txt}":  "x/y/a.log x/y/b.txt z/y/a.log",
		"{x/y,z}/a.log":     "x/y/a.log z/a.log",
		"{a.log,{x,z}/a.*}": "a.log x/a.log z/a.log",
		"**/.git/*.log":     ".git/a.log x/.git/a.log",
		"**/.git/**/*.log":  ".git/a.log x/.git/a.log x/.git/y/a.log",
		`\{q\}/日?.log`:      "{q}/日志.log",
	} {
		t.Run(glob, scenario(func(r *rig) {
			for _, name := range files {
				r.write(name, name+"\n")
			}
			r.follow(glob)
			r.start()
			r.expectInAnyOrder(strings.Fields(want)...)
		}).run)
	}
}

func TestGenerationNames(t *testing.T) {
	isGeneration := func(name, of string) bool {
		for live := range liveNames(name) {
			if live == of {
				return true
			}
		}
		return false
	}
	for want, names := range map[bool]string{
		true: "a.log.1 a.log.12.gz a.log.gz a.log-20270102 a.log_2027-01-02 a.log.2027-01-02-15 a.log-2027010215.gz a.log.2027-01-02T15:04:05 " +
			"a.1.log a-1.log a-2027-01-02.log a.2027-01-02.3.log.gz a_20270102_150405.log a-01-02-2027-1.log a-2027-01-02T15-04-05.000.log",
		false: "a.log a.log. a.log1 a1.log a.log.bak a.log.1.tmp a-error.log a-b-1.log ba.log.1 a.log.1.2 a.txt.1 .gz .1",
	} {
		for name := range strings.FieldsSeq(names) {
			if isGeneration(name, "a.log") != want {
				t.Errorf("%s is a generation of a.log: want %v", name, want)
			}
		}
	}
}

func TestGenerationsOfOneAgeAreOrderedBySuffix(t *testing.T) {
	for _, want := range [][]string{
		{"a.log.10.gz", "a.log.9", "a.log.2", "a.log.2.gz", "a.log.1"},
		{"a.log-20261231.gz", "a.log-20270101", "a.log-20270102"},
		{"a-2027-01-02.2.log", "a-2027-01-02.9.log", "a-2027-01-02.10.log", "a-2027-01-03.1.log"},
	} {
		got := slices.Clone(want)
		slices.Reverse(got)
		if slices.SortFunc(got, compareSuffixes); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func FuzzGenerationName(f *testing.F) {
	for _, name := range []string{"", ".gz", "a.log.1.gz", "a-2027-01-02.3.log", "-1.-"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for live := range liveNames(name) {
			if live == "" || len(live) >= len(name) {
				t.Fatalf("%q is taken for a generation of %q", name, live)
			}
		}
	})
}
