// Package agent wires a configuration's sources, router and sinks together, and
// runs, reloads and stops them.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/route"
	"flumetail/internal/source"
	"flumetail/internal/statedir"
)

const (
	// hurryAfter is how long sources that are stopping wait for sinks, before the spool takes over.
	hurryAfter = time.Second
	// flushLimit is how long after the request to stop calls in flight are given up,
	// which leaves time to spool and to save positions.
	flushLimit = 7500 * time.Millisecond
	// stopLimit is when Run returns even if something, such as a dead mount, holds it.
	stopLimit = 9500 * time.Millisecond
)

// Options says what to run, and how.
type Options struct {
	Input   config.Input
	Version string
	Log     *slog.Logger
	// StateDir is empty for the default.
	StateDir                        string
	WebListenAddress, WebConfigFile string

	// Reloads delivers requests to load the configuration again.
	Reloads <-chan struct{}
	// PollInterval is how often to look for a changed configuration; zero means never.
	PollInterval time.Duration
	Supervisor   Supervisor

	// Once makes Run send what exists and return.
	Once bool
	// Progress, unless nil, is told several times a second how many bytes Once has sent.
	Progress func(done, total int64)
}

// Supervisor is told what the agent is doing.
type Supervisor interface {
	Ready()
	Reloading()
	Stopping()
	Watchdog(ctx context.Context, healthy func(context.Context) error)
}

type agent struct {
	Options
	started time.Time
	home    route.Home
	unlock  func() error // nil while there is no state folder
	metrics *metrics.Registry
	unsaved source.Unsaved
	// flush ends flushLimit after the request to stop.
	flush context.Context

	// Only the goroutine of run changes these.
	running     atomic.Pointer[pipeline]
	ready       atomic.Bool
	reloadError atomic.Pointer[string]
	awaited     *runner // whose deleted files hold up a reload
}

// Run runs an agent until ctx ends, and returns at most 10 seconds after that.
func Run(ctx context.Context, opts Options) error {
	flush, cancelFlush := after(ctx, flushLimit)
	defer cancelFlush()
	overdue, cancelOverdue := after(ctx, stopLimit)
	defer cancelOverdue()

	a := &agent{Options: opts, started: time.Now(), metrics: metrics.NewRegistry(opts.Version), unsaved: source.Unsaved{}, flush: flush}
	result := make(chan error, 1)
	go func() { result <- a.run(ctx) }()
	select {
	case err := <-result:
		return err
	case <-overdue.Done():
		return errors.New("could not stop within 10 seconds; the next start resumes from the positions last saved")
	}
}

// after returns a context that ends some time after ctx does.
func after(ctx context.Context, delay time.Duration) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(delay, cancel) })
	return late, func() { stop(); cancel() }
}

func (a *agent) run(ctx context.Context) error {
	loaded := stampOf(a.Input.Files...)
	cfg, err := a.load()
	if err != nil {
		return err
	}
	a.Input.Agent = cfg.Agent // a reload must not turn into another agent
	if a.home, err = statedir.Locate(a.Input, a.StateDir); err != nil {
		return err
	}
	a.Log.Info("starting", "version", a.Version, "agent", cfg.Agent, "config", a.home.ConfigPath, "state", a.home.StateDir)
	defer a.releaseState()
	if err := a.claimState(cfg); err != nil {
		return err
	}
	stopServing, err := a.serve()
	if err != nil {
		return err
	}
	defer stopServing()

	p := a.newPipeline(cfg)
	if err := p.open(); err != nil {
		return err
	}
	a.start(p)
	if a.Once {
		return a.sendOnce(ctx, p)
	}
	a.Log.Info("ready", "sources", len(cfg.Sources), "sinks", len(cfg.Sinks))
	if err := a.reloadUntilDone(ctx, loaded); err != nil {
		return err
	}
	a.Log.Info("stopping")
	if err := a.stop(); err != nil {
		return err
	}
	a.Log.Info("stopped")
	return nil
}

func (a *agent) load() (*config.Config, error) {
	cfg, warnings, err := config.Load(a.Input)
	logWarnings(a.Log, warnings)
	return cfg, err
}

// start runs an open pipeline and makes it the one that is shown.
func (a *agent) start(p *pipeline) {
	p.start()
	a.running.Store(p)
	a.metrics.Show(p.layout())
	if !a.ready.Swap(true) {
		a.Supervisor.Ready()
	}
}

func (a *agent) stop() error {
	a.ready.Store(false)
	a.Supervisor.Stopping()
	if err := a.running.Load().stop(nil); err != nil {
		return fmt.Errorf("the stop was not clean: %w", err)
	}
	return nil
}
