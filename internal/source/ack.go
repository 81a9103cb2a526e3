package source

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"flumetail/internal/event"
)

const (
	// stallTimeout is how long a request waits while nothing of its source becomes
	// safe. It is below the 20 s after which Flume's clients give up and resend.
	stallTimeout = 15 * time.Second
	// settleTime is how long a queued request may still take once its source stops.
	settleTime = 2 * time.Second
	// progressInterval is how often a waiting request looks for progress.
	progressInterval = 500 * time.Millisecond
)

var (
	errStalled  = errors.New("no collector is accepting events")
	errStopping = errors.New("the source is stopping")
)

var lastStream atomic.Uint64

// newStream names a connection or command. A name is never reused, since what a
// source queued may outlive it in a reload.
func newStream() uint64 { return 1<<63 | lastStream.Add(1) }

// acker delivers the requests of a sender that waits for a reply, one at a time.
// Requests that are to be in flight together need an acker each.
type acker struct {
	env    Env
	stream uint64
	safe   atomic.Int64 // leading events of the current request
	moved  chan struct{}
	notify func(events int)
}

func newAcker(env Env) *acker {
	a := &acker{env: env, stream: newStream(), moved: make(chan struct{}, 1)}
	a.notify = func(events int) {
		a.safe.Store(int64(events))
		select {
		case a.moved <- struct{}{}:
		default:
		}
	}
	return a
}

// deliver returns nil once all of b is safe. Otherwise the sender must be refused:
// the count says how many leading events are safe, and the rest are withdrawn.
func (a *acker) deliver(ctx context.Context, b *event.Batch) (safe int, err error) {
	total := b.Len()
	if total == 0 {
		return 0, nil
	}
	if err = a.awaitRoom(ctx); err == nil {
		b.Stream = a.stream
		a.safe.Store(0)
		a.env.Out.Send(b, a.notify)
		if err = a.awaitSafe(ctx, total); err != nil {
			a.env.Out.Withdraw(a.stream)
		}
		if safe = int(a.safe.Load()); safe == total {
			return safe, nil
		}
	}
	if errors.Is(err, errStalled) {
		a.env.Metrics.Failures.Add("stalled")
	}
	return safe, err
}

func (a *acker) awaitRoom(ctx context.Context) error {
	for watch := watchProgress(a.env); ctx.Err() == nil; {
		step, cancel := context.WithTimeout(ctx, progressInterval)
		err := a.env.Out.Wait(step)
		cancel()
		switch {
		case !errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			return err
		case watch.stalled():
			return errStalled
		}
	}
	return errStopping
}

func (a *acker) awaitSafe(ctx context.Context, total int) error {
	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	watch, stopped := watchProgress(a.env), ctx.Done()
	var settled <-chan time.Time
	for a.safe.Load() < int64(total) {
		select {
		case <-a.moved:
			watch.since = time.Now()
		case <-stopped:
			stopped, settled = nil, time.After(settleTime)
		case <-settled:
			return errStopping
		case <-tick.C:
			if watch.stalled() {
				return errStalled
			}
			if a.safe.Load() > 0 {
				// A refusal would now repeat the safe part, so let the spool take the rest.
				a.env.Out.MarkUnrepeatable(a.stream)
			}
		}
	}
	return nil
}

// progress tells a slow collector, which is waited for, from one that has stopped.
type progress struct {
	safe  *atomic.Int64
	seen  int64
	since time.Time
}

func watchProgress(env Env) progress {
	safe := &env.Metrics.EventsSafe
	return progress{safe: safe, seen: safe.Load(), since: time.Now()}
}

func (p *progress) stalled() bool {
	if safe := p.safe.Load(); safe != p.seen {
		p.seen, p.since = safe, time.Now()
	}
	return time.Since(p.since) >= stallTimeout
}
