package avroclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/sink"
)

// A single event that is refused is tried again, since the collector's channel may only be full.
const firstPause, lastPause = 50 * time.Millisecond, 3200 * time.Millisecond

// sender delivers batches in order. Unlike the agent it gives up, when each host has failed once.
type sender struct {
	sinks     []sink.Sink
	balance   bool
	batchSize int

	current      int // of sinks
	limit        int // of a call's events: batchSize, or less after refusals
	acknowledged int
}

func newSender(cfg *config.Client) (*sender, error) {
	size := cfg.Sinks[0].Settings.MaxBatch()
	s := &sender{balance: cfg.Balance, batchSize: size, limit: size}
	for _, host := range cfg.Sinks {
		opened, err := sink.Open(host, slog.New(slog.DiscardHandler), new(metrics.Sink))
		if err != nil {
			s.close()
			return nil, err
		}
		s.sinks = append(s.sinks, opened)
	}
	return s, nil
}

func (s *sender) close() {
	for _, opened := range s.sinks {
		_ = opened.Close() // an avro sink has nothing to flush
	}
}

func (s *sender) send(ctx context.Context, batch *avrorpc.Batch) error {
	for sent, pause := 0, firstPause; sent < batch.Len(); {
		count := min(s.limit, batch.Len()-sent)
		switch err := s.callAny(ctx, batch.Span(sent, sent+count)); {
		case err == nil:
			if pause > firstPause { // the size was not the trouble
				s.limit, pause = s.batchSize, firstPause
			}
			sent, s.acknowledged = sent+count, s.acknowledged+count
		case !errors.Is(err, avrorpc.ErrRefused):
			return err
		case count > 1:
			s.limit = count / 2
		case pause > lastPause:
			return fmt.Errorf("%w, even of one event: its channel is full, or the line is too long for it", err)
		default:
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
			pause *= 2
		}
	}
	return nil
}

func (s *sender) callAny(ctx context.Context, events avrorpc.Span) (failures error) {
	for range s.sinks {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcome := make(chan error, 1)
		s.sinks[s.current].Send([]avrorpc.Span{events}, func(err error) { outcome <- err })
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-outcome:
			if err != nil || s.balance {
				s.current = (s.current + 1) % len(s.sinks)
			}
			if err == nil {
				return nil
			}
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
