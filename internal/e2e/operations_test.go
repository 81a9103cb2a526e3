package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "flumetail/internal/testkit"
)

func TestOperations(t *testing.T) {
	const mistake = "a1.sinks.k1.port = 45x5"
	scenarios{
		"flume_json_metrics": func(t *testing.T) {
			port := FreePort(t)
			h := NewHost(t, Taildir)
			h.Args = []string{"-Dflume.monitoring.type=http", fmt.Sprint("-Dflume.monitoring.port=", port)}
			h.Append("a.log", Lines("a", 100))
			h.Run()
			h.WaitFor("100 events in Flume's JSON", func() bool {
				var got map[string]map[string]string
				return json.Unmarshal([]byte(Get(port, "/metrics")), &got) == nil &&
					got["SINK.k1"]["EventDrainSuccessCount"] == "100" && got["SOURCE.r1"]["EventAcceptedCount"] == "100"
			})
		},
		"prometheus_shows_the_backlog": func(t *testing.T) {
			h := NewHost(t, Taildir)
			lines := h.Append("a.log", Lines("a", 100))
			h.Start()
			h.AwaitBacklog(len(Text(lines)))
			h.Collector.Up()
			h.AwaitBacklog(0)
			if n := int(h.Collector.Count.Load()); n != len(lines) {
				t.Fatalf("the backlog is 0 after %d of %d lines", n, len(lines))
			}
		},
		"a_mistake_stops_the_start": func(t *testing.T) {
			h := NewHost(t, Taildir, mistake)
			h.Start()
			if code := h.Exit(); code == 0 || !strings.Contains(h.Log(), "a1.sinks.k1.port") {
				t.Fatalf("exited with %d; want a failure that names the key", code)
			}
		},
		"reload_repeats_nothing_while_positions_cannot_be_saved": func(t *testing.T) {
			needsUnix(t)
			h, sent := started(t)
			obstacle := filepath.Join(h.Dir, "position.json.flumetail.tmp")
			WaitFor(t, "a moment between two saves", func() bool { return os.MkdirAll(filepath.Join(obstacle, "x"), 0o755) == nil })
			unsaved := h.Append("a.log", Lines("unsaved", 5))
			h.Collector.Await(unsaved)
			h.AwaitLog("cannot save positions")
			h.Configure(Taildir, "a1.sources.r1.fileHeader = true")
			h.Signal(syscall.SIGHUP)
			h.AwaitLog("reloaded the configuration")
			Must(t, os.RemoveAll(obstacle))
			exactlyOnce(t, h, sent, unsaved, h.Append("a.log", Lines("more", 5)))
		},
		"reload_keeps_the_last_good_configuration": func(t *testing.T) {
			needsUnix(t)
			h, sent := started(t)
			h.Configure(Taildir, mistake)
			h.Signal(syscall.SIGHUP)
			h.AwaitLog("a1.sinks.k1.port")
			more := h.Append("a.log", Lines("more", 5))
			h.Collector.Await(more)
			h.Configure(Taildir, "a1.sources.r1.filegroups = f1 f2", "a1.sources.r1.filegroups.f2 = @DIR/logs/other")
			h.Signal(syscall.SIGHUP)
			exactlyOnce(t, h, sent, more, h.Append("other", Lines("other", 5)))
		},
	}.run(t)
}
