package source_test

import (
	"fmt"
	"testing"

	"flumetail/internal/testkit"
)

func TestSendersThatReadNoReplySurviveAnOutageAndARestart(t *testing.T) {
	t.Parallel()
	for _, conf := range [][]string{{"type = netcat", "bind = 127.0.0.1"}, {"type = syslogtcp", "host = 127.0.0.1"}} {
		port := testkit.FreePort(t)
		h := testkit.NewHost(t, testkit.Under("a1.sources.r1", append(conf, fmt.Sprint("port = ", port))...))
		h.Start()
		c, lines := testkit.Dial(t, port), testkit.Lines("a", 300)
		_, err := c.Write([]byte(testkit.Text(lines)))
		testkit.Must(t, err)
		testkit.Must(t, c.Close())
		h.WaitFor("the first event", func() bool { read, _ := h.Metric("flumetail_read_events_total"); return read > 0 })
		h.Stop()
		h.Run()
		h.Collector.InOrder(lines)
		h.Stop()
	}
}
