package sink

import (
	"context"
	"time"

	"flumetail/avrorpc"
)

// store is the part of a local sink that does the work, on one goroutine.
type store interface {
	// commit stores all of the calls, or none.
	commit(calls []call) error
	// tick is called at the interval that startLocal was given.
	tick()
	close() error
}

// local runs a store. The calls that come during one commit share the next.
type local struct {
	waiting *queue
	stop    context.CancelFunc
	stopped chan struct{}
	err     error // of closing the store
}

func startLocal(s store, interval time.Duration) *local {
	ctx, stop := context.WithCancel(context.Background())
	l := &local{waiting: newQueue(), stop: stop, stopped: make(chan struct{})}
	go l.run(ctx, s, interval)
	return l
}

func (l *local) Send(events []avrorpc.Span, done func(error)) { l.waiting.add(call{events, done}) }

func (l *local) Close() error {
	l.stop()
	<-l.stopped
	return l.err
}

func (l *local) run(ctx context.Context, s store, interval time.Duration) {
	defer close(l.stopped)
	ticks := time.Tick(interval) // nil without an interval
	var calls []call
	for ctx.Err() == nil {
		select {
		case <-l.waiting.ready:
			calls = l.waiting.take(calls)
			finish(calls, s.commit(calls))
		case <-ticks:
			s.tick()
		case <-ctx.Done():
		}
	}
	l.waiting.close()
	l.err = s.close()
}

// stateless is a store with nothing to roll or release.
type stateless struct{}

func (stateless) tick()        {}
func (stateless) close() error { return nil }
