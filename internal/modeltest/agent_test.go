//go:build unix

package modeltest

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/route"
	"flumetail/internal/sink"
	"flumetail/internal/spool"
	"flumetail/tailer"
)

const idleTimeout = 20 * time.Second

// health is how the collector answers.
type health int32

const (
	healthy health = iota
	down
	slow
	picky // refuses more than three events
	forgetful
)

var errCrashed, errUnreachable = errors.New("crashed"), errors.New("unreachable")

// agent is one life of the process.
type agent struct {
	*world
	tailer *tailer.Tailer
	router *route.Router
	cancel context.CancelFunc
	done   sync.WaitGroup
	calls  sync.WaitGroup
	batch  event.Batch

	fuse    atomic.Int32 // the steps of state and spool writes until a crash
	crashed atomic.Bool

	callsToStall atomic.Int32
	stalls       chan time.Duration
}

func (w *world) startAgent(fuse int) *agent {
	a := &agent{world: w, stalls: make(chan time.Duration)}
	a.fuse.Store(int32(fuse))
	channel, null := config.Default[config.Channel](), config.Default[config.Null]()
	channel.Name, channel.Durable, null.BatchSize = "c", w.Durable, 10
	var err error
	a.router, err = route.New(&config.Config{
		Agent: "a", Channels: []config.Channel{*channel},
		Sources: []config.Source{{Name: "r", Channels: []string{"c"}}},
		Sinks:   []config.Sink{{Name: "k", Channel: "c", Settings: null}},
	}, route.Env{
		Sinks: map[string]sink.Sink{"k": collector{a}}, Log: w.log, Home: route.Home{StateDir: filepath.Join(w.dir, "state"), Agent: "a"},
		Spool: spool.Options{SegmentBytes: 4 << 10, BeforeStep: func(spool.Step) error { return a.step() }},
	})
	if err != nil && a.crashed.Load() {
		return a
	}
	must(err)
	patterns := []tailer.Pattern{{Dir: w.path(""), Name: w.matches}}
	if w.Layout == archivedInView {
		patterns = append(patterns, tailer.Pattern{Dir: w.path("old"), Name: w.matches})
	}
	a.tailer, err = tailer.Open(tailer.Options{
		Groups:       []tailer.Group{{Name: "g", Patterns: patterns}},
		PositionFile: filepath.Join(w.dir, "state", "position.json"),
		IdleTimeout:  idleTimeout, PollOnly: true, Window: w.Window, MaxOpen: w.MaxOpen,
		Log:     slog.New(stallingLog{w.log.Handler(), a}),
		Exclude: func(string) bool { a.stall(); return false },
		Hook:    func(string, string) error { return a.step() },
	})
	must(err)
	var ctx context.Context
	ctx, a.cancel = context.WithCancel(context.Background())
	a.done.Go(func() { must(a.tailer.Run(ctx, a)) })
	return a
}

// step lets nothing more reach the disk once the fuse has burnt down.
func (a *agent) step() error {
	if a.fuse.Add(-1) == 0 {
		a.crash()
	}
	if a.crashed.Load() {
		return errCrashed
	}
	return nil
}

// stall is called wherever the tailer calls out: between listing a name and
// looking at its file, at each thing that it logs, and at each batch.
func (a *agent) stall() {
	if a.callsToStall.Add(-1) == 0 {
		select {
		case length := <-a.stalls:
			time.Sleep(length)
		default:
		}
	}
}

type stallingLog struct {
	slog.Handler
	agent *agent
}

func (l stallingLog) Handle(ctx context.Context, record slog.Record) error {
	defer l.agent.stall()
	return l.Handler.Handle(ctx, record)
}

func (a *agent) crash() {
	if !a.crashed.Swap(true) {
		a.model.crash(a.Durable)
	}
}

func (a *agent) stop() {
	if a.tailer == nil {
		return
	}
	a.cancel()
	a.done.Wait()
	err := errors.Join(a.router.Close(context.Background()), a.tailer.Close())
	if a.calls.Wait(); !a.crashed.Load() {
		must(err)
		a.model.each(func(l *line) { l.handedOn = false })
	}
}

func (a *agent) Send(lines *tailer.Batch, safe func(int)) {
	defer a.stall()
	if a.crashed.Load() {
		safe(len(lines.Bodies)) // lets the dead wind down; nothing is saved any more
		return
	}
	texts := make([]string, len(lines.Bodies))
	for i, body := range lines.Bodies {
		texts[i] = string(body)
	}
	a.model.with(texts, func(l *line) { l.handedOn = true })
	a.batch.Reset()
	a.batch.Stream, a.batch.Unrepeatable, a.batch.Bodies = lines.Stream, lines.Unrepeatable, append(a.batch.Bodies, lines.Bodies...)
	if a.AdvancesEarly {
		safe(len(texts))
		safe = func(int) {}
	}
	reported := 0
	a.router.Output("r").Send(&a.batch, func(n int) {
		if !a.crashed.Load() {
			a.model.with(texts[reported:n], func(l *line) { l.handedOn, l.safe = false, time.Now() })
		}
		reported = n
		safe(n)
	})
}

func (a *agent) MarkUnrepeatable(stream uint64) { a.router.Output("r").MarkUnrepeatable(stream) }

// collector is the agent's sink.
type collector struct{ *agent }

func (c collector) Send(spans []avrorpc.Span, done func(error)) {
	state, delay := health(c.health.Load()), time.Millisecond
	if state == slow {
		delay = 300 * time.Millisecond
	}
	c.calls.Go(func() {
		time.Sleep(delay)
		var bodies []string
		var decoder avrorpc.Decoder
		for _, span := range spans {
			must(decoder.Decode(span, func(e avrorpc.Event) { bodies = append(bodies, string(e.Body)) }))
		}
		switch {
		case state == down || c.crashed.Load():
			done(errUnreachable)
		case state == picky && len(bodies) > 3:
			done(avrorpc.ErrRefused)
		case state == forgetful && c.health.CompareAndSwap(int32(forgetful), int32(healthy)):
			c.model.store(bodies, true)
			done(errUnreachable)
		default:
			c.model.store(bodies, false)
			done(nil)
		}
	})
}

func (collector) Close() error { return nil }

func (w *world) matches(name string) bool {
	return strings.HasSuffix(name, ".log") && !strings.Contains(name, "-") || w.GenerationsMatch && name != "old"
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}
