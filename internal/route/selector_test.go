package route

import (
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
)

func twoChannels(selector config.Selector) *config.Config {
	cfg := layout(100, "k1:c1", "k2:c2")
	cfg.Sources[0].Selector = selector
	return cfg
}

// byKind makes a batch in which an event's header "kind" is its first letter.
func byKind(lines ...string) *event.Batch {
	b := newBatch(1, lines)
	for i, line := range lines {
		b.Set(i, "kind", []byte(line[:1]))
	}
	return b
}

func TestReplicatingWaitsForTheSlowestAndRepeatsNothing(t *testing.T) {
	run(t, twoChannels(config.Selector{}), func(t *testing.T, r *rig) {
		r.sinks["k2"].answer(errDown)
		all := lines("a", 500)
		safe := r.send(1, all)
		pass(time.Minute)
		r.wantStored("k1", all)
		equal(t, "safe", safe.Load(), 0)
		r.sinks["k2"].answer(nil)
		r.drain()
		r.wantStored("k1", all)
		r.wantStored("k2", all)
		equal(t, "safe", safe.Load(), 500)
	})
}

func TestOptionalChannelHoldsNothingBack(t *testing.T) {
	run(t, twoChannels(config.Selector{Optional: []string{"c2"}}), func(t *testing.T, r *rig) {
		r.sinks["k2"].answer(errDown)
		batch := paddedLines("a", 10, 100_000)
		for range 20 {
			equal(t, "Wait", r.out.Wait(t.Context()), nil)
			safe := r.send(1, batch)
			pass(time.Millisecond)
			equal(t, "safe", safe.Load(), 10)
		}
		r.drain()
		equal(t, "dropped", r.channels["c2"].OptionalDropped.Load(), 70)
		equal(t, "warnings", r.logged("optional channel is full"), 1)
		r.stop()
		equal(t, "dropped after Close", r.channels["c2"].OptionalDropped.Load(), 200)
	})
}

func TestMultiplexing(t *testing.T) {
	selector := config.Selector{
		Type: config.Multiplexing, Header: "kind", Default: []string{"c1"},
		Mapping:         map[string][]string{"e": {"c2"}, "b": {"c1", "c2"}},
		OptionalMapping: map[string][]string{"o": {"c2"}},
	}
	run(t, twoChannels(selector), func(t *testing.T, r *rig) {
		r.sinks["k2"].answer(errDown)
		b := byKind("other", "info", "error", "ok", "both")
		b.Add([]byte("no header"))
		safe := r.sendBatch(b)
		pass(time.Second)
		equal(t, "safe up to the first event that requires c2", safe.Load(), 2)
		r.sinks["k2"].answer(nil)
		r.drain()
		r.wantStored("k1", []string{"other", "info", "ok", "both", "no header"})
		r.wantStored("k2", []string{"other", "error", "ok", "both"})
		equal(t, "safe", safe.Load(), 6)
	})
}

func TestUnroutedEventsAdvanceAndAreCounted(t *testing.T) {
	selector := config.Selector{Type: config.Multiplexing, Header: "kind", Mapping: map[string][]string{"e": {"c2"}}}
	run(t, twoChannels(selector), func(t *testing.T, r *rig) {
		first, second := r.sendBatch(byKind("info", "error", "warning")), r.sendBatch(byKind("info"))
		equal(t, "first batch", first.Load(), 1)
		equal(t, "second batch", second.Load(), 0)
		r.drain()
		equal(t, "safe", first.Load()+second.Load(), 4)
		equal(t, "unrouted", r.source.Unrouted.Load(), 3)
		equal(t, "warnings", r.logged("selector.default"), 1)
	})
}

func TestFilteredEventsAdvanceAndAreCounted(t *testing.T) {
	cfg := layout(1, "k1:c1")
	cfg.Sources[0].Interceptors = []config.Interceptor{{Name: "i1", Settings: &config.RegexFilter{Regex: "^keep"}}}
	run(t, cfg, func(t *testing.T, r *rig) {
		safe := r.send(1, []string{"noise", "keep 1", "noise", "noise", "keep 2", "noise"})
		equal(t, "safe before a reply", safe.Load(), 1)
		pass(time.Millisecond)
		equal(t, "safe after one reply", safe.Load(), 4)
		r.drain()
		equal(t, "safe", safe.Load(), 6)
		equal(t, "filtered", r.source.Filtered.Load(), 4)
		r.wantStored("k1", []string{"keep 1", "keep 2"})
	})
}

func TestLoadBalancingSelector(t *testing.T) {
	run(t, twoChannels(config.Selector{Type: config.LoadBalancing}), func(_ *testing.T, r *rig) {
		r.send(1, []string{"a", "b", "c"})
		r.send(1, []string{"d"})
		r.drain()
		r.wantStored("k1", []string{"a", "c"})
		r.wantStored("k2", []string{"b", "d"})
	})
}

func TestEmptyBatchIsSafeInItsTurn(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		r.send(1, lines("a", 1))
		reports := 0
		r.out.Send(newBatch(1, nil), func(int) { reports++ })
		equal(t, "reports", reports, 0)
		r.drain()
		equal(t, "reports", reports, 1)
	})
}
