package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
)

func TestSafeFollowsAcknowledgements(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		a, b := lines("a", 250), lines("b", 100)
		first, second := r.send(1, a), r.send(1, b)
		equal(t, "safe before a reply", first.Load(), 0)
		equal(t, "oldest", r.channels["c1"].OldestUnixNano.Load(), time.Now().UnixNano())
		pass(time.Millisecond)
		equal(t, "safe after a reply", first.Load(), 100)
		pass(2 * time.Millisecond)
		equal(t, "first batch", first.Load(), 250)
		equal(t, "second batch", second.Load(), 50)
		r.drain()
		r.wantStored("k1", a, b)
		equal(t, "calls", fmt.Sprint(r.sinks["k1"].callSizes()), "[100 100 100 50]")
		equal(t, "calls in flight", r.sinks["k1"].mostInFlight, 1)
		equal(t, "events safe", r.source.EventsSafe.Load(), 350)
		equal(t, "bytes safe", r.source.BytesSafe.Load(), r.source.BytesRead.Load())
		equal(t, "oldest", r.channels["c1"].OldestUnixNano.Load(), 0)
		equal(t, "lanes", len(r.router.channels[0].lanes), 0)
	})
}

func TestCallsInFlightFollowLatency(t *testing.T) {
	for _, c := range []struct {
		batchSize int
		latency   time.Duration
		want      int
	}{{100, 20 * time.Millisecond, 16}, {1000, 100 * time.Microsecond, 4}, {1000, 20 * time.Millisecond, 16}} {
		run(t, layout(c.batchSize, "k1:c1"), func(t *testing.T, r *rig) {
			r.sinks["k1"].set(c.latency, nil)
			for stream := range uint64(16) {
				r.send(stream, paddedLines("a", 2*c.batchSize, 250))
			}
			r.drain()
			equal(t, fmt.Sprint("calls in flight for ", c), r.sinks["k1"].mostInFlight, c.want)
		})
	}
}

func TestSmallLanesShareCallsAndTakeTurns(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		busy := r.send(0, lines("busy", 100_000))
		for stream := range uint64(1000) {
			r.send(1+stream, lines("quiet", 1))
		}
		pass(3 * time.Millisecond)
		equal(t, "quiet events that are safe", r.source.EventsSafe.Load()-busy.Load(), 1000)
		if calls := len(r.sinks["k1"].callSizes()); calls > maxFlightCalls+20 {
			t.Fatalf("%d calls", calls)
		}
	})
}

func TestCallsStayWithin16MiB(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		all := slices.Concat(paddedLines("a", 3, 6<<20), paddedLines("huge", 1, 17<<20), lines("b", 2))
		r.send(1, all)
		r.drain()
		r.wantStored("k1", all)
		equal(t, "calls", fmt.Sprint(r.sinks["k1"].callSizes()), "[2 1 1 2]")
	})
}

func TestRefusalsFindTheTransactionCapacity(t *testing.T) {
	run(t, layout(1000, "k1:c1"), func(t *testing.T, r *rig) {
		capacity := func(events int) error {
			if events > 100 {
				return avrorpc.ErrRefused
			}
			return nil
		}
		r.sinks["k1"].set(time.Millisecond, capacity)
		all, start := lines("a", 20_000), time.Now()
		r.send(1, all)
		r.drain()
		r.wantStored("k1", all)
		equal(t, "time spent", time.Since(start), time.Duration(len(r.sinks["k1"].callSizes()))*time.Millisecond)
		equal(t, "refusals", len(slices.DeleteFunc(r.sinks["k1"].callSizes(), func(n int) bool { return n <= 100 })), 7)
		equal(t, "advice", r.logged("transactionCapacity"), 1)
		equal(t, "outages", r.logged("cannot deliver"), 0)

		r.sinks["k1"].answer(nil)
		pass(ceilingTime)
		r.send(1, all)
		r.drain()
		equal(t, "limit once the collector takes more", r.counters["k1"].BatchLimit.Load(), 1000)
	})
}

func TestOutageBacksOffAndIsLoggedSparingly(t *testing.T) {
	for _, cause := range []error{errDown, avrorpc.ErrRefused} {
		run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
			r.sinks["k1"].answer(cause)
			all := lines("a", 500)
			safe := r.send(1, all)
			pass(50 * time.Second)
			if calls := len(r.sinks["k1"].callSizes()); calls < 15 || calls > 30 {
				t.Fatalf("%d calls in 50 s", calls)
			}
			equal(t, "safe", safe.Load(), 0)
			equal(t, "state", r.counters["k1"].State(), "failing")
			equal(t, "spooled", r.channels["c1"].EventsSpooled.Load(), 0)
			r.sinks["k1"].answer(nil)
			pass(maxRest + time.Second)
			r.wantStored("k1", all)
			equal(t, "state", r.counters["k1"].State(), "ok")
			equal(t, "limit", r.counters["k1"].BatchLimit.Load(), 100)
			equal(t, "outages", r.logged("cannot deliver"), 1)
			equal(t, "recoveries", r.logged("delivery has resumed"), 1)
			equal(t, "advice", r.logged("transactionCapacity"), 0)
		})
	}
}

func TestFlappingDoesNotFloodTheLog(t *testing.T) {
	run(t, layout(1, "k1:c1"), func(t *testing.T, r *rig) {
		calls := 0
		r.sinks["k1"].set(time.Millisecond, func(int) error { calls++; return []error{nil, errDown}[calls%2] })
		r.send(1, lines("a", 300))
		r.drain()
		equal(t, "outages", r.logged("cannot deliver"), maxFlaps+1)
		equal(t, "recoveries", r.logged("delivery has resumed"), maxFlaps+1)
	})
}

func grouped(group config.Group) *config.Config {
	cfg := layout(100, "k1:c1", "k2:c1")
	group.Channel, group.Sinks = "c1", []string{"k1", "k2"}
	cfg.Groups = []config.Group{group}
	return cfg
}

func TestFailoverAndBack(t *testing.T) {
	run(t, grouped(config.Group{Processor: config.Failover, MaxPenalty: 30 * time.Second}), func(t *testing.T, r *rig) {
		before, during, after := lines("before", 300), lines("during", 300), lines("after", 300)
		r.send(1, before)
		r.drain()
		r.sinks["k1"].answer(errHang)
		r.send(1, during[:100])
		r.drain()
		for i := 100; i < 300; i++ {
			safe := r.send(1, during[i:i+1])
			pass(time.Second)
			equal(t, "safe while the primary hangs", safe.Load(), 1)
		}
		r.sinks["k1"].answer(nil)
		pass(hangTime + maxRest)
		r.send(1, after)
		r.drain()
		r.wantStored("k1", before, after)
		r.wantStored("k2", during)
	})
}

func TestLoadBalance(t *testing.T) {
	for _, policy := range []config.Policy{config.RoundRobin, config.Random} {
		run(t, grouped(config.Group{Processor: config.LoadBalance, Policy: policy}), func(t *testing.T, r *rig) {
			r.send(1, lines("a", 20_000))
			pass(100 * time.Millisecond)
			equal(t, "events after 100 round trips", r.source.EventsSafe.Load(), 10_000)
			r.drain()
			one, two := len(r.sinks["k1"].got()), len(r.sinks["k2"].got())
			if one+two != 20_000 || min(one, two) < 5000 {
				t.Fatalf("%s split %d and %d", policy, one, two)
			}
		})
	}
}

func TestBackoffSparesAFailedSink(t *testing.T) {
	run(t, grouped(config.Group{Processor: config.LoadBalance, Backoff: true, MaxTimeOut: time.Minute}), func(t *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		r.send(1, lines("a", 300_000))
		r.sinks["k1"].answer(nil)
		pass(1900 * time.Millisecond)
		r.wantStored("k1")
		pass(200 * time.Millisecond)
		if len(r.sinks["k1"].got()) == 0 {
			t.Fatal("k1 is not used after its penalty")
		}
	})
}

func TestUngroupedSinksCompete(t *testing.T) {
	run(t, layout(100, "k1:c1", "k2:c1"), func(t *testing.T, r *rig) {
		r.sinks["k1"].set(time.Second, nil)
		all := lines("a", 1000)
		safe := r.send(1, all)
		pass(100 * time.Millisecond)
		r.wantStored("k2", all[100:])
		equal(t, "safe before the gap closes", safe.Load(), 0)
		r.drain()
		equal(t, "safe", safe.Load(), 1000)
		equal(t, "calls in flight", r.sinks["k2"].mostInFlight, 1)
	})
}

func TestWaitBlocksWhileTheWindowIsFull(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		wait := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			return r.out.Wait(ctx)
		}
		r.sinks["k1"].answer(errDown)
		sent := 0
		for ; wait() == nil; sent++ {
			r.send(1, lines("", 1))
		}
		if sent > windowBytes/pieceWeight {
			t.Fatalf("%d tiny batches fit", sent)
		}
		r.sinks["k1"].answer(nil)
		equal(t, "Wait after the outage", wait(), nil)
		r.stop()
		equal(t, "Wait ends with ErrClosed", errors.Is(wait(), ErrClosed), true)
	})
}

func TestWithdraw(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		taken, again := lines("taken", 250), lines("again", 10)
		withdrawn := r.send(1, taken)
		r.out.Withdraw(1)
		safe := r.send(1, again)
		r.drain()
		r.wantStored("k1", taken[:100], again)
		equal(t, "safe of the withdrawn batch", withdrawn.Load(), 0)
		equal(t, "safe", safe.Load(), 10)
		equal(t, "calls in flight", r.sinks["k1"].mostInFlight, 1)
	})
}

func TestCloseLetsALaggingChannelCatchUp(t *testing.T) {
	run(t, layout(100, "k1:c1", "k2:c2"), func(t *testing.T, r *rig) {
		r.sinks["k2"].set(50*time.Millisecond, nil)
		safe := r.send(1, lines("a", 2000))
		pass(100 * time.Millisecond)
		r.stop()
		equal(t, "safe", safe.Load(), 2000)
	})
}

func TestCloseTakesAsLongAsItIsUseful(t *testing.T) {
	for name, c := range map[string]struct {
		delay  time.Duration
		answer error
		took   time.Duration
		safe   int64
	}{
		"healthy": {10 * time.Millisecond, nil, 10 * time.Millisecond, 1100},
		"slow":    {1300 * time.Millisecond, nil, 1200 * time.Millisecond, 100},
		"dead":    {time.Millisecond, errDown, 0, 0},
		"hung":    {0, errHang, callTime, 0},
	} {
		run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
			r.sinks["k1"].set(c.delay, func(int) error { return c.answer })
			safe := r.send(1, lines("a", 2000))
			pass(100 * time.Millisecond)
			start := time.Now()
			r.stop()
			equal(t, name+": time to close", time.Since(start), c.took)
			equal(t, name+": safe", safe.Load(), c.safe)
			equal(t, name+": stored", int64(len(r.sinks["k1"].got())), c.safe)
		})
	}
}
