package route

import (
	"log/slog"
	"time"

	"flumetail/internal/throttle"
)

// maxFlaps is how often in quick succession a fault is logged as new.
const maxFlaps = 3

// fault logs one kind of failure when it begins, now and then while it lasts, and when it ends.
type fault struct {
	throttle throttle.Throttle
	told     bool
	flaps    int
	ended    time.Time
}

func (f *fault) warn(log *slog.Logger, message string, args ...any) {
	failures, tell := f.throttle.Fail()
	if !tell {
		return
	}
	if f.told = true; failures > 1 {
		args = append(args, "times", failures)
	}
	log.Warn(message, args...)
}

func (f *fault) end(log *slog.Logger, message string) {
	if !f.told {
		return
	}
	if f.flaps++; time.Since(f.ended) >= throttle.Interval {
		f.flaps = 0
	}
	if f.flaps < maxFlaps {
		f.throttle.Recover()
	}
	f.told, f.ended = false, time.Now()
	log.Info(message)
}
