package intercept

import (
	"log/slog"
	"time"

	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/throttle"
)

// Reasons in a source's Failures.
const (
	reasonSlow    = "slow_regex"
	reasonDate    = "unparsable_date"
	reasonCharset = "charset"
)

// slowTime is how long a regex may hold its source before the operator is told.
var slowTime = 10 * time.Second

// reporter tells the operator about the events that one interceptor cannot handle.
type reporter struct {
	log      *slog.Logger
	counters *metrics.Source
}

// failure returns a function that counts one kind of failure, and logs it now
// and then. The error must not quote the event, which may hold what is to be masked.
func (r reporter) failure(reason, message string) func(error) {
	var t throttle.Throttle
	return func(err error) {
		r.counters.Failures.Add(reason)
		if events, log := t.Fail(); log {
			r.log.Warn(message, "error", err, "events", events)
		}
	}
}

// eachEvent makes an interceptor of a function that runs a regex on one event, and
// whose only error is an interruption.
func (r reporter) eachEvent(search func(b *event.Batch, i int, s *scratch) error) interceptor {
	var slow, lost throttle.Throttle
	after := slowTime
	warn := func() {
		r.counters.Failures.Add(reasonSlow)
		if _, log := slow.Fail(); log {
			r.log.Warn("a regex is holding up its source, which waits for it; simplify the regex", "after", after.String())
		}
	}
	return func(b *event.Batch, s *scratch) {
		defer time.AfterFunc(after, warn).Stop()
		for i, body := range b.Bodies {
			if b.Dropped(i) || search(b, i, s) == nil {
				continue
			}
			if s.withheld = !b.Unrepeatable; s.withheld {
				r.log.Warn("a regex was interrupted; its events will be read again")
				return
			}
			b.Drop(i) // not even the spool may have it: it may hold what was to be masked
			r.counters.LostBytes.Add(int64(len(body)))
			if events, log := lost.Fail(); log {
				r.log.Error("lines are lost: a regex was interrupted on an event that cannot be read again; simplify the regex", "events", events)
			}
		}
	}
}
