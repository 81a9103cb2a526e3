package route

import (
	"time"

	"flumetail/avrorpc"
)

// maxCallBytes bounds a call's events, except that a larger event travels alone.
// It leaves room for the framing within 16 MiB.
const maxCallBytes = 16<<20 - 4<<10

// call is one Send to a sink.
type call struct {
	member        *member
	epoch         int // the member's, when the call started
	started       time.Time
	lanes         []*lane
	pieces        []*piece
	spans         []avrorpc.Span
	events, bytes int
	done          func(error) // finish, bound once
}

// startCall starts one call to a sink of the group, if there are events and room for it.
func (c *channel) startCall(g *group, now time.Time) bool {
	l := g.ready.front()
	replaying := c.keeper.goesFirst()
	if replaying {
		// The spool mixes all streams, so only one call at a time keeps their order.
		if l = &c.keeper.replay; l.waiting == 0 || c.calls > 0 {
			return false
		}
	}
	if l == nil {
		return false
	}
	m := g.pick(now)
	if m == nil {
		return false
	}

	k := c.newCall(m, now)
	limit := m.sizer.limit
	for k.load(l, limit) && !replaying {
		// Another lane joins only whole: a part would cost it a round trip for little.
		if l = g.ready.front(); l == nil || k.events+l.waiting > limit {
			break
		}
	}
	c.calls++
	m.start(k)
	return true
}

func (c *channel) newCall(m *member, now time.Time) *call {
	k := c.spareCalls.take()
	if k.done == nil {
		k.done = k.finish
	}
	k.member, k.epoch, k.started, k.events, k.bytes = m, m.epoch, now, 0, 0
	return k
}

// load adds the lane's next events to the call, and reports whether they all fitted.
func (k *call) load(l *lane, limit int) bool {
	before := k.events
	for at := l.pieces.first; at != nil; at = at.next {
		p := at.item
		if p.flying {
			continue
		}
		n := p.fit(limit-k.events, maxCallBytes-k.bytes)
		if k.events == 0 {
			n = max(n, 1)
		}
		if n == 0 {
			break
		}
		whole := n == p.events.Count
		if !whole {
			p = p.split(n)
		}
		p.flying = true
		l.waiting -= n
		k.pieces, k.spans = append(k.pieces, p), append(k.spans, p.events)
		k.events, k.bytes = k.events+n, k.bytes+len(p.events.Data)
		if !whole {
			break
		}
	}
	if k.events > before {
		k.lanes = append(k.lanes, l)
		l.setBusy(k.member.group, true)
	}
	return l.waiting == 0
}

func (l *lane) setBusy(g *group, busy bool) {
	if busy {
		l.calls++
	} else {
		l.calls--
	}
	if l.turns != nil {
		l.turns[g.index].busy = busy
	}
	l.refresh()
}

func (k *call) finish(err error) {
	m := k.member
	c := m.channel
	c.router.mu.Lock()
	defer c.router.mu.Unlock()
	if c.router.phase == closed {
		return
	}
	now := time.Now()
	c.calls--
	m.finish(k, err, now)
	if err == nil {
		c.progress = now
		c.counters.EventsTaken.Add(int64(k.events))
	}
	for _, p := range k.pieces {
		if err == nil {
			p.acked = true
			c.settle(p)
		} else if p.lane != nil {
			p.lane.waiting += p.events.Count
		}
		p.flying = false
		c.release(p)
	}
	for _, l := range k.lanes {
		l.setBusy(m.group, false)
	}
	clear(k.spans)
	k.lanes, k.pieces, k.spans = k.lanes[:0], k.pieces[:0], k.spans[:0]
	c.spareCalls.give(k)
	c.pump(now)
}
