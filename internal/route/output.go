package route

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/intercept"
	"flumetail/internal/metrics"
)

// maxParcels bounds the batches that wait to be reported safe. Those that were
// filtered out, or are acknowledged behind one that is not, fill no window.
const maxParcels = 1 << 14

// output is one source's event.Output.
type output struct {
	router       *Router
	log          *slog.Logger
	counters     *metrics.Source
	interceptors *intercept.Chain
	selector     *selector
	header       string // that a multiplexing selector looks at
	channels     []*channel

	// Guarded by Router.mu.
	streams  map[uint64]*stream
	parcels  int
	unrouted fault
}

// stream is the batches of one file or connection that are not yet reported safe.
type stream struct {
	output  *output
	id      uint64
	parcels list[parcel]
}

// parcel is what is remembered of one Send.
type parcel struct {
	inStream         link[parcel]
	stream           *stream
	safe             func(events int)
	events, reported int
	bodyBytes        int
	unsafe           []*piece // in required channels
}

func newOutput(r *Router, source config.Source, env Env) (*output, error) {
	o := &output{
		router:   r,
		log:      env.Log.With("source", source.Name),
		counters: env.SourceMetrics(source.Name),
		selector: newSelector(source),
		header:   source.Selector.Header,
		streams:  map[uint64]*stream{},
	}
	for _, name := range source.Channels {
		c := r.channel(name)
		c.hasSiblings = c.hasSiblings || len(source.Channels) > 1
		o.channels = append(o.channels, c)
	}
	var err error
	o.interceptors, err = intercept.New(source.Interceptors, o.log, o.counters)
	return o, err
}

// Send implements event.Output.
func (o *output) Send(b *event.Batch, safe func(events int)) {
	bodyBytes := 0
	for _, body := range b.Bodies {
		bodyBytes += len(body)
	}
	o.counters.BatchesRead.Add(1)
	o.counters.EventsRead.Add(int64(b.Len()))
	o.counters.BytesRead.Add(int64(bodyBytes))

	if !o.interceptors.Apply(b) {
		return // interrupted by a stop: it is never safe, so it is read again
	}
	selected, _ := selections.Get().(*selection)
	defer selections.Put(selected)
	defer func() { clear(selected.shares) }()
	o.selector.encode(b, selected)
	o.counters.Filtered.Add(int64(selected.filtered))

	r := o.router
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == closed {
		o.loseLate(b, bodyBytes)
		return
	}
	if selected.unrouted > 0 {
		o.counters.Unrouted.Add(int64(selected.unrouted))
		value, _ := b.Get(selected.firstUnrouted, o.header)
		o.unrouted.warn(o.log, "events match no mapping and are discarded; set selector.default to keep them",
			"header", o.header, "value", string(value[:min(len(value), 100)]), "events", o.counters.Unrouted.Load())
	}
	now := time.Now()
	p := o.newParcel(b, bodyBytes, safe)
	for _, s := range selected.shares {
		o.channels[s.channel].put(laneKey{o, b.Stream}, s, p, b.Unrepeatable, now)
	}
	p.stream.advance()
	for _, c := range o.channels {
		c.pump(now)
	}
}

func (o *output) loseLate(b *event.Batch, bodyBytes int) {
	if b.Unrepeatable && b.Len() > 0 {
		o.counters.LostBytes.Add(int64(bodyBytes))
		o.log.Error("events came after the channels had closed, and are lost", "events", b.Len())
	}
}

func (o *output) newParcel(b *event.Batch, bodyBytes int, safe func(int)) *parcel {
	s := o.streams[b.Stream]
	if s == nil {
		s = o.router.spareStreams.take()
		*s = stream{output: o, id: b.Stream}
		o.streams[b.Stream] = s
	}
	p := o.router.spareParcels.take()
	*p = parcel{stream: s, safe: safe, events: b.Len(), bodyBytes: bodyBytes, unsafe: p.unsafe[:0]}
	s.parcels.insert(&p.inStream, p, nil)
	o.parcels++
	return p
}

// advance reports how far the stream is safe without a gap.
func (s *stream) advance() {
	o := s.output
	for p := s.parcels.front(); p != nil; p = s.parcels.front() {
		safe := p.events
		for _, piece := range p.unsafe {
			safe = min(safe, piece.chunk.origin(piece.from))
		}
		if safe > p.reported || p.events == 0 {
			o.counters.EventsSafe.Add(int64(safe - p.reported))
			p.reported = safe
			if p.safe != nil {
				p.safe(safe)
			}
		}
		if len(p.unsafe) > 0 {
			return
		}
		o.counters.BatchesSafe.Add(1)
		o.counters.BytesSafe.Add(int64(p.bodyBytes))
		s.parcels.remove(&p.inStream)
		o.parcels--
		p.safe = nil
		o.router.spareParcels.give(p)
	}
	delete(o.streams, s.id)
	o.router.spareStreams.give(s)
}

func (p *parcel) pieceIsSafe(done *piece) {
	at := slices.Index(p.unsafe, done)
	p.unsafe = slices.Delete(p.unsafe, at, at+1)
	p.stream.advance()
}

// Wait implements event.Output.
func (o *output) Wait(ctx context.Context) error {
	o.router.mu.Lock()
	defer o.router.mu.Unlock()
	return o.router.await(ctx, o.hasRoom)
}

func (o *output) hasRoom() bool {
	for i, c := range o.channels {
		if o.selector.holding[i] && c.weight() >= windowBytes {
			return false
		}
	}
	return o.parcels < maxParcels
}

// MarkUnrepeatable implements event.Output.
func (o *output) MarkUnrepeatable(stream uint64) {
	o.router.mu.Lock()
	defer o.router.mu.Unlock()
	o.changeLanes(stream, (*lane).markUnrepeatable)
}

// Withdraw implements event.Output.
func (o *output) Withdraw(stream uint64) {
	o.router.mu.Lock()
	defer o.router.mu.Unlock()
	if s := o.streams[stream]; s != nil {
		delete(o.streams, stream)
		for at := s.parcels.first; at != nil; at = at.next {
			o.parcels--
			for _, piece := range at.item.unsafe {
				piece.parcel = nil
			}
		}
	}
	o.changeLanes(stream, (*lane).discard)
}

func (o *output) changeLanes(stream uint64, change func(*lane)) {
	for _, c := range o.channels {
		if l := c.lanes[laneKey{o, stream}]; l != nil && o.router.phase != closed {
			change(l)
			c.pump(time.Now())
		}
	}
}

// MarkUnrepeatable makes all that a source has queued Unrepeatable, so that Close spools it.
func (r *Router) MarkUnrepeatable(source string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o := r.outputs[source]; o != nil {
		for stream := range o.streams {
			o.changeLanes(stream, (*lane).markUnrepeatable)
		}
	}
}
