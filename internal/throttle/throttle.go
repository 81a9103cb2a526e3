// Package throttle keeps a failure that repeats from flooding the log.
package throttle

import (
	"sync"
	"time"
)

// Interval is the least time between two messages about one failure.
const Interval = time.Minute

// Throttle follows one kind of failure. The zero value is ready, and safe for concurrent use.
type Throttle struct {
	mu       sync.Mutex
	failures int
	logged   time.Time
}

// Fail counts a failure. It says to log the first one, and then one each Interval.
func (t *Throttle) Fail() (failures int, log bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures++
	if log = t.failures == 1 || time.Since(t.logged) >= Interval; log {
		t.logged = time.Now()
	}
	return t.failures, log
}

// Recover ends a run of failures and returns its length, 0 if there was none.
func (t *Throttle) Recover() (failures int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	failures, t.failures = t.failures, 0
	return failures
}
