package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	. "flumetail/internal/testkit"
)

// failover prefers the host's collector to the one on the spare port.
func failover(spare int) string {
	return Text([]string{
		"a1.sinks = k1 k2", AvroSink("k2", "c1", spare), "a1.sinkgroups = g",
		Under("a1.sinkgroups.g", "sinks = k1 k2", "processor.type = failover", "processor.maxpenalty = 1000",
			"processor.priority.k1 = 10", "processor.priority.k2 = 5"),
	})
}

// secondChannel makes r1 feed c2 as well, whose sink k2 sends to the given collector.
func secondChannel(c *Collector) string {
	return Text([]string{
		"a1.sinks = k1 k2", AvroSink("k2", "c2", c.Port),
		"a1.channels = c1 c2", "a1.channels.c2.type = memory", "a1.sources.r1.channels = c1 c2",
	})
}

// chain stamps, filters, extracts the level and masks card numbers.
var chain = Under("a1.sources.r1",
	"interceptors = time site drop level mask",
	"interceptors.time.type = timestamp",
	"interceptors.site.type = static",
	"interceptors.site.key = site",
	"interceptors.site.value = east",
	"interceptors.drop.type = regex_filter",
	"interceptors.drop.regex = ^DEBUG(?! keep)",
	"interceptors.drop.excludeEvents = true",
	"interceptors.level.type = regex_extractor",
	`interceptors.level.regex = ^(\\p{Upper}+)`,
	"interceptors.level.serializers = s",
	"interceptors.level.serializers.s.name = level",
	"interceptors.mask.type = search_replace",
	`interceptors.mask.searchPattern = (\\d{4})\\d{8}`,
	"interceptors.mask.replaceString = $1xxxx")

func TestRouting(t *testing.T) {
	scenarios{
		"deflate": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sinks.k1.compression-type = deflate")
			h.Collector.Deflate = true
			lines := h.Append("a.log", Lines("a", 1000))
			h.Run()
			inOrder(t, h, lines)
		},
		"failover_and_back": func(t *testing.T) {
			spare := NewCollector(t).Up()
			h, sent := started(t, failover(spare.Port))
			h.Collector.Down()
			during := h.Append("a.log", Lines("during", 300))
			spare.Await(during)
			h.AwaitBacklog(0)
			spare.InOrder(during)

			h.Collector.Up()
			written := len(sent) + len(during)
			h.WaitFor("the return to the preferred collector", func() bool {
				written += len(h.Append("a.log", []string{fmt.Sprint("probe ", written)}))
				return int(h.Collector.Count.Load()) > len(sent)
			})
			written += len(h.Append("a.log", Lines("after", 100)))
			h.Collector.Await(Lines("after", 100))
			finish(t, h)
			if got := int(h.Collector.Count.Load() + spare.Count.Load()); got != written {
				t.Fatalf("%d events arrived, want %d", got, written)
			}
		},
		"load_balance": func(t *testing.T) {
			other := NewCollector(t).Up()
			h := NewHost(t, Taildir, "a1.sinks = k1 k2", AvroSink("k2", "c1", other.Port), "a1.sinkgroups = g",
				"a1.sinkgroups.g.sinks = k1 k2", "a1.sinkgroups.g.processor.type = load_balance")
			h.Append("a.log", Lines("a", 10000))
			h.Run()
			h.WaitFor("every line", func() bool { return h.Collector.Count.Load()+other.Count.Load() >= 10000 })
			finish(t, h)
			if a, b := h.Collector.Count.Load(), other.Count.Load(); a+b != 10000 || min(a, b) < 2000 {
				t.Fatalf("split %d and %d", a, b)
			}
		},
		"replicating_with_one_side_down": func(t *testing.T) {
			late := NewCollector(t)
			h := NewHost(t, Taildir, secondChannel(late), "a1.channels.c2.capacity = 200", "a1.channels.c2.keep-alive = 1")
			lines := h.Append("a.log", Lines("a", 1000))
			h.Run()
			h.Collector.Await(lines[:1])
			h.AwaitMetric("flumetail_sink_failures_total", 3)
			late.Up().Await(lines)
			inOrder(t, h, lines)
			late.InOrder(lines)
		},
		"interceptors_and_multiplexing": func(t *testing.T) {
			alarms := NewCollector(t).Up()
			h := NewHost(t, Taildir, secondChannel(alarms), chain,
				Under("a1.sources.r1.selector", "type = multiplexing", "header = level", "mapping.ERROR = c2", "default = c1"))
			h.Write("a.log", "DEBUG noise\nDEBUG keep\nINFO card 123456789012\nERROR boom\n")
			h.Run()
			inOrder(t, h, []string{"DEBUG keep", "INFO card 1234xxxx"})
			alarms.InOrder([]string{"ERROR boom"})
			if got := alarms.Events()[0].Headers; got["site"] != "east" || got["level"] != "ERROR" || len(got["timestamp"]) != 13 {
				t.Fatalf("headers %v", got)
			}
		},
		"file_roll": func(t *testing.T) {
			h := NewHost(t, Taildir, Under("a1.sinks.k1", "type = file_roll", "sink.directory = @DIR", "sink.rollInterval = 0"))
			lines := h.Append("a.log", Lines("a", 250))
			h.Start()
			awaitRolled(h, filepath.Join(h.Dir, "[0-9]*-1"), Text(lines))
		},
	}.run(t)
}
