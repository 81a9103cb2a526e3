package sink

import (
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"net/netip"
	"testing"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func TestAvroDialsOnDemandAndAgain(t *testing.T) {
	c := testkit.NewCollector(t)
	s, m := open(t, avroTo(c.Port))
	wantReason(t, send(s, "early"), "connect")
	c.Up()
	testkit.Must(t, <-start(s, nil))
	testkit.Must(t, send(s, "a"))
	c.SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Failed })
	wantReason(t, send(s, "refused"), "refused")
	c.SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Hangup })
	wantReason(t, send(s, "cut"), "disconnected")
	c.SetPolicy(nil)
	testkit.Must(t, send(s, "b"))
	testkit.Must(t, s.Close())
	c.InOrder([]string{"a", "b"})
	if got := [3]int64{m.ConnectionsFailed.Load(), m.ConnectionsCreated.Load(), m.ConnectionsClosed.Load()}; got != [3]int64{1, 2, 2} {
		t.Fatal("failed, created, closed:", got)
	}
}

func TestAvroDrainsBeforeAReset(t *testing.T) {
	c := testkit.NewCollector(t).Up()
	calls, release := make(chan int), make(chan bool)
	c.SetPolicy(func(call testkit.Call) testkit.Verdict {
		calls <- call.Conn
		<-release
		return testkit.OK
	})
	cfg := avroTo(c.Port)
	cfg.ResetConnectionInterval = time.Nanosecond
	s, _ := open(t, cfg)
	first := start(s, encode(nil, "a"))
	old := <-calls
	second := start(s, encode(nil, "b"))
	close(release)
	if <-calls == old || len(first) == 0 {
		t.Fatal("the second call did not wait for a new connection")
	}
	testkit.Must(t, errors.Join(<-first, <-second))
	c.InOrder([]string{"a", "b"})
}

func TestAvroTimesOutAndCloses(t *testing.T) {
	c := testkit.NewCollector(t).Up()
	c.SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Silent })
	cfg := avroTo(c.Port)
	cfg.RequestTimeout = 50 * time.Millisecond
	hasty, _ := open(t, cfg)
	wantReason(t, send(hasty, "a"), "timeout")

	s, m := open(t, avroTo(c.Port))
	outcome := start(s, encode(nil, "a"))
	testkit.WaitFor(t, "a connection", func() bool { return m.ConnectionsCreated.Load() == 1 })
	if testkit.Must(t, s.Close()); len(outcome) == 0 {
		t.Fatal("Close returned before done had run")
	}
	wantReason(t, <-outcome, "closed")
	wantReason(t, send(s, "late"), "closed")
}

func TestProbe(t *testing.T) {
	c := testkit.NewCollector(t)
	cfg := avroTo(c.Port)
	probe := func() error { return Probe(t.Context(), config.Sink{Settings: cfg}) }
	wantReason(t, probe(), "connect")
	c.Up()
	testkit.Must(t, probe())
	testkit.Must(t, Probe(t.Context(), config.Sink{Settings: &config.Null{}}))
	if c.Count.Load() > 0 {
		t.Fatal("the probe sent an event")
	}
	web := httptest.NewServer(nil)
	defer web.Close()
	cfg.Port = int(netip.MustParseAddrPort(web.Listener.Addr().String()).Port())
	wantReason(t, probe(), "handshake")
	cfg.TLS.Enabled = true
	wantReason(t, probe(), "tls")
	wantReason(t, fmt.Errorf("%w: %w", avrorpc.ErrConnect, &net.DNSError{}), "dns")
}
