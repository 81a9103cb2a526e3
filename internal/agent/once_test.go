package agent

import (
	"testing"
	"time"

	"flumetail/internal/testkit"
)

func impatient(t *testing.T) {
	usual := patience
	patience = time.Second
	t.Cleanup(func() { patience = usual })
}

func TestOnceSendsWhatExists(t *testing.T) {
	r := newRig(t, testkit.Taildir, "a1.channels.c1.type = file")
	lines := r.Append("a.log", testkit.Lines("a", 5000))
	shown := make(chan int64, 1)
	r.opts.Progress = func(done, total int64) {
		if done > total {
			t.Errorf("%d of %d", done, total)
		}
		select {
		case shown <- total:
		default:
		}
	}
	r.opts.Once = true
	r.launch()
	testkit.WaitFor(t, "a total", func() bool { return <-shown > 0 })
	r.Collector.Up()
	testkit.Must(t, r.wait())
	if got := r.Collector.Count.Load(); got != 5000 {
		t.Fatalf("exited with %d events acknowledged", got)
	}
	testkit.Must(t, r.once())
	r.Collector.InOrder(lines)
}

func TestOnceGivesUp(t *testing.T) {
	impatient(t)
	for name, prepare := range map[string]func(*rig){
		"no collector": func(*rig) {},
		"refusals": func(r *rig) {
			r.Collector.Up().SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Failed })
		},
		"silence": func(r *rig) {
			r.Collector.Up().SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Silent })
		},
		"only spooled": func(r *rig) { r.Configure(testkit.Taildir, "a1.channels.c1.type = file") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, testkit.Taildir, "a1.sinks.k1.request-timeout = 1000")
			lines := r.Append("a.log", testkit.Lines("a", 10))
			prepare(r)
			wantError(t, r.once(), "nothing was delivered for 1s: sink k1")
			r.Collector.Down()
			r.Collector.Up().SetPolicy(nil)
			testkit.Must(t, r.once())
			r.Collector.InOrder(lines)
		})
	}
}

func TestOnceWaitsForASlowReply(t *testing.T) {
	impatient(t)
	r := newRig(t, testkit.Taildir)
	lines := r.Append("a.log", testkit.Lines("a", 10))
	r.Collector.Up().SetPolicy(func(testkit.Call) testkit.Verdict { time.Sleep(2 * patience); return testkit.OK })
	testkit.Must(t, r.once())
	r.Collector.InOrder(lines)
}

func TestOnceFailsIfInterrupted(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.Append("a.log", testkit.Lines("a", 10))
	r.opts.Once = true
	r.start()
	r.cancel()
	wantError(t, r.wait(), "interrupted")
}

func TestOnceFailsWithItsCommand(t *testing.T) {
	r := newRig(t, script(t, "echo sent; exit 3"))
	r.Collector.Up()
	wantError(t, r.once(), "exit status 3")
	r.Collector.InOrder([]string{"sent"})
}

func TestOnceSkipsSourcesWithoutAnEnd(t *testing.T) {
	r := newRig(t, "a1.sources = r1 r2 r3 r4", script(t, "tail -F logs/a.log"), netcat("r2", busyPort(t)),
		testkit.Under("a1.sources.r3", "channels = c1", "type = seq"),
		testkit.Under("a1.sources.r4", "channels = c1", "type = seq", "totalEvents = 2"))
	r.Write("a.log", "sent in an earlier run\n")
	r.Collector.Up()
	testkit.Must(t, r.once())
	r.Collector.InOrder([]string{"0", "1"})
}
