package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/inspect"
)

const progressInterval = 200 * time.Millisecond

// patience is how long Once waits while nothing is delivered. Tests shorten it.
var patience = 30 * time.Second

// runsOnce reports whether a source has an end, and logs it if not.
func (p *pipeline) runsOnce(s config.Source) bool {
	endless := port(s.Settings) != ""
	switch cfg := s.Settings.(type) {
	case *config.Exec:
		endless = inspect.FollowsFiles(cfg)
	case *config.Seq:
		endless = cfg.TotalEvents == math.MaxInt64
	}
	if endless {
		p.Log.Info("not started with --once, because it has no end", "source", s.Name, "type", s.Settings.Type())
	}
	return !endless
}

// sendOnce stops p, and returns nil only if all that exists has been acknowledged.
func (a *agent) sendOnce(ctx context.Context, p *pipeline) error {
	sending, giveUp := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		giveUp(p.watchProgress(sending))
	}()
	err := p.finish(sending)
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted")
	} else if errors.Is(err, context.Canceled) {
		err = context.Cause(sending)
	}
	giveUp(nil)
	<-watched
	if err = errors.Join(err, a.stop()); err != nil {
		return fmt.Errorf("not everything was sent; the next run resumes from here: %w", err)
	}
	events, _ := p.acknowledged()
	a.Log.Info("everything is acknowledged", "events", events, "took", time.Since(a.started).Round(time.Millisecond).String())
	return nil
}

// finish waits until the sources have ended and the channels are empty.
func (p *pipeline) finish(ctx context.Context) error {
	var errs []error
	for name, r := range p.sources {
		select {
		case <-r.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if r.err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", name, r.err))
		}
	}
	return errors.Join(append(errs, p.router.Drain(ctx))...)
}

// watchProgress reports progress until ctx ends, or returns why there is none.
func (p *pipeline) watchProgress(ctx context.Context) error {
	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	var seen, total int64
	for moved := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		if p.Progress != nil {
			left := p.backlogBytes()
			for _, c := range p.cfg.Channels {
				left += p.metrics.Channel(c.Name).SpoolBytes.Load()
			}
			total = max(total, left)
			p.Progress(total-left, total)
		}
		count, awaitingReply := p.acknowledged()
		for name := range p.sources {
			count += p.metrics.Source(name).EventsSafe.Load()
		}
		if count != seen {
			seen, moved = count, time.Now()
		} else if time.Since(moved) >= patience && !awaitingReply {
			return p.stall()
		}
	}
}

// acknowledged counts the events that all sinks have stored. awaitingReply is set
// while a sink that has not failed has a call within its request-timeout.
func (p *pipeline) acknowledged() (events int64, awaitingReply bool) {
	for name := range p.sinks {
		m := p.metrics.Sink(name)
		events += m.EventsAcked.Load()
		awaitingReply = awaitingReply || m.CallsInFlight.Load() > 0 && !m.Failing.Load()
	}
	return events, awaitingReply
}

func (p *pipeline) stall() error {
	for _, k := range p.cfg.Sinks {
		if m := p.metrics.Sink(k.Name); m.Failing.Load() && m.LastFailure.Load() != nil {
			return fmt.Errorf("nothing was delivered for %s: sink %s: %s", patience, k.Name, m.LastFailure.Load().Message)
		}
	}
	for name, r := range p.sources {
		if ended, _ := r.ended(); !ended {
			return fmt.Errorf("nothing was delivered for %s, and source %s has not ended", patience, name)
		}
	}
	return fmt.Errorf("nothing was delivered for %s", patience)
}
