package flume

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

// Scenario is one job for Compare.
type Scenario struct {
	Conf     []string            // as for testkit.NewHost
	Prepare  func(*testkit.Host) // optional; runs before the agent starts
	Drive    func(*testkit.Host) // optional; runs after the agent has been launched
	Events   int                 // how many events must reach the collector
	Volatile []string            // headers whose values differ between runs
	// Unordered compares the events sorted by body.
	Unordered bool
}

// Compare runs a scenario under this version of Flume and then under flumetail, requires
// the same bodies and headers from both, and returns flumetail's events. In header
// values, the host's folder reads @DIR and a volatile value reads @VOLATILE.
func (v Version) Compare(t testing.TB, s Scenario) []testkit.Event {
	t.Helper()
	want, got := s.run(v.NewHost(t, s.Conf...)), s.run(testkit.NewHost(t, s.Conf...))
	if len(want) != s.Events {
		t.Errorf("Flume sent %d events, and the scenario expects %d", len(want), s.Events)
	}
	SameEvents(t, got, want)
	return got
}

// SameEvents requires that flumetail's events equal Flume's.
func SameEvents(t testing.TB, flumetail, flume []testkit.Event) {
	t.Helper()
	if len(flumetail) != len(flume) {
		t.Errorf("flumetail sent %d events, Flume %d", len(flumetail), len(flume))
	}
	const enough = 10
	differences := 0
	for i := range min(len(flumetail), len(flume)) {
		if got, want := flumetail[i], flume[i]; got.Body != want.Body || !maps.Equal(got.Headers, want.Headers) {
			t.Errorf("event %d differs:\nflumetail %q %.300q\nFlume     %q %.300q", i, got.Headers, got.Body, want.Headers, want.Body)
			if differences++; differences == enough {
				return
			}
		}
	}
}

func (s Scenario) run(h *testkit.Host) []testkit.Event {
	if s.Prepare != nil {
		s.Prepare(h)
	}
	h.Run()
	if s.Drive != nil {
		s.Drive(h)
	}
	h.WaitFor("the scenario's events", func() bool { return h.Collector.Count.Load() >= int64(s.Events) })
	if isFlume := h.Program != ""; isFlume {
		h.Kill() // its clean stop is slow, and sends nothing more
	} else {
		h.Stop()
	}
	events := slices.Clone(h.Collector.Events())
	for _, e := range events {
		for key, value := range e.Headers {
			e.Headers[key] = strings.ReplaceAll(value, h.Dir, "@DIR")
			if slices.Contains(s.Volatile, key) {
				e.Headers[key] = "@VOLATILE"
			}
		}
	}
	if s.Unordered {
		return ByBody(events)
	}
	return events
}

// ByBody returns the events sorted by body.
func ByBody(events []testkit.Event) []testkit.Event {
	return slices.SortedStableFunc(slices.Values(events), func(a, b testkit.Event) int { return strings.Compare(a.Body, b.Body) })
}
