//go:build interop

package agent

import (
	"encoding/json"
	"fmt"
	"testing"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

// monitored sends 250 lines through a file channel, and returns the monitoring JSON.
func monitored(t *testing.T, h *testkit.Host) (beans map[string]map[string]string) {
	port := testkit.FreePort(t)
	h.Configure(testkit.Taildir, testkit.Under("a1.channels.c1", "type = file", "checkpointDir = @DIR/checkpoint", "dataDirs = @DIR/data"))
	h.Args = []string{"-Dflume.monitoring.type=http", fmt.Sprint("-Dflume.monitoring.port=", port)}
	h.Append("a.log", testkit.Lines("a", 250))
	h.Run()
	h.WaitFor("the count", func() bool {
		return json.Unmarshal([]byte(testkit.Get(port, "/metrics")), &beans) == nil &&
			beans["SINK.k1"]["EventDrainSuccessCount"] == "250" && beans["SOURCE.r1"]["EventAcceptedCount"] == "250"
	})
	h.Kill()
	return beans
}

func TestInteropMonitoringJSON(t *testing.T) {
	ours := monitored(t, testkit.NewHost(t))
	flume.Each(t, func(t *testing.T, v flume.Version) {
		for component, java := range monitored(t, v.NewHost(t)) {
			for key := range java {
				if _, ok := ours[component][key]; !ok {
					t.Errorf("%s lacks %s", component, key)
				}
			}
			for _, key := range []string{"Type", "StopTime", "ChannelCapacity", "EventReceivedCount", "EventPutSuccessCount", "Open", "Closed", "Unhealthy"} {
				if ours[component][key] != java[key] {
					t.Errorf("%s %s is %q, and %q in Java", component, key, ours[component][key], java[key])
				}
			}
		}
	})
}
