package source

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/event"
)

func threeEvents(b *event.Batch) error {
	b.Bodies = make([][]byte, 3)
	return nil
}

func TestDeliver(t *testing.T) {
	const almost = stallTimeout - time.Second
	type rig struct {
		*fakeOutput
		env  Env
		stop func()
	}
	for name, c := range map[string]struct {
		full            bool
		drive           func(rig)
		safe, withdrawn int
		marked          bool
		err             error
	}{
		"acknowledged": {drive: func(r rig) { r.confirm(3) }, safe: 3},
		"outage":       {drive: func(rig) {}, withdrawn: 1, err: errStalled},
		"no room":      {full: true, drive: func(rig) {}, err: errStalled},
		"outage midway": {
			drive: func(r rig) { r.confirm(1) }, safe: 1, marked: true, withdrawn: 1, err: errStalled,
		},
		"slow collector": {safe: 3, marked: true, drive: func(r rig) {
			for events := range 3 {
				time.Sleep(almost)
				r.confirm(events + 1)
			}
		}},
		"long queue": {full: true, safe: 3, drive: func(r rig) {
			for range 3 {
				time.Sleep(almost)
				r.env.Metrics.EventsSafe.Add(1)
			}
			close(r.full)
			synctest.Wait()
			r.confirm(3)
		}},
		"stopped":              {drive: func(r rig) { r.stop() }, withdrawn: 1, err: errStopping},
		"stopped without room": {full: true, drive: func(r rig) { r.stop() }, err: errStopping},
		"acknowledged while stopping": {safe: 3, drive: func(r rig) {
			r.stop()
			time.Sleep(settleTime - time.Millisecond)
			r.confirm(3)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				out := &fakeOutput{holding: true}
				if c.full {
					out.full = make(chan struct{})
				}
				ctx, stop := context.WithCancel(t.Context())
				defer stop()
				r := rig{out, testEnv(out), stop}
				go func() { synctest.Wait(); c.drive(r) }()
				safe, err := newAcker(newIntake(r.env)).deliver(ctx, threeEvents)
				if safe != c.safe || !errors.Is(err, c.err) || out.withdrawn != c.withdrawn || out.marked > 0 != c.marked {
					t.Errorf("%d safe, %v, withdrawn %d times, marked %d times", safe, err, out.withdrawn, out.marked)
				}
			})
		})
	}
}
