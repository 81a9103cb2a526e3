//go:build interop

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

type versionScenarios map[string]func(*testing.T, flume.Version)

// run runs each scenario against both versions of Flume.
func (s versionScenarios) run(t *testing.T) {
	all := scenarios{}
	for name, scenario := range s {
		all[name] = func(t *testing.T) { flume.Each(t, scenario) }
	}
	all.run(t)
}

// hostFor returns a tailing host that sends to a real collector.
func hostFor(t *testing.T, tier *flume.Collector, conf ...string) *Host {
	return NewHost(t, append([]string{Taildir, fmt.Sprint("a1.sinks.k1.port = ", tier.Port)}, conf...)...)
}

// load writes to a.log without a pause while it runs faults. It returns what it wrote.
func load(t *testing.T, h *Host, faults func()) []string {
	log := h.Open("a.log")
	defer log.Close()
	stop, written := make(chan struct{}), make(chan []string, 1)
	go func() {
		var all []string
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-stop:
				written <- all
				return
			case <-tick:
				lines := Lines(fmt.Sprint("from ", len(all)), 20)
				if _, err := log.WriteString(Text(lines)); err == nil {
					all = append(all, lines...)
				}
			}
		}
	}()
	func() {
		defer close(stop)
		faults()
	}()
	lines := <-written
	t.Logf("wrote %d lines", len(lines))
	return lines
}

// awaitProgress waits until a collector has acknowledged some thousands of further lines.
func awaitProgress(h *Host) {
	const acknowledged = "flumetail_acknowledged_events_total"
	before, _ := h.Metric(acknowledged)
	h.AwaitMetric(acknowledged, int(before)+2000)
}

// flush waits until a collector with one sink has passed on all that it has accepted.
func flush(t *testing.T, h *Host, out *Collector) []string {
	last := h.Append("a.log", []string{"the last line"})
	out.Await(last)
	finish(t, h)
	return last
}

func deliversInOrder(lines int, tierConf string, conf ...string) func(*testing.T, flume.Version) {
	return func(t *testing.T, v flume.Version) {
		tier := v.NewCollector(t, tierConf).Up()
		h := hostFor(t, tier, conf...)
		want := h.Append("a.log", Lines("a", lines))
		h.Start()
		tier.Out.InOrder(want, flush(t, h, tier.Out))
	}
}

func TestInteropDelivery(t *testing.T) {
	const thousands = "a1.sinks.k1.batch-size = 1000"
	versionScenarios{
		"a_million_lines_once_and_in_order":   deliversInOrder(1_000_000, thousands, thousands),
		"batch_above_the_transactionCapacity": deliversInOrder(20_000, "a1.channels.c1.transactionCapacity = 100", thousands),
		"agent_killed": func(t *testing.T, v flume.Version) {
			tier := v.NewCollector(t).Up()
			h := hostFor(t, tier)
			lines := load(t, h, func() {
				for range 5 {
					h.Start()
					awaitProgress(h)
					h.Kill()
				}
			})
			h.Start()
			t.Logf("%d repeats", tier.Out.AtLeastOnce(lines, flush(t, h, tier.Out)))
		},
		"collector_with_a_file_channel_restarted": func(t *testing.T, v flume.Version) {
			tier := v.NewCollector(t, flume.FileChannel).Up()
			h := hostFor(t, tier)
			h.Start()
			lines := load(t, h, func() {
				for _, end := range []func(){tier.Kill, tier.Stop} {
					awaitProgress(h)
					end()
					tier.Up()
				}
			})
			t.Logf("%d repeats", tier.Out.AtLeastOnce(lines, flush(t, h, tier.Out)))
		},
		"failover_with_one_collector_killed": func(t *testing.T, v flume.Version) {
			first, spare := v.NewCollector(t, flume.FileChannel), v.NewCollector(t)
			first.Start()
			spare.Up()
			first.AwaitPort(first.Port)
			h := hostFor(t, first, failover(spare.Port))
			h.Start()
			lines := load(t, h, func() {
				awaitProgress(h)
				first.Kill()
				awaitProgress(h)
			})
			last := flush(t, h, spare.Out)

			// What the spare did not get must be in the killed collector's channel.
			spared := spare.Out.Bodies()
			takeover := slices.Index(lines, spared[0])
			if takeover < 1 {
				t.Fatalf("the spare began with line %d", takeover)
			}
			spare.Out.InOrder(lines[takeover:], last)
			first.Up().Out.Await(lines[:takeover])
		},
	}.run(t)
}

func TestInteropOldCollector(t *testing.T) {
	t.Parallel()
	deliversInOrder(100_000, "a1.channels.c1.transactionCapacity = 500", "a1.sinks.k1.batch-size = 1000")(t, flume.V1_7)
}
