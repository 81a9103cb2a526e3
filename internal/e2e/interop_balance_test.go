//go:build interop

package e2e

import (
	"fmt"
	"slices"
	"testing"

	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

// balanced is a way to spread one file over three collectors.
type balanced struct {
	conf func(ports []int) string
	// flume and flumetail are the lines that each collector gets. One that gets none is down.
	flume, flumetail []int
	tolerance        int
}

const balancedLines = 30_000 // 300 calls

func sinkGroup(keys ...string) func([]int) string {
	return func(ports []int) string {
		return Text([]string{
			"a1.sinks = k1 k2 k3", AvroSink("k1", "c1", ports[0]), AvroSink("k2", "c1", ports[1]), AvroSink("k3", "c1", ports[2]),
			"a1.sinkgroups = g", "a1.sinkgroups.g.sinks = k1 k2 k3", Under("a1.sinkgroups.g.processor", append(keys, "type = load_balance")...),
		})
	}
}

func hostsOfOneSink(ports []int) string {
	return Under("a1.sinks.k1", "client.type = default_loadbalance", "hosts = a b c",
		"hosts.a = "+Address(ports[0]), "hosts.b = "+Address(ports[1]), "hosts.c = "+Address(ports[2]))
}

func TestInteropLoadBalance(t *testing.T) {
	thirds, halves := []int{10_000, 10_000, 10_000}, []int{15_000, 15_000, 0}
	versionScenarios{
		"round_robin":           balanced{sinkGroup(), thirds, thirds, 1000}.compare,
		"random":                balanced{sinkGroup("selector = random"), thirds, thirds, 5000}.compare,
		"hosts":                 balanced{hostsOfOneSink, thirds, thirds, 1000}.compare,
		"one_down_with_backoff": balanced{sinkGroup("backoff = true"), halves, halves, 1000}.compare,
		// An intended difference: Flume gives every turn of the dead sink to the next one.
		"one_down": balanced{sinkGroup(), []int{20_000, 10_000, 0}, halves, 1000}.compare,
	}.run(t)
}

func (b balanced) compare(t *testing.T, v flume.Version) {
	b.require(t, "Flume", v.NewHost(t), b.flume)
	b.require(t, "flumetail", NewHost(t), b.flumetail)
}

// require wants each line at one collector, in the file's order and in about the given shares.
func (b balanced) require(t *testing.T, agent string, h *Host, shares []int) {
	collectors := []*Collector{h.Collector, NewCollector(t), NewCollector(t)}
	h.Configure(Taildir, shortWait, b.conf([]int{collectors[0].Port, collectors[1].Port, collectors[2].Port}))
	for i, c := range collectors {
		if shares[i] > 0 {
			c.Up()
		}
	}
	lines := make([]string, balancedLines)
	for i := range lines {
		lines[i] = fmt.Sprintf("line %05d", i)
	}
	h.Append("a.log", lines)
	h.Start()
	h.WaitFor("every line", func() bool {
		return collectors[0].Count.Load()+collectors[1].Count.Load()+collectors[2].Count.Load() >= balancedLines
	})
	h.Kill()
	var all []string
	for i, c := range collectors {
		bodies := c.Bodies()
		if !slices.IsSorted(bodies) {
			t.Errorf("%s: collector %d got its lines out of order", agent, i+1)
		}
		if n := len(bodies); n < shares[i]-b.tolerance || n > shares[i]+b.tolerance {
			t.Errorf("%s: collector %d got %d lines, want about %d", agent, i+1, n, shares[i])
		}
		all = append(all, bodies...)
	}
	if slices.Sort(all); !slices.Equal(all, lines) {
		t.Errorf("%s: %d events arrived, which are not each of the %d lines once", agent, len(all), len(lines))
	}
}
