package agent

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/route"
	"flumetail/internal/source"
	"flumetail/internal/testkit"
)

// stuck blocks until it is closed, as a write to a full pipe or a read from a dead mount does.
type stuck chan struct{}

func (s stuck) Write(p []byte) (int, error) { <-s; return len(p), nil }
func (s stuck) Run(context.Context) error   { <-s; return nil }
func (stuck) Close() error                  { return nil }

// prompt is a source that stops when it is told to.
type prompt struct{ closed bool }

func (*prompt) Run(ctx context.Context) error { <-ctx.Done(); return nil }
func (p *prompt) Close() error                { p.closed = true; return nil }

func TestRunReturnsInTimeThoughItIsStuck(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.opts.StateDir = r.Conf // once it is freed, it ends before it opens a socket
	synctest.Test(t, func(t *testing.T) {
		log := make(stuck)
		defer close(log)
		r.opts.Log = slog.New(slog.NewTextHandler(log, nil))
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		start := time.Now()
		wantError(t, Run(ctx, r.opts), "could not stop within 10 seconds")
		if took := time.Since(start) - time.Hour; took != 9500*time.Millisecond {
			t.Fatal("the stop took ", took)
		}
	})
}

func TestAStuckSourceDoesNotKeepTheOthersFromSaving(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		flush, cancel := after(ctx, flushLimit)
		defer cancel()
		a := &agent{flush: flush, metrics: metrics.NewRegistry("test")}
		p := a.newPipeline(new(config.Config))
		var err error
		p.router, err = route.New(p.cfg, route.Env{Home: route.Home{StateDir: testkit.TempDir(t)}})
		testkit.Must(t, err)
		dead, healthy := make(stuck), new(prompt)
		defer close(dead)
		for name, s := range map[string]source.Source{"dead": dead, "healthy": healthy} {
			p.sources[name] = &runner{source: s, done: make(chan struct{})}
			p.sources[name].start()
		}

		start := time.Now()
		stop()
		wantError(t, p.stop(nil), "source dead does not stop")
		if took := time.Since(start); !healthy.closed || took != flushLimit {
			t.Fatalf("closed: %v, after %v", healthy.closed, took)
		}
	})
}
