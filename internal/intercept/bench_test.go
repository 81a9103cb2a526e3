package intercept

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/event"
)

// accessLog returns varied lines of about 200 bytes.
func accessLog(count int) [][]byte {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	lines := make([][]byte, count)
	for i := range lines {
		lines[i] = fmt.Appendf(nil, `10.%d.%d.%d - %s [%02d/Mar/2024:%02d:%02d:%02d +0000] "%s /%s/%d?session=%x HTTP/1.1" %s %d "%s" "%s" %s`,
			random.IntN(256), random.IntN(256), random.IntN(256), pick("-", "alice", "bob"),
			1+random.IntN(28), random.IntN(24), random.IntN(60), random.IntN(60),
			pick("GET", "GET", "POST", "PUT"), pick("api/v1/orders", "static/img", "search", "healthz"), random.Int64N(1e12), random.Uint32(),
			pick("200", "200", "200", "302", "404", "500"), random.IntN(50000), pick("-", "https://example.com/start"),
			pick("Mozilla/5.0 (X11; Linux x86_64; rv:124.0) Gecko/20100101 Firefox/124.0", "Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 Chrome/123.0 Safari/537.36"),
			pick("INFO", "INFO", "WARN", "ERROR"))
	}
	return lines
}

func groups(regex config.Regex) *config.RegexExtractor {
	return extract(regex, config.Extraction{Header: "a"}, config.Extraction{Header: "b"}, config.Extraction{Header: "c"}, config.Extraction{Header: "d"})
}

const accessLine = `^(\S+) \S+ \S+ \[([^\]]+)\] "(\w+) [^"]*" (\d{3})`

var workloads = []struct {
	name  string
	chain settings
}{
	{"four", settings{
		&config.Timestamp{HeaderName: "timestamp"}, &config.Host{HostHeader: "host", UseIP: true},
		&config.RegexFilter{Regex: `DEBUG|TRACE|/favicon`, ExcludeEvents: true}, groups(accessLine),
	}},
	{"filter/literal", settings{&config.RegexFilter{Regex: `.*ERROR.*`}}},
	{"filter/words", settings{&config.RegexFilter{Regex: `error|warn|fatal|panic|timeout|refused`}}},
	{"filter/any_case", settings{&config.RegexFilter{Regex: `(?i)\b(exception|error)\b`}}},
	{"filter/suffix", settings{&config.RegexFilter{Regex: `^.*\.(gif|png|css|js) .*$`}}},
	{"filter/lookahead", settings{&config.RegexFilter{Regex: `^(?!.*healthz).*$`}}},
	{"filter/each_place", settings{&config.RegexFilter{Regex: `^((?!healthz).)*$`}}},
	{"filter/lookaheads", settings{&config.RegexFilter{Regex: `(?=.*fatal)(?=.*alice)`}}},
	{"extract/no_match", settings{groups(`(.*) (.*) (.*) (\d+)[mn]s$`)}},
	{"mask/quoted", settings{&config.SearchReplace{SearchPattern: `"(?:[^"\\]|\\.)*"`, ReplaceString: "*"}}},
	{"mask/lookbehind", settings{&config.SearchReplace{SearchPattern: `(?<=session=)\w+`, ReplaceString: "*"}}},
	{"extract/line", settings{groups(accessLine)}},
	{"extract/status", settings{groups(`\s(\d{3})\s`)}},
	{"extract/lazy", settings{groups(`^(.*?) .*?"(.*?)" (\d+)`)}},
	{"extract/greedy", settings{groups(`(.*) \[(.*)\] "(.*)" (\d+) .*`)}},
	{"extract/pair", settings{groups(`(\w+)=(\w+)`)}},
	{"extract/no_date", settings{groups(`(\d{4}-\d\d-\d\d)`)}},
	{"extract/millis", settings{extract(`\[([^\]]+)\]`, config.Extraction{Header: "t", DatePattern: "dd/MMM/yyyy:HH:mm:ss Z"})}},
	{"mask/digits", settings{&config.SearchReplace{SearchPattern: `(\d{4})\d{8}`, ReplaceString: "$1xxxx"}}},
	{"mask/address", settings{&config.SearchReplace{SearchPattern: `(?:\d{1,3}\.){3}\d{1,3}`, ReplaceString: "ip"}}},
	{"mask/mail", settings{&config.SearchReplace{SearchPattern: `[\w.]+@[\w.]+`, ReplaceString: "mail"}}},
	{"mask/gbk", settings{&config.SearchReplace{SearchPattern: `session=\w+`, Charset: "GBK"}}},
	{"uuid", settings{&config.UUID{HeaderName: "id"}}},
	{"remove", settings{groups(accessLine), &config.RemoveHeader{Matching: `[ab].*`}}},
}

const batchSize = 1000

// feeder returns a function that passes one batch through the chain.
func feeder(t testing.TB, chain settings) func() {
	r, lines := newRig(t, chain...), accessLog(batchSize)
	var b event.Batch
	return func() {
		b.Reset()
		b.Bodies = append(b.Bodies, lines...)
		r.Apply(&b)
	}
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes pools forget")
	}
	for _, w := range workloads {
		if n := testing.AllocsPerRun(5, feeder(t, w.chain)); n > 10 {
			t.Errorf("%s: %v allocations for %d events", w.name, n, batchSize)
		}
	}
}

func BenchmarkApply(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			feed := feeder(b, w.chain)
			for b.Loop() {
				feed()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batchSize), "ns/event")
		})
	}
}
