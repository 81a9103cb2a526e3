package agent

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/inspect"
	"flumetail/internal/route"
)

// retryInterval is how often to see whether a reload must still wait.
const retryInterval = 250 * time.Millisecond

// reloadUntilDone returns an error only if nothing is left running.
func (a *agent) reloadUntilDone(ctx context.Context, loaded stamp) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan stamp)
	if a.PollInterval > 0 {
		first := loaded
		watcher.Go(func() { watch(ctx, a.Input.Files, first, a.PollInterval, changed) })
	}
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if a.awaited != nil {
			retry = time.After(retryInterval)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-retry:
			if a.awaited.doomed() {
				continue
			}
			if a.awaited = nil; !stampOf(a.Input.Files...).equal(loaded) {
				continue // this is not the configuration that was asked for
			}
		case <-a.Reloads:
		case settled := <-changed:
			if now := stampOf(a.Input.Files...); now.equal(loaded) || !now.equal(settled) {
				continue // a signal came first, or the file is being written again
			}
		}
		loaded = stampOf(a.Input.Files...)
		if err := a.reload(); err != nil {
			return err
		}
	}
	return nil
}

// reload replaces the running configuration with the one on disk, or keeps it. It
// returns an error only if neither can run.
func (a *agent) reload() error {
	a.Supervisor.Reloading()
	defer a.Supervisor.Ready()
	a.awaited = nil
	old := a.running.Load()
	next, err := a.prepare(old)
	if err != nil || next == nil {
		a.reloaded("the configuration is unchanged", err)
		return nil
	}
	if err := old.stop(next.sources); err != nil {
		a.Log.Error("the old configuration did not stop cleanly", "error", err)
	}
	refusal := next.open()
	if refusal != nil {
		if next, err = a.restore(old, next.sources); err != nil {
			return fmt.Errorf("neither the new configuration nor the old one can be opened: %w", errors.Join(refusal, err))
		}
	}
	a.start(next)
	a.reloaded("reloaded the configuration", refusal)
	return nil
}

// prepare does all that can be done while old still runs, so that most mistakes
// disturb nothing. It returns nil if there is nothing to change.
func (a *agent) prepare(old *pipeline) (*pipeline, error) {
	cfg, err := a.load()
	if err != nil {
		return nil, err
	}
	next := a.newPipeline(cfg)
	unchanged := reflect.DeepEqual(cfg, old.cfg) && next.sinkKeys.equal(old.sinkKeys)
	for _, s := range cfg.Sources {
		switch r := old.sources[s.Name]; {
		case r == nil || !r.serves(s.Settings):
			unchanged = false
		case !readsFiles(s.Settings):
			next.sources[s.Name] = r
		}
	}
	if unchanged {
		return nil, nil
	}
	if err := errors.Join(a.claimState(cfg), route.CheckSpools(cfg, a.home), old.checkSpooling(), inspect.CheckKeys(cfg)); err != nil {
		return nil, err
	}
	if err := next.adoptDoomed(old); err != nil {
		return nil, err
	}
	if err := next.openEnds(func(s config.Source) bool { return !old.mayHold(s.Settings) }); err != nil {
		return nil, err
	}
	if err := old.pauseAdopted(next); err != nil {
		next.discard()
		return nil, err
	}
	return next, nil
}

// checkSpooling refuses to close a router whose events have nowhere to go.
func (p *pipeline) checkSpooling() error {
	if !slices.ContainsFunc(p.cfg.Sources, func(s config.Source) bool { return !readsFiles(s.Settings) }) {
		return nil
	}
	for _, c := range p.cfg.Channels {
		if m := p.metrics.Channel(c.Name); m.SpoolFailing.Load() && m.QueuedEvents.Load() > 0 {
			return fmt.Errorf("channel %s holds events that cannot be written to its spool; make room for them, then reload again", c.Name)
		}
	}
	return nil
}

// mayHold reports whether p may have a lock or a port that settings needs.
func (p *pipeline) mayHold(settings config.SourceSettings) bool {
	return readsFiles(settings) || port(settings) != "" &&
		slices.ContainsFunc(p.cfg.Sources, func(s config.Source) bool { return port(s.Settings) == port(settings) })
}

// restore opens a stopped pipeline again, around the sources that were kept. One
// source that no longer opens does not take the others with it.
func (a *agent) restore(old *pipeline, kept map[string]*runner) (*pipeline, error) {
	p := a.newPipeline(old.cfg)
	for _, s := range old.cfg.Sources {
		if p.sources[s.Name] = kept[s.Name]; kept[s.Name] == nil {
			_ = p.openSource(s) // its runner reports the failure
		}
	}
	err := p.open()
	if err != nil {
		for name, r := range kept {
			r.cancel()
			r.gate.open(old.router.Output(name))
			<-r.done
			_ = r.source.Close()
		}
	}
	return p, err
}

func (a *agent) reloaded(success string, err error) {
	if err == nil {
		a.reloadError.Store(nil)
		a.Log.Info(success, "config", a.home.ConfigPath)
	} else {
		a.reloadError.Store(new(err.Error()))
		LogError(a.Log, "cannot reload; the running configuration stays", err)
	}
	a.metrics.Reloaded(err)
}
