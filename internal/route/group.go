package route

import (
	"math/rand/v2"
	"time"

	"flumetail/internal/config"
)

// group is sinks that act as one. An ungrouped sink is a group by itself.
type group struct {
	index    int // among its channel's
	settings config.Group
	members  []*member // by falling priority, for failover
	next     int       // whose turn it is, for round robin
	ready    list[lane]
}

// pick returns the sink for the next call, or nil if the call must wait. A sink
// under penalty gets it only if no other is in order.
func (g *group) pick(now time.Time) *member {
	first := 0
	if g.settings.Processor == config.LoadBalance {
		if first = g.next; g.settings.Policy == config.Random {
			first = rand.IntN(len(g.members))
		}
	}
	for _, evenPenalised := range [...]bool{false, true} {
		healthyButBusy := false
		for i := range g.members {
			at := (first + i) % len(g.members)
			m := g.members[at]
			switch {
			case m.resting || !evenPenalised && now.Before(m.penaltyEnd):
			case m.hasRoom():
				g.next = at + 1
				return m
			case m.failures == 0 && g.settings.Processor == config.Failover:
				return nil
			case m.failures == 0:
				healthyButBusy = true
			}
		}
		if healthyButBusy {
			break
		}
	}
	return nil
}

// penalty is how long the group prefers other sinks to one that failed so many calls in a row.
func (g *group) penalty(failures int) time.Duration {
	var most time.Duration
	if g.settings.Processor == config.Failover {
		most = g.settings.MaxPenalty
	} else if g.settings.Backoff {
		most = g.settings.MaxTimeOut
	}
	return min(time.Second<<min(failures, 20), most)
}
