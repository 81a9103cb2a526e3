package source

import (
	"context"

	"golang.org/x/sync/semaphore"

	"flumetail/internal/event"
)

// intake decodes and queues a source's requests, one at a time. An event of one
// byte on the wire takes dozens in a batch, so only the request whose turn it is
// has a batch, and only until it is queued.
type intake struct {
	env   Env
	turn  *semaphore.Weighted // guards batch
	batch event.Batch
}

// decoder adds a request's events to an empty batch. Those of one source never run at once.
type decoder func(*event.Batch) error

func newIntake(env Env) *intake { return &intake{env: env, turn: semaphore.NewWeighted(1)} }

// queue sends a request's events once the channels have room, and returns their number.
func (in *intake) queue(ctx context.Context, stream uint64, decode decoder, safe func(events int)) (int, error) {
	watch := watchProgress(in.env)
	if !in.turn.TryAcquire(1) {
		if err := watch.await(ctx, func(ctx context.Context) error { return in.turn.Acquire(ctx, 1) }); err != nil {
			return 0, err
		}
	}
	defer in.turn.Release(1)
	defer in.batch.Release()
	if err := decode(&in.batch); err != nil || in.batch.Len() == 0 {
		return 0, err
	}
	if err := watch.await(ctx, in.env.Out.Wait); err != nil {
		return 0, err
	}
	in.batch.Stream = stream
	in.env.Out.Send(&in.batch, safe)
	return in.batch.Len(), nil
}
