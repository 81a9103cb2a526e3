package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

type scenarios map[string]func(*testing.T)

// run runs each scenario as a parallel subtest.
func (s scenarios) run(t *testing.T) {
	t.Parallel()
	for name, scenario := range s {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t)
		})
	}
}

// started returns a running host whose a.log, of the returned lines, has been acknowledged.
func started(t *testing.T, conf ...string) (*Host, []string) {
	h := NewHost(t, append([]string{Taildir}, conf...)...)
	sent := h.Append("a.log", Lines("sent", 100))
	h.Run()
	h.Collector.Await(sent)
	h.AwaitBacklog(0)
	return h, sent
}

// finish ends a tailing agent once it has nothing left to send, and then runs it with
// --once, so that anything it would have sent later, or on its next start, arrives now.
func finish(t *testing.T, h *Host) {
	t.Helper()
	h.AwaitBacklog(0)
	h.Stop()
	h.Start("--once")
	if code := h.Exit(); code != 0 {
		t.Fatalf("--once exited with %d", code)
	}
}

// exactlyOnce requires that a tailing agent delivers these lines and, ever after, no more.
func exactlyOnce(t *testing.T, h *Host, want ...[]string) {
	t.Helper()
	h.Collector.Await(want...)
	finish(t, h)
	h.Collector.ExactlyOnce(want...)
}

// inOrder is exactlyOnce in the given order.
func inOrder(t *testing.T, h *Host, want ...[]string) {
	t.Helper()
	exactlyOnce(t, h, want...)
	h.Collector.InOrder(want...)
}

// stopAfter is inOrder for sources other than TAILDIR: a clean stop sends what is left.
func stopAfter(t *testing.T, h *Host, want ...[]string) {
	t.Helper()
	h.Collector.Await(want...)
	h.Stop()
	h.Collector.InOrder(want...)
}

// awaitOutage waits until the agent has failed to reach a collector.
func awaitOutage(h *Host) { h.AwaitMetric("flumetail_sink_failures_total", 1) }

// awaitPosition waits until Flume's position file has a.log at pos.
func awaitPosition(h *Host, pos int) {
	h.WaitFor("the position file", func() bool {
		positions, _ := h.Positions()
		return slices.ContainsFunc(positions, func(p Position) bool { return p.File == h.Path("a.log") && p.Pos == int64(pos) })
	})
}

// awaitRolled waits until the files that file_roll wrote under pattern hold want.
func awaitRolled(h *Host, pattern, want string) {
	h.WaitFor("the lines in "+pattern, func() bool {
		var got strings.Builder
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			content, _ := os.ReadFile(file)
			got.Write(content)
		}
		return got.String() == want
	})
}

// slow accepts every call after a delay, as a distant collector would.
func slow(delay time.Duration) Policy {
	return func(Call) Verdict {
		time.Sleep(delay)
		return OK
	}
}

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
}

func needsUnix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a Unix shell or signals")
	}
}
