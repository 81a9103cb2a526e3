package source

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

type echoSource struct{ *listener }

func (s echoSource) Run(ctx context.Context) error {
	return s.serve(ctx, func(_ context.Context, c net.Conn) error {
		_, err := io.Copy(c, c)
		return err
	})
}

func startEcho(t *testing.T, cfg config.Listener) (l *listener, stop func()) {
	stop = start(t, func(cfg config.Listener, env Env) (_ Source, err error) {
		l, err = listen(cfg, nil, env)
		return echoSource{l}, err
	}, cfg, testEnv(nil))
	return l, stop
}

func TestBusyPortIsAStartError(t *testing.T) {
	cfg := loopback(t)
	startEcho(t, cfg)
	if _, err := listen(cfg, nil, testEnv(nil)); err == nil || !strings.Contains(err.Error(), cfg.Address()) {
		t.Errorf("got %v", err)
	}
}

func TestSilentConnectionIsClosed(t *testing.T) {
	cfg := loopback(t)
	cfg.IdleTimeout = 20 * time.Millisecond
	startEcho(t, cfg)
	hearEnd(t, testkit.Dial(t, cfg.Port))
}

func TestClientWaitsForAFreeConnection(t *testing.T) {
	cfg := loopback(t)
	cfg.MaxConnections = 1
	l, _ := startEcho(t, cfg)
	first := dial(t, cfg, "1")
	hear(t, first, "1")
	second := dial(t, cfg, "2")
	testkit.WaitFor(t, "the limit", func() bool { return l.env.Metrics.Failures.Counts()["connection_limit"] > 0 })
	if open := l.env.Metrics.OpenConnections.Load(); open != 1 {
		t.Errorf("%d open connections", open)
	}
	testkit.Must(t, first.Close())
	hear(t, second, "2")

	third := dial(t, cfg, "3")
	testkit.WaitFor(t, "the idle connection to give way", func() (gone bool) {
		l.each(func(c *conn) {
			c.update(func() {
				if gone = !c.reading.IsZero(); gone {
					c.reading = c.reading.Add(-crowdedIdleTimeout)
				}
			})
		})
		return gone
	})
	hearEnd(t, second)
	hear(t, third, "3")
}

func TestStopCutsAClientThatDoesNotRead(t *testing.T) {
	cfg := loopback(t)
	l, stop := startEcho(t, cfg)
	c := dial(t, cfg, "")
	for chunk := make([]byte, 1<<20); ; {
		testkit.Must(t, c.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
		if _, err := c.Write(chunk); err != nil {
			break
		}
	}
	stop()
	if open := l.env.Metrics.OpenConnections.Load(); open != 0 {
		t.Errorf("%d open connections", open)
	}
}
