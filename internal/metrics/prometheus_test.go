package metrics

import (
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// busyRegistry has a different number in each counter, so that a mix-up shows.
func busyRegistry() *Registry {
	r := NewRegistry("1.2.3")
	source, channel, sink := r.Source("r1"), r.Channel("c1"), r.Sink("k1")
	for i, counter := range []interface{ Store(int64) }{
		&source.EventsRead, &source.BytesRead, &source.EventsSafe, &source.BytesSafe, &source.BatchesRead,
		&source.BatchesSafe, &source.Filtered, &source.Unrouted, &source.LostBytes, &source.CheckpointErrors,
		&source.OpenConnections, &channel.EventsPut, &channel.EventsTaken, &channel.OptionalDropped,
		&channel.QueuedEvents, &channel.QueuedBytes, &channel.SpoolEvents, &channel.SpoolBytes,
		&channel.EventsSpooled, &channel.SpoolErrors, &channel.SpoolLostBytes, &sink.EventsSent,
		&sink.EventsAcked, &sink.BytesAcked, &sink.CallsFull, &sink.CallsShort, &sink.CallsInFlight,
		&sink.BatchLimit, &sink.ConnectionsCreated, &sink.ConnectionsClosed, &sink.ConnectionsFailed,
	} {
		counter.Store(int64(101 + i))
	}
	source.Failures.Add("read")
	channel.SpoolMaxBytes.Store(1 << 30)
	channel.OldestUnixNano.Store(time.Now().Add(-7 * time.Second).UnixNano())
	sink.Failing.Store(true)
	sink.Failures.Add("timeout")
	sink.Failures.Add("refused")
	sink.Latency.Observe(3 * time.Millisecond)
	r.Reloaded(nil)
	r.Reloaded(nil)
	r.Reloaded(errors.New("bad file"))
	backlog := []Backlog{{Group: "app", Bytes: 4096, Files: 3, OpenFiles: 2, Since: time.Now().Add(-time.Minute)}, {Group: "idle"}}
	r.Show(Layout{
		Sources:  []SourceInfo{{Name: "r1", Backlog: func() []Backlog { return backlog }}},
		Channels: []ChannelInfo{{Name: "c1", Capacity: 1000, File: true}},
		Sinks:    []string{"k1"},
	})
	return r
}

func request(h http.Handler, method, path string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(method, path, nil))
	return w
}

func scrape(r *Registry) string {
	return request(r.Handler(nil), http.MethodGet, "/metrics").Body.String()
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want := readText(t, path); got != want {
		t.Errorf("differs from %s; if that is intended, run with -update. Got:\n%s", path, got)
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestScrapeMatchesGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := scrape(busyRegistry())
		if !strings.Contains(got, "\ngo_goroutines ") {
			t.Error("no go_goroutines")
		}
		ours := regexp.MustCompile(`(?m)^(# \w+ )?flumetail_.*\n`).FindAllString(got, -1)
		wantGolden(t, "testdata/scrape.txt", strings.ReplaceAll(strings.Join(ours, ""), runtime.Version(), "GO"))
	})
}

func TestScrapePassesLint(t *testing.T) {
	problems, err := testutil.GatherAndLint(busyRegistry().gatherer())
	if err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
}

func TestManualListsEveryMetric(t *testing.T) {
	families, err := busyRegistry().gatherer().Gather()
	if err != nil {
		t.Fatal(err)
	}
	documented := regexp.MustCompile("(?m)^\\| `flumetail_.*$").FindAllString(readText(t, "../../docs/metrics.md"), -1)
	for _, family := range families {
		if !strings.HasPrefix(family.GetName(), "flumetail_") {
			continue
		}
		var labels []string
		for _, label := range family.GetMetric()[0].GetLabel() {
			labels = append(labels, label.GetName())
		}
		row := fmt.Sprintf("| `%s` | %s | %s | %s |",
			family.GetName(), strings.ToLower(family.GetType().String()), strings.Join(labels, ", "), family.GetHelp())
		if at := slices.Index(documented, row); at >= 0 {
			documented = slices.Delete(documented, at, at+1)
		} else {
			t.Errorf("docs/metrics.md lacks:\n%s", row)
		}
	}
	for _, row := range documented {
		t.Errorf("docs/metrics.md has a row that is not served:\n%s", row)
	}
}

func TestOddNamesKeepTheirOwnSeries(t *testing.T) {
	r := NewRegistry("1")
	r.Show(Layout{Sinks: []string{"k\xff", "k\xfe", "日志", "a\"b\nc"}})
	got := scrape(r)
	for _, label := range []string{`k\\xff`, `k\\xfe`, `日志`, `a\"b\nc`} {
		if want := `flumetail_sink_failing{sink="` + label + `"} 0`; !strings.Contains(got, want) {
			t.Errorf("no %s in:\n%s", want, got)
		}
	}
}

func TestCountersOutliveTheLayout(t *testing.T) {
	r := NewRegistry("1")
	r.Sink("kept").EventsAcked.Add(5)
	r.Show(Layout{Sinks: []string{"kept", "removed"}})
	r.Show(Layout{Sinks: []string{"kept"}})
	r.Sink("kept").EventsAcked.Add(2)
	got := scrape(r)
	if !strings.Contains(got, `flumetail_acknowledged_events_total{sink="kept"} 7`) || strings.Contains(got, "removed") {
		t.Fatal(got)
	}
}
