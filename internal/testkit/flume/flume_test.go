//go:build interop

package flume_test

import (
	"strconv"
	"testing"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

// The rig is checked against Java alone, so that a failure elsewhere points at flumetail.
func TestInteropFlumeDeliversThroughFlumeToTheRig(t *testing.T) {
	for _, v := range []flume.Version{flume.V1_11, flume.V1_9, flume.V1_7} {
		t.Run(string(v), func(t *testing.T) {
			t.Parallel()
			tier := v.NewCollector(t, flume.FileChannel).Up()
			h := v.NewHost(t, testkit.Taildir, "a1.sinks.k1.port = "+strconv.Itoa(tier.Port))
			lines := h.Append("a.log", testkit.Lines("a", 300))
			h.Start()
			tier.Out.InOrder(lines)
		})
	}
}
