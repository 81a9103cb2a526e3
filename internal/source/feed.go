package source

import (
	"context"
	"time"

	"flumetail/internal/event"
)

// feed queues the events of one stream whose sender gets no reply.
type feed struct {
	event.Batch
	env Env
	// settled is closed when the latest batch is safe. Only Env.Once needs to know.
	settled chan struct{}
}

func newFeed(env Env) *feed {
	return &feed{env: env, Stream: newStream(), Unrepeatable: true}
}

// flush queues the batch and empties it. It waits for room until ctx ends, and
// then queues regardless: the events have been read, and exist nowhere else.
func (f *feed) flush(ctx context.Context) {
	defer f.Reset()
	total := f.Len()
	if total == 0 {
		return
	}
	_ = f.env.Out.Wait(ctx)
	if !f.env.Once {
		f.env.Out.Send(&f.Batch, nil)
		return
	}
	settled := make(chan struct{})
	f.settled = settled
	f.env.Out.Send(&f.Batch, func(events int) {
		if events == total {
			close(settled)
		}
	})
}

// finish ends a Run that has nothing more to send.
func (f *feed) finish(ctx context.Context) {
	if f.env.Once && f.settled == nil {
		return
	}
	select {
	case <-f.settled:
	case <-ctx.Done():
	}
}

// outlive returns a context that ends some time after ctx.
func outlive(ctx context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return longer, func() { stop(); cancel() }
}
