package route

import (
	"sort"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/spool"
)

// piece is a run of encoded events in a lane. It keeps its place there until it
// is settled, so a failed call has nothing to put back.
type piece struct {
	inLane, byAge link[piece]
	lane          *lane // nil once settled
	chunk         *chunk
	from          int // the first event's index in the chunk
	events        avrorpc.Span
	since         time.Time
	required      bool
	parcel        *parcel // nil if the piece is optional or withdrawn
	// Unrepeatable pieces are always a lane's first ones.
	unrepeatable bool

	// A call and a write to the spool may both be reading the piece.
	flying, writing bool
	acked, spooled  bool
	record          spool.ID // if spooled
}

type laneKey struct {
	output *output
	stream uint64
}

// lane is one stream's pieces in one channel, in order.
type lane struct {
	channel  *channel
	key      laneKey
	pieces   list[piece]
	waiting  int // events in no call
	calls    int
	turns    []turn // by group
	inKeeper link[lane]
}

// turn is a lane's standing with one group, which carries one call of it at a time.
type turn struct {
	inReady link[lane]
	busy    bool
}

// refresh puts the lane in the queues where it now belongs, or drops it if it is finished.
func (l *lane) refresh() {
	c := l.channel
	if l == &c.keeper.replay {
		return
	}
	for i := range l.turns {
		c.groups[i].ready.set(&l.turns[i].inReady, l, l.waiting > 0 && !l.turns[i].busy)
	}
	first := l.pieces.front()
	c.keeper.lanes.set(&l.inKeeper, l, first != nil && c.precious(first))
	if first == nil && l.calls == 0 {
		delete(c.lanes, l.key)
		c.spareLanes.give(l)
	}
}

// markUnrepeatable marks all pieces: the spool can keep the order of the last only
// by taking the earlier ones too.
func (l *lane) markUnrepeatable() {
	for at := l.pieces.last; at != nil && !at.item.unrepeatable; at = at.prev {
		at.item.unrepeatable = true
	}
	l.refresh()
}

func (l *lane) discard() {
	for at := l.pieces.first; at != nil; {
		p := at.item
		at = at.next
		l.channel.settle(p)
		l.channel.release(p)
	}
}

// fit returns how many of the piece's leading events stay within both limits.
func (p *piece) fit(events, bytes int) int {
	events = min(events, p.events.Count)
	if len(p.events.Data) <= bytes {
		return events
	}
	return sort.Search(events, func(n int) bool { return len(p.leading(n+1).Data) > bytes })
}

func (p *piece) leading(events int) avrorpc.Span {
	if p.chunk.batch.Len() > 0 {
		return p.chunk.batch.Span(p.from, p.from+events)
	}
	head, _, _ := p.events.Split(events) // the spool hands out only well-formed events
	return head
}

// split makes the leading events a piece of their own, and returns that.
func (p *piece) split(events int) *piece {
	l := p.lane
	c := l.channel
	head := c.sparePieces.take()
	*head = *p
	head.events = p.leading(events)
	p.from += events
	p.events = avrorpc.Span{Data: p.events.Data[len(head.events.Data):], Count: p.events.Count - events}
	p.chunk.refs++
	l.pieces.insert(&head.inLane, head, &p.inLane)
	if l != &c.keeper.replay {
		c.byAge.insert(&head.byAge, head, &p.byAge)
	}
	c.loadOf(l).pieces++
	if p.parcel != nil {
		p.parcel.unsafe = append(p.parcel.unsafe, head)
	}
	return head
}
