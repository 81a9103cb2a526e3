package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

const rotatedNamesMatch = "a1.sources.r1.filegroups.f1 = @DIR/logs/a.log.*"

func TestRotation(t *testing.T) {
	scenarios{
		"renamed_to_a_matching_name": func(t *testing.T) {
			h, sent := started(t, rotatedNamesMatch)
			h.Rename("a.log", "a.log.1")
			exactlyOnce(t, h, sent, h.Append("a.log", Lines("next", 100)))
		},
		"renamed_away_and_still_written": func(t *testing.T) {
			h, sent := started(t)
			h.Rename("a.log", "a.log.1")
			next := h.Append("a.log", Lines("next", 100))
			h.Collector.Await(next)
			exactlyOnce(t, h, sent, next, h.Append("a.log.1", Lines("straggler", 100)))
		},
		"renamed_while_stopped": func(t *testing.T) {
			h, sent := started(t)
			h.Stop()
			rest := h.Append("a.log", Lines("rest", 300))
			h.Rename("a.log", "a.log.1")
			next := h.Append("a.log", Lines("next", 100))
			h.Start()
			inOrder(t, h, sent, rest, next)
		},
		"compressed_while_stopped": func(t *testing.T) {
			h, sent := started(t)
			h.Stop()
			rest := h.Append("a.log", Lines("rest", 100))
			h.Rename("a.log", "a.log.1")
			h.Gzip("a.log.1")
			next := h.Append("a.log", Lines("next", 300))
			h.Start()
			inOrder(t, h, sent, rest, next)
		},
		"compressed_to_a_matching_name": func(t *testing.T) {
			h, sent := started(t, rotatedNamesMatch)
			more := h.Append("a.log", Lines("more", 5000))
			h.Collector.Await(more)
			h.Rename("a.log", "a.log.1")
			h.Gzip("a.log.1")
			exactlyOnce(t, h, sent, more, h.Append("a.log", Lines("next", 100)))
		},
		"copytruncate": func(t *testing.T) {
			h, sent := started(t)
			rest := h.Append("a.log", Lines("rest", 100))
			h.CopyTruncate("a.log", "a.log.1")
			exactlyOnce(t, h, sent, rest, h.Append("a.log", Lines("next", 500)))
		},
		"replaced_by_longer_content_while_stopped": func(t *testing.T) {
			h, sent := started(t)
			h.Stop()
			Must(t, os.Truncate(h.Path("a.log"), 0))
			next := h.Append("a.log", Lines("another file in the same inode", 300))
			h.Start()
			inOrder(t, h, sent, next)
		},
		"files_that_begin_alike": func(t *testing.T) {
			h := NewHost(t, Taildir)
			banner := Lines("#banner", 200)
			a, b := h.Append("a.log", slices.Concat(banner, Lines("a", 9))), h.Append("b.log", slices.Concat(banner, Lines("b", 9)))
			h.Run()
			exactlyOnce(t, h, a, b)
		},
		"deleted_file_is_released": func(t *testing.T) {
			needsLinux(t)
			h, _ := started(t)
			h.Remove("a.log")
			awaitRelease(h)
			h.Stop()
		},
		"deleted_during_an_outage": func(t *testing.T) {
			h, lines := deletedDuringAnOutage(t)
			h.Collector.Up()
			inOrder(t, h, lines)
		},
		"deleted_during_an_outage_then_killed": func(t *testing.T) {
			needsLinux(t)
			h, lines := deletedDuringAnOutage(t)
			awaitRelease(h)
			h.Kill()
			h.Run()
			inOrder(t, h, lines)
		},
		"damaged_position_file": func(t *testing.T) {
			h, sent := started(t)
			h.Stop()
			Must(t, os.WriteFile(filepath.Join(h.Dir, "position.json"), []byte(`[{"inode":12,"po`), 0o644))
			rest := h.Append("a.log", Lines("rest", 100))
			h.Start()
			inOrder(t, h, sent, rest)
		},
		"more_files_than_descriptors": func(t *testing.T) {
			needsUnix(t)
			h := NewHost(t, Taildir)
			h.Limits = "-n 256"
			var all []string
			for i := range 2000 {
				all = append(all, h.Append(fmt.Sprintf("%d.log", i), Lines(fmt.Sprint("file ", i), 3))...)
			}
			h.Run()
			exactlyOnce(t, h, all)
		},
		"backlog_does_not_starve_a_quiet_file": func(t *testing.T) {
			h := NewHost(t, Taildir)
			h.Collector.SetPolicy(slow(50 * time.Millisecond))
			busy := h.Append("busy.log", Lines("busy", 500000))
			h.Run()
			h.Collector.Await(busy[:1])
			h.Collector.Await(h.Append("quiet.log", Lines("quiet", 1)))
			if n := int(h.Collector.Count.Load()); n > len(busy)/10 {
				t.Fatalf("the quiet file waited for %d lines of the busy one", n)
			}
		},
	}.run(t)
}

func deletedDuringAnOutage(t *testing.T) (*Host, []string) {
	h, sent := started(t)
	h.Collector.Down()
	rest := h.Append("a.log", Lines("rest", 30000))
	h.AwaitBacklog(len(Text(rest)))
	h.Remove("a.log")
	awaitOutage(h)
	return h, slices.Concat(sent, rest)
}

func awaitRelease(h *Host) {
	h.WaitFor("the deleted file to be closed", func() bool { return !slices.Contains(h.OpenFiles(), h.Path("a.log")+" (deleted)") })
}

// This is the run that `make test-windows` makes. It uses only what every system has,
// and on Windows it shows that the agent never stands in a writer's way.
func TestPortableRotation(t *testing.T) {
	t.Parallel()
	h, sent := started(t)
	want := [][]string{sent}
	write := func(tag string) { want = append(want, h.Append("a.log", Lines(tag, 500))) }

	write("before a rename")
	h.Rename("a.log", "a.log.1")
	write("before a copy")
	h.Collector.Await(want...)
	h.CopyTruncate("a.log", "a.log.2")
	write("before a deletion")
	h.Collector.Await(want...)
	h.Remove("a.log")
	h.WaitFor("the deleted file's name to be free", func() bool {
		// Until the agent closes it, Wine reopens a deleted file, and old Windows refuses its name.
		return !Exists(h.Path("a.log")) && os.WriteFile(h.Path("a.log"), nil, 0o644) == nil
	})
	write("before a kill")
	awaitPosition(h, len(h.Read("a.log")))
	h.Kill()

	write("while stopped")
	h.Rename("a.log", "a.log.3")
	write("after it all")
	h.Start("--once")
	if code := h.Exit(); code != 0 {
		t.Fatalf("--once exited with %d", code)
	}
	h.Collector.InOrder(want...)
}
