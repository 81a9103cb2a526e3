package syslog

import (
	"bytes"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"flumetail/internal/event"
)

var (
	zone = time.FixedZone("", 2*60*60)
	now  = time.Date(2024, 1, 10, 12, 0, 0, 0, time.UTC)
)

func parse(message string, keep Keep) (string, map[string]string) {
	var b event.Batch
	(&Parser{Keep: keep, Zone: zone}).Add(&b, []byte(message), now, false)
	headers := map[string]string{}
	for _, h := range b.Own(0) {
		headers[h.Key] = string(h.Value)
	}
	return string(b.Bodies[0]), headers
}

func TestMessages(t *testing.T) {
	const whole = ""
	for _, c := range []struct{ message, body, headers string }{
		{`<165>1 2003-10-11T22:14:15Z web.example su 7 ID [a b="c"] hi`, `su 7 ID [a b="c"] hi`,
			"Facility=20 Severity=5 priority=165 version=1 timestamp=1065910455000 host=web.example"},
		{"<34>Jan  9 02:00:00 web su: hi", "su: hi", "Facility=4 Severity=2 priority=34 timestamp=1704758400000 host=web"},
		{"<13>1 - - hi", "hi", "Facility=1 Severity=5 priority=13 version=1"},
		{"<013>2003-10-11T22:14:15Z web \xff", "\xff", "Facility=1 Severity=5 priority=013 timestamp=1065910455000 host=web"},
		{"<13>Foo  9 02:00:00 web hi", "hi", "Facility=1 Severity=5 priority=13 host=web"},
		{"<13>1 - web ", whole, "Facility=1 Severity=5 priority=13 version=1 host=web"},
		{"<13>Jan  9 02:00:00 su: hi", whole, "Facility=1 Severity=5"},
		{"<13>Jan  9 02:00:00 web hi\r", whole, "Facility=1 Severity=5"},
		{"hello", whole, "Facility=0 Severity=0 flume.syslog.status=Invalid"},
		{"<>hello", whole, "Facility=0 Severity=0 flume.syslog.status=Invalid"},
		{"<1234>hello", whole, "Facility=0 Severity=0 flume.syslog.status=Invalid"},
	} {
		want := map[string]string{}
		for header := range strings.FieldsSeq(c.headers) {
			key, value, _ := strings.Cut(header, "=")
			want[key] = value
		}
		if c.body == whole {
			c.body = c.message
		}
		if body, headers := parse(c.message, Keep{}); body != c.body || !maps.Equal(headers, want) {
			t.Errorf("%q gives %q %v, want %q %v", c.message, body, headers, c.body, want)
		}
	}
}

func TestStamps(t *testing.T) {
	for stamp, want := range map[string]string{
		"2003-10-11T22:14:15":              "2003-10-11T20:14:15Z",
		"2003-10-11T22:14:15-07:30":        "2003-10-12T05:44:15Z",
		"2003-10-11T22:14:15.003999+01:00": "2003-10-11T21:14:15.003999Z",
		"2003-10-11T22:14:15.5Z":           "2003-10-11T22:14:15.5Z",
		"2003-13-01T00:00:00Z":             "2004-01-01T00:00:00Z",
		"Dec 31 23:00:00":                  "2023-12-31T21:00:00Z",
		"Feb 9 12:00:00":                   "2024-02-09T10:00:00Z",
		"Feb 11 12:00:00":                  "2023-02-11T10:00:00Z",
	} {
		got, ok := parseStamp([]byte(stamp), now, zone)
		if !ok || got.UTC().Format(time.RFC3339Nano) != want {
			t.Errorf("%s is %v, want %s", stamp, got.UTC(), want)
		}
	}
	newYearsEve := time.Date(2023, 12, 31, 23, 0, 0, 0, time.UTC)
	if got, _ := parseStamp([]byte("Jan  1 01:00:00"), newYearsEve, zone); !got.Equal(newYearsEve) {
		t.Errorf("the next year's first hour is %v", got)
	}
}

func TestKeep(t *testing.T) {
	const message = "<13>1 2003-10-11T22:14:15Z web hi"
	if body, _ := parse(message, Keep{All: true}); body != message {
		t.Errorf("all gives %q", body)
	}
	for keep, want := range map[Keep]string{
		{Priority: true}:                 "<13>hi",
		{Version: true, Timestamp: true}: "1 2003-10-11T22:14:15Z hi",
		{Priority: true, Hostname: true}: "<13>null hi",
	} {
		if body, _ := parse("<13>1 2003-10-11T22:14:15Z - hi", keep); body != want {
			t.Errorf("%+v gives %q, want %q", keep, body, want)
		}
	}
}

func TestAddAllocatesNothing(t *testing.T) {
	var b event.Batch
	p, message := Parser{Keep: Keep{Hostname: true}, Zone: zone}, []byte("<34>Oct 11 22:14:15 web su: hi")
	if n := testing.AllocsPerRun(100, func() { b.Reset(); p.Add(&b, message, now, false) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzFields compares the parser with a regular expression for the same grammar.
func FuzzFields(f *testing.F) {
	spell := strings.NewReplacer(" ", `[\t-\r ]`, "BODY", `([^\r\x{85}\x{2028}\x{2029}]*)$`, "HOST", `(\w[\w.@-]*)`).Replace
	grammars := []*regexp.Regexp{
		regexp.MustCompile(spell(`^<\d{1,3}>(\d?) ?(?:(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,6})?(?:Z|[-+]\d\d:\d\d)?)|-) (?:HOST|-) BODY`)),
		regexp.MustCompile(spell(`^<\d{1,3}>(\d?) ?([A-Z][a-z]{2} {1,2}\d\d? \d\d:\d\d:\d\d) HOST BODY`)),
	}
	for _, seed := range []string{"<1>1 2003-10-11T22:14:15.003+01:00 a.b c", "<34>Oct  1 22:14:15 web su", "<1>12003-10-11T22:14:15 - x", "<1>- - "} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		parse(string(message), Keep{Timestamp: true})
		var want [][]byte
		for _, grammar := range grammars {
			if match := grammar.FindSubmatch(message); match != nil {
				want = match[1:]
			}
		}
		_, rest := splitPriority(message)
		got, ok := splitFields(rest)
		if ok != (want != nil) {
			t.Fatalf("%q: recognised is %v", message, ok)
		}
		for i, field := range [][]byte{got.version, got.stamp, got.host, got.body} {
			if ok && !bytes.Equal(field, want[i]) {
				t.Fatalf("%q: field %d is %q, want %q", message, i, field, want[i])
			}
		}
	})
}
