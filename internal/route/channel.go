package route

import (
	"log/slog"
	"time"

	"flumetail/internal/metrics"
)

const (
	// windowBytes is the weight at which a channel makes its sources wait.
	windowBytes = 4 << 20
	// optionalBytes is the weight at which a channel drops events that it is
	// optional for. It is above what a tailer sends in one burst.
	optionalBytes = 12 << 20
	// pieceWeight stands for a piece's bookkeeping, so that tiny batches are bounded too.
	pieceWeight = 512
	// stallTime without an acknowledgement makes a channel count as down, though no call has failed.
	stallTime = 2 * time.Second
)

// load is an amount of unsettled pieces.
type load struct{ pieces, events, bytes int }

func (l *load) add(p *piece, sign int) {
	l.pieces += sign
	l.events += sign * p.events.Count
	l.bytes += sign * len(p.events.Data)
}

func (l *load) weight() int { return l.bytes + l.pieces*pieceWeight }

// channel holds lanes until its sinks, or its spool, have taken them. All of it
// is guarded by Router.mu.
type channel struct {
	router  *Router
	name    string
	durable bool
	// hasSiblings is set if one of its sources also feeds another channel.
	hasSiblings bool
	log         *slog.Logger
	counters    *metrics.Channel
	keeper      keeper

	groups    []*group // they compete for the lanes
	nextGroup int
	members   []*member

	load
	lanes   map[laneKey]*lane
	byAge   list[piece]
	holding int // events that hold a position
	calls   int // in flight, probes aside
	// progress is the time of the last acknowledgement, or of the first event after a lull.
	progress time.Time
	dropping fault

	sparePieces spares[piece]
	spareLanes  spares[lane]
	spareCalls  spares[call]
}

func (c *channel) put(key laneKey, s share, from *parcel, unrepeatable bool, now time.Time) {
	events := s.chunk.batch.Span(s.from, s.to)
	if s.role == optional && c.weight() >= optionalBytes {
		c.counters.OptionalDropped.Add(int64(events.Count))
		c.dropping.warn(c.log, "an optional channel is full, so it drops events", "events", c.counters.OptionalDropped.Load())
		s.chunk.release()
		return
	}
	if c.idle() {
		c.progress = now
	}
	l, p := c.lane(key), c.sparePieces.take()
	*p = piece{chunk: s.chunk, from: s.from, events: events, since: now}
	if s.role == required {
		p.parcel, p.required = from, true
		from.unsafe = append(from.unsafe, p)
		c.holding += events.Count
	}
	c.enqueue(l, p)
	c.byAge.insert(&p.byAge, p, nil)
	c.counters.EventsPut.Add(int64(events.Count))
	if unrepeatable {
		l.markUnrepeatable()
	} else {
		l.refresh()
	}
}

// precious reports whether a piece goes to the spool in an outage and at shutdown.
func (c *channel) precious(p *piece) bool { return c.durable || p.unrepeatable }

func (c *channel) lane(key laneKey) *lane {
	l := c.lanes[key]
	if l == nil {
		l = c.spareLanes.take()
		if l.turns == nil {
			l.turns = make([]turn, len(c.groups))
		}
		l.channel, l.key = c, key
		c.lanes[key] = l
	}
	return l
}

func (c *channel) loadOf(l *lane) *load {
	if l == &c.keeper.replay {
		return &c.keeper.loaded
	}
	return &c.load
}

func (c *channel) enqueue(l *lane, p *piece) {
	p.lane = l
	l.pieces.insert(&p.inLane, p, nil)
	l.waiting += p.events.Count
	c.loadOf(l).add(p, 1)
}

// settle takes a piece out of its lane, because it is safe or withdrawn.
func (c *channel) settle(p *piece) {
	l := p.lane
	if l == nil {
		return
	}
	p.lane = nil
	l.pieces.remove(&p.inLane)
	c.byAge.remove(&p.byAge)
	c.loadOf(l).add(p, -1)
	if !p.flying {
		l.waiting -= p.events.Count
	}
	if p.required {
		c.holding -= p.events.Count
	}
	if p.parcel != nil {
		p.parcel.pieceIsSafe(p)
	}
	l.refresh()
}

// release frees a piece once it is settled and nothing reads it any more.
func (c *channel) release(p *piece) {
	if p.lane != nil || p.flying || p.writing {
		return
	}
	if p.spooled && p.acked {
		c.keeper.ack(p)
	}
	p.chunk.release()
	*p = piece{}
	c.sparePieces.give(p)
}

// pump does whatever has become possible. It follows every change to a channel.
func (c *channel) pump(now time.Time) {
	c.keeper.tend(now)
	if c.router.phase < stopping {
		c.dispatch(now)
	}
	c.publish()
	if c.weight() < windowBytes || c.holding == 0 || c.router.phase != running || c.router.hurried {
		c.router.changed.Broadcast()
	}
}

// dispatch offers the groups a call each, in turn, until none takes one.
func (c *channel) dispatch(now time.Time) {
	for at, declined := c.nextGroup, 0; declined < len(c.groups); {
		g := c.groups[at]
		at = (at + 1) % len(c.groups)
		if c.startCall(g, now) {
			c.nextGroup, declined = at, 0
		} else {
			declined++
		}
	}
}

func (c *channel) idle() bool { return c.pieces == 0 && !c.keeper.goesFirst() }

// down reports whether no sink accepts: all keep failing, or none has acknowledged for a while.
func (c *channel) down(now time.Time) bool {
	for _, m := range c.members {
		if !m.down {
			return !c.idle() && now.Sub(c.progress) >= stallTime
		}
	}
	return true
}

func (c *channel) publish() {
	var oldest int64
	if p := c.byAge.front(); p != nil {
		oldest = p.since.UnixNano()
	}
	if spooled := c.keeper.oldest(); spooled != 0 && (oldest == 0 || spooled < oldest) {
		oldest = spooled
	}
	c.counters.OldestUnixNano.Store(oldest)
	c.counters.QueuedEvents.Store(int64(c.events))
	c.counters.QueuedBytes.Store(int64(c.bytes))
}
