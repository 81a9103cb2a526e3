package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "flumetail/internal/testkit"
)

func TestTail(t *testing.T) {
	scenarios{
		"existing_appended_and_new_files": func(t *testing.T) {
			h := NewHost(t, Taildir)
			old := h.Append("a.log", Lines("old", 250))
			h.Append("a.log.txt", Lines("unmatched", 3))
			h.Run()
			h.Collector.Await(old)
			exactlyOnce(t, h, old, h.Append("a.log", Lines("more", 7)), h.Append("b.log", Lines("new", 5)))
		},
		"headers": func(t *testing.T) {
			h := NewHost(t, Taildir, Under("a1.sources.r1", "fileHeader = true", "byteOffsetHeader = True", "headers.f1.app.name = shop"))
			h.Write("a.log", "one\r\ntwo\n")
			h.Run()
			inOrder(t, h, []string{"one", "two"})
			want := map[string]string{"file": h.Path("a.log"), "byteoffset": "5", "app.name": "shop"}
			if got := h.Collector.Events()[1].Headers; !maps.Equal(got, want) {
				t.Fatalf("headers %v, want %v", got, want)
			}
		},
		"bytes_pass_through": func(t *testing.T) {
			h := NewHost(t, Taildir)
			lines := h.Append("a.log", []string{"日志", "", "\xc8\xd5\xd6\xbe", "a\rb", "a\x00b", strings.Repeat("x", 3<<20), "end"})
			h.Run()
			inOrder(t, h, lines)
		},
		"half_written_line_waits": func(t *testing.T) {
			h := NewHost(t, Taildir)
			h.Write("a.log", "whole\nhal")
			h.Run()
			awaitPosition(h, len("whole\n"))
			h.Write("a.log", "f\nanother hal")
			stopAfter(t, h, []string{"whole", "half"})
			h.Start()
			h.AwaitMetric("flumetail_tracked_files", 1)
			h.Write("a.log", "f\n")
			inOrder(t, h, []string{"whole", "half", "another half"})
		},
		"skip_to_end_skips_only_old_content": func(t *testing.T) {
			h := NewHost(t, Taildir, "a1.sources.r1.skipToEnd = true")
			history := h.Append("a.log", Lines("history", 50))
			h.Run()
			awaitPosition(h, len(Text(history)))
			live := h.Append("a.log", Lines("live", 5))
			h.Collector.Await(live)
			h.Stop()
			born := h.Append("b.log", Lines("born while stopped", 5))
			h.Start()
			exactlyOnce(t, h, live, born)
		},
		"takes_over_a_flume_position_file": func(t *testing.T) {
			h := NewHost(t, Taildir)
			sent, unsent := h.Append("a.log", Lines("sent", 40)), h.Append("a.log", Lines("unsent", 40))
			inode := Inode(t, h.Path("a.log"))
			json := fmt.Appendf(nil, `[{"inode":%d,"pos":%d,"file":%q}]`, inode, len(Text(sent)), h.Path("a.log"))
			Must(t, os.WriteFile(filepath.Join(h.Dir, "position.json"), json, 0o644))
			h.Run()
			stopAfter(t, h, unsent)
			got, err := h.Positions()
			if want := []Position{{Inode: inode, Pos: int64(len(h.Read("a.log"))), File: h.Path("a.log")}}; !slices.Equal(got, want) {
				t.Fatalf("positions %v (%v), want %v", got, err, want)
			}
		},
		"directory_appears_later": func(t *testing.T) {
			h, first := started(t, "a1.sources.r1.filegroups = f1 f2", "a1.sources.r1.filegroups.f2 = @DIR/logs/late/.*")
			exactlyOnce(t, h, first, h.Append("late/b", Lines("late", 5)))
		},
	}.run(t)
}
