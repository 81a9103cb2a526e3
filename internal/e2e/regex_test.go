package e2e

import (
	"strings"
	"syscall"
	"testing"

	. "flumetail/internal/testkit"
)

func masking(pattern string) string {
	return Under("a1.sources.r1", "interceptors = i1", "interceptors.i1.type = search_replace",
		"interceptors.i1.replaceString = masked", "interceptors.i1.searchPattern = "+pattern)
}

// heldUp starts an agent whose regex never ends on the second line, and returns the lines as masked.
func heldUp(t *testing.T) (*Host, []string) {
	h := NewHost(t, Taildir, masking("secret|(a|aa){1,99}(?=b)"))
	run := strings.Repeat("a", 100)
	h.Append("a.log", []string{"1 secret", run + " secret", "3 secret"})
	h.Run()
	h.AwaitMetric("flumetail_read_events_total", 3)
	h.Configure(Taildir, masking("secret"))
	return h, []string{"1 masked", run + " masked", "3 masked"}
}

func TestARunawayRegexLosesNothing(t *testing.T) {
	scenarios{
		"at_a_stop": func(t *testing.T) {
			needsUnix(t)
			h, want := heldUp(t)
			h.Stop()
			h.Start()
			inOrder(t, h, want)
		},
		"at_a_reload": func(t *testing.T) {
			needsUnix(t)
			h, want := heldUp(t)
			h.Signal(syscall.SIGHUP)
			inOrder(t, h, want)
		},
	}.run(t)
}
