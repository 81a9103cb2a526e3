package e2e

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

// script gives the numbered calls, counted from 1, their verdicts, and accepts the rest.
func script(verdicts map[int32]Verdict) Policy {
	var calls atomic.Int32
	return func(Call) Verdict { return verdicts[calls.Add(1)] }
}

func TestDelivery(t *testing.T) {
	scenarios{
		"position_waits_for_the_ack": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sinks.k1.request-timeout = 600000")
			var calls atomic.Int32
			h.Collector.SetPolicy(func(Call) Verdict {
				if calls.Add(1) == 1 {
					return OK
				}
				return Silent
			})
			lines := h.Append("a.log", Lines("a", 500))
			h.Run()
			h.WaitFor("a second call", func() bool { return calls.Load() > 1 })
			awaitPosition(h, len(Text(h.Collector.Bodies())))
			h.Kill()
			h.Collector.SetPolicy(nil)
			h.Start()
			inOrder(t, h, lines)
		},
		"stop_during_an_outage": func(t *testing.T) {
			h, before := started(t)
			h.Collector.Down()
			during := h.Append("a.log", Lines("during", 300))
			h.AwaitBacklog(len(Text(during)))
			awaitOutage(h)
			h.Stop()
			h.Run()
			inOrder(t, h, before, during)
		},
		"clean_restarts_under_load": func(t *testing.T) {
			h := NewHost(t, Taildir)
			h.Collector.SetPolicy(slow(20 * time.Millisecond))
			lines := h.Append("a.log", Lines("a", 20000))
			h.Run()
			for range 3 {
				h.Collector.AwaitCount(min(len(lines), int(h.Collector.Count.Load())+2000))
				h.Stop()
				h.Start()
			}
			inOrder(t, h, lines)
		},
		"kills_under_load": func(t *testing.T) {
			h := NewHost(t, Taildir)
			h.Collector.SetPolicy(slow(10 * time.Millisecond))
			lines := h.Append("a.log", Lines("a", 30000))
			h.Run()
			for n := 4000; n <= 20000; n += 4000 {
				h.Collector.AwaitCount(n)
				h.Kill()
				h.Start()
			}
			h.Collector.Await(lines)
			finish(t, h)
			if repeats := h.Collector.AtLeastOnce(lines); repeats > len(lines)/2 {
				t.Fatalf("REPEATED %d lines: more than the checkpoint interval explains", repeats)
			}
		},
		"collector_starts_late": func(t *testing.T) {
			h := NewHost(t, Taildir)
			lines := h.Append("a.log", Lines("a", 300))
			h.Start()
			awaitOutage(h)
			h.Collector.Up()
			inOrder(t, h, lines)
		},
		"refusals_and_hangups": func(t *testing.T) {
			h := NewHost(t, Taildir)
			h.Collector.SetPolicy(script(map[int32]Verdict{2: Failed, 4: Unknown, 6: Hangup}))
			lines := h.Append("a.log", Lines("a", 1000))
			h.Run()
			inOrder(t, h, lines)
		},
		"dead_connection_times_out": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sinks.k1.request-timeout = 1000", "a1.sinks.k1.connect-timeout = 1000")
			h.Collector.SetPolicy(script(map[int32]Verdict{1: Silent}))
			lines := h.Append("a.log", Lines("a", 300))
			h.Run()
			inOrder(t, h, lines)
		},
		"batch_above_the_collectors_transaction_capacity": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sinks.k1.batch-size = 1000")
			h.Collector.SetPolicy(func(c Call) Verdict {
				if c.Events > 100 {
					return Failed
				}
				return OK
			})
			lines := h.Append("a.log", Lines("a", 5000))
			h.Run()
			inOrder(t, h, lines)
		},
		"order_survives_a_concurrent_collector": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sinks.k1.batch-size = 50")
			var oversized atomic.Int32
			h.Collector.SetPolicy(func(c Call) Verdict {
				if c.Events > 50 {
					oversized.Add(1)
				}
				return slow(rand.N(10 * time.Millisecond))(c)
			})
			lines := h.Append("a.log", Lines("a", 5000))
			h.Run()
			inOrder(t, h, lines)
			if n := oversized.Load(); n > 0 {
				t.Fatalf("%d batches were above batch-size", n)
			}
		},
	}.run(t)
}
