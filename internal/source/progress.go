package source

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

const (
	// stallTimeout is how long a request waits while nothing of its source becomes
	// safe. It is below the 20 s after which Flume's clients give up and resend.
	stallTimeout = 15 * time.Second
	// progressInterval is how often a waiting request looks for progress.
	progressInterval = 500 * time.Millisecond
)

var (
	errStalled  = errors.New("no collector is accepting events")
	errStopping = errors.New("the source is stopping")
)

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

// noWait is a context that has ended.
var noWait = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

// await lets wait block until the source stalls or stops.
func (p *progress) await(ctx context.Context, wait func(context.Context) error) error {
	if ctx.Err() == nil && wait(noWait) == nil { // the usual case needs no timer
		return nil
	}
	for ctx.Err() == nil {
		step, cancel := context.WithTimeout(ctx, progressInterval)
		err := wait(step)
		cancel()
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, context.DeadlineExceeded):
			return errStopping
		case p.stalled():
			return errStalled
		}
	}
	return errStopping
}
