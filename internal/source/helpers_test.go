package source

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/testkit"
)

// fakeOutput records events. They are safe at once unless it holds them.
type fakeOutput struct {
	mu         sync.Mutex
	events     []testkit.Event
	batches    int
	repeatable int  // events not marked Unrepeatable
	forgetful  bool // only counts
	holding    bool
	held       []func(events int)
	full       chan struct{} // Wait blocks until it is closed
	marked     int
	withdrawn  int
}

func (o *fakeOutput) Send(b *event.Batch, safe func(events int)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, body := range b.Bodies {
		if o.forgetful {
			break
		}
		headers := map[string]string{}
		for _, h := range slices.Concat(b.Shared, b.Own(i)) {
			headers[h.Key] = string(h.Value)
		}
		o.events = append(o.events, testkit.Event{Headers: headers, Body: string(body)})
	}
	if o.batches++; !b.Unrepeatable {
		o.repeatable += b.Len()
	}
	if o.holding {
		o.held = append(o.held, safe)
	} else if safe != nil {
		safe(b.Len())
	}
}

func (o *fakeOutput) Wait(ctx context.Context) error {
	if o.full == nil {
		return nil
	}
	select {
	case <-o.full:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (o *fakeOutput) MarkUnrepeatable(uint64) { o.with(func() { o.marked++ }) }
func (o *fakeOutput) Withdraw(uint64)         { o.with(func() { o.withdrawn++ }) }

// confirm makes leading events of the latest held batch safe.
func (o *fakeOutput) confirm(events int) { o.with(func() { o.held[len(o.held)-1](events) }) }

func (o *fakeOutput) with(use func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	use()
}

func (o *fakeOutput) await(t *testing.T, n int) (events []testkit.Event) {
	t.Helper()
	testkit.WaitFor(t, fmt.Sprint(n, " events"), func() bool {
		o.with(func() { events = slices.Clone(o.events) })
		return len(events) >= n
	})
	return events
}

func (o *fakeOutput) expect(t *testing.T, want ...string) []testkit.Event {
	t.Helper()
	events := o.await(t, len(want))
	if !slices.EqualFunc(events, want, func(e testkit.Event, body string) bool { return e.Body == body }) {
		t.Fatalf("got %.60q, want %.60q", events[:min(len(events), 20)], want[:min(len(want), 20)])
	}
	return events
}

func testEnv(out *fakeOutput) Env {
	return Env{Out: out, Log: slog.New(slog.DiscardHandler), Metrics: new(metrics.Source)}
}

func loopback(t *testing.T) config.Listener {
	return config.Listener{Bind: "127.0.0.1", Port: testkit.FreePort(t), MaxConnections: 16, IdleTimeout: time.Hour, MaxFrameBytes: 1 << 20}
}

// start opens and runs a source until stop is called or the test ends.
func start[C any](t *testing.T, open func(C, Env) (Source, error), cfg C, env Env) (stop func()) {
	t.Helper()
	s, err := open(cfg, env)
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		testkit.Must(t, <-done)
		testkit.Must(t, s.Close())
	})
	t.Cleanup(stop)
	return stop
}

// dial connects to a source and sends it text.
func dial(t *testing.T, cfg config.Listener, text string) net.Conn {
	t.Helper()
	c := testkit.Dial(t, cfg.Port)
	t.Cleanup(func() { _ = c.Close() })
	testkit.Must(t, c.SetDeadline(time.Now().Add(testkit.Patience)))
	say(t, c, text)
	return c
}

func say(t *testing.T, c net.Conn, text string) {
	t.Helper()
	_, err := c.Write([]byte(text))
	testkit.Must(t, err)
}

func hear(t *testing.T, c net.Conn, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c, got); string(got) != want {
		t.Fatalf("heard %.100q (%v), want %.100q", got[:n], err, want)
	}
}

func hearEnd(t *testing.T, c net.Conn) {
	t.Helper()
	if rest, err := io.ReadAll(c); len(rest) > 0 || err != nil {
		t.Fatalf("heard %.100q (%v), want the end", rest, err)
	}
}
