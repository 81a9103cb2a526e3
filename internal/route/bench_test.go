package route

import (
	"fmt"
	"log/slog"
	"testing"

	"flumetail/avrorpc"
	"flumetail/internal/event"
	"flumetail/internal/sink"
	"flumetail/internal/testkit"
)

// manualSink acknowledges its calls when it is told to.
type manualSink struct{ calls, spare []func(error) }

func (s *manualSink) Send(_ []avrorpc.Span, done func(error)) { s.calls = append(s.calls, done) }

func (*manualSink) Close() error { return nil }

// hotPath returns a function that sends a batch on each stream and acknowledges them all.
func hotPath(tb testing.TB, streams, events, batchSize int) func() {
	tb.Helper()
	s := new(manualSink)
	router, err := New(layout(batchSize, "k1:c1"), Env{
		Sinks: map[string]sink.Sink{"k1": s}, Log: slog.New(slog.DiscardHandler), Home: Home{StateDir: testkit.TempDir(tb)},
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := router.Close(tb.Context()); err != nil {
			tb.Error(err)
		}
	})
	out, b := router.Output("r1"), newBatch(0, paddedLines("a", events, 200))
	b.Shared = []event.Header{{Key: "file", Value: []byte("/var/log/app/access.log")}}
	return func() {
		for b.Stream = range uint64(streams) {
			out.Send(b, func(int) {})
		}
		for len(s.calls) > 0 {
			s.calls, s.spare = s.spare[:0], s.calls
			for _, done := range s.spare {
				done(nil)
			}
		}
	}
}

func TestNoAllocationPerEventOrCall(t *testing.T) {
	// Under the race detector pools drop some chunks, so a few are allowed for 400 calls.
	if allocs := testing.AllocsPerRun(50, hotPath(t, 1, 4000, 10)); allocs > 40 {
		t.Fatalf("%v allocations", allocs)
	}
}

func BenchmarkDeliver(b *testing.B) {
	for _, c := range []struct{ streams, events, batchSize int }{{1, 1000, 1000}, {16, 1000, 100}, {1, 1, 100}, {10_000, 1, 100}} {
		b.Run(fmt.Sprintf("streams=%d/events=%d/batch=%d", c.streams, c.events, c.batchSize), func(b *testing.B) {
			round := hotPath(b, c.streams, c.events, c.batchSize)
			b.ReportAllocs()
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*c.streams*c.events), "ns/event")
		})
	}
}
