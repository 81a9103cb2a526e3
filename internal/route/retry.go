package route

import (
	"math/rand/v2"
	"time"
)

const (
	minRest, maxRest = 50 * time.Millisecond, 5 * time.Second
	// A ceiling is held for ceilingTime once a size has been refused
	// ceilingStrikes times while its half went through.
	ceilingStrikes = 3
	ceilingTime    = time.Minute
)

// restTime is the pause after so many failures in a row, with jitter.
func restTime(failures int) time.Duration {
	least := min(minRest<<min(failures-1, 10), maxRest*2/3)
	return least + rand.N(least/2)
}

// sizer finds how many events a sink takes in a call. FAILED gives no reason, so
// only its pattern tells a batch that is too large from a collector that is full.
type sizer struct {
	batchSize int
	limit     int

	largestAcked int
	lastRefused  int
	ackedSince   bool // since the last refusal
	strikes      int
	ceiling      int
	ceilingEnd   time.Time
}

func (s *sizer) acked(events int, now time.Time) {
	s.largestAcked, s.ackedSince = max(s.largestAcked, events), true
	if events >= s.lastRefused {
		s.strikes = 0
	}
	most := s.batchSize
	if now.Before(s.ceilingEnd) {
		most = s.ceiling
	}
	s.limit = min(max(s.limit, 2*events), most)
}

// refused halves the limit, and reports whether a ceiling is now held.
func (s *sizer) refused(events int, now time.Time) (held bool) {
	switch {
	case events <= s.largestAcked: // the size was not the cause
		s.largestAcked, s.strikes, s.ceilingEnd = 0, 0, time.Time{}
	case s.ackedSince && events/2 <= s.largestAcked:
		s.strikes++
		if held = s.strikes >= ceilingStrikes; held {
			s.ceiling, s.ceilingEnd = s.largestAcked, now.Add(ceilingTime)
		}
	}
	s.lastRefused, s.ackedSince = events, false
	s.limit = min(s.limit, max(events/2, 1))
	return held
}
