package source

import (
	"context"
	"strconv"

	"flumetail/internal/config"
)

type seqSource struct {
	total int64
	env   Env
}

// OpenSeq returns a source of the numbers from zero.
func OpenSeq(cfg *config.Seq, env Env) (Source, error) {
	return &seqSource{total: cfg.TotalEvents, env: env}, nil
}

func (s *seqSource) Run(ctx context.Context) error {
	f := newFeed(s.env)
	f.Unrepeatable = false // the next start counts from zero again
	var digits []byte
	for next := int64(0); next < s.total && ctx.Err() == nil; f.flush(ctx) {
		for ; next < s.total && f.Len() < maxBatchLines; next++ {
			digits = strconv.AppendInt(digits[:0], next, 10)
			f.Add(f.Copy(digits))
		}
	}
	f.finish(ctx)
	return nil
}

func (*seqSource) Close() error { return nil }
