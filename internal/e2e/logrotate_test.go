package e2e

import (
	"fmt"
	"testing"

	. "flumetail/internal/testkit"
)

// Each mode rotates three times: with the agent delivering, cut off from its collector,
// or stopped; and with a pattern that matches the live name alone, or the rotated ones too.
func TestLogrotate(t *testing.T) {
	NeedsLogrotate(t)
	const olddir = "olddir old\ncreateolddir 0755"
	modes := map[string]func(round int) string{
		"create":                func(int) string { return "create" },
		"copytruncate":          func(int) string { return "copytruncate" },
		"compress":              func(int) string { return "create\ncompress" },
		"delaycompress":         func(int) string { return "create\ncompress\ndelaycompress" },
		"copytruncate_compress": func(int) string { return "copytruncate\ncompress" },
		"olddir_compress":       func(int) string { return "create\ncompress\n" + olddir },
		"olddir_copytruncate":   func(int) string { return "copytruncate\n" + olddir },
		// A day passes with each round.
		"dateext": func(round int) string { return fmt.Sprintf("create\ndateext\ndateformat -%%Y%%m0%d", round+1) },
	}
	phases := map[string]struct{ before, after func(*Host) }{
		"running": {func(*Host) {}, func(*Host) {}},
		"outage":  {func(h *Host) { h.Collector.Down() }, func(h *Host) { awaitOutage(h); h.Collector.Up() }},
		"stopped": {func(h *Host) { h.Stop() }, func(h *Host) { h.Start() }},
	}
	all := scenarios{}
	for mode, directives := range modes {
		for when, phase := range phases {
			for matching, pattern := range map[string]string{"live_name": "", "rotated_names": rotatedNamesMatch} {
				all[mode+"/"+when+"/"+matching] = func(t *testing.T) {
					h, sent := started(t, pattern)
					want := [][]string{sent}
					phase.before(h)
					for round := range 3 {
						want = append(want, h.Append("a.log", Lines(fmt.Sprint("generation ", round), 2000)))
						h.Logrotate("a.log", "rotate 9\n"+directives(round))
					}
					want = append(want, h.Append("a.log", Lines("live", 100)))
					phase.after(h)
					inOrder(t, h, want...)
				}
			}
		}
	}
	all.run(t)
}
