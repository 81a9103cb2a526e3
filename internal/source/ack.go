package source

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// settleTime is how long a queued request may still take once its source stops.
const settleTime = 2 * time.Second

var lastStream atomic.Uint64

// newStream names a connection or command. A name is never reused, since what a
// source queued may outlive it in a reload.
func newStream() uint64 { return 1<<63 | lastStream.Add(1) }

// acker delivers the requests of a sender that waits for a reply, one at a time.
// Requests that are to be in flight together need an acker each.
type acker struct {
	*intake
	stream uint64
	safe   atomic.Int64 // leading events of the current request
	moved  chan struct{}
	notify func(events int)
	tick   *time.Ticker // runs only while a request waits
}

func newAcker(in *intake) *acker {
	a := &acker{intake: in, stream: newStream(), moved: make(chan struct{}, 1), tick: time.NewTicker(time.Hour)}
	a.tick.Stop()
	a.notify = func(events int) {
		a.safe.Store(int64(events))
		select {
		case a.moved <- struct{}{}:
		default:
		}
	}
	return a
}

// deliver returns nil once all of a request's events are safe. Otherwise the sender
// must be refused: the count says how many leading events are safe, and the rest
// are withdrawn. The error is errStalled, errStopping or that of decode.
func (a *acker) deliver(ctx context.Context, decode decoder) (safe int, err error) {
	a.safe.Store(0)
	total, err := a.queue(ctx, a.stream, decode, a.notify)
	if total > 0 {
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

// undelivered reports whether an error of deliver is no fault of the request.
func undelivered(err error) bool { return errors.Is(err, errStalled) || errors.Is(err, errStopping) }

func (a *acker) awaitSafe(ctx context.Context, total int) error {
	a.tick.Reset(progressInterval)
	defer a.tick.Stop()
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
		case <-a.tick.C:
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
