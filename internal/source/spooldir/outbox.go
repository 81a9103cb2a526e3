package spooldir

import (
	"slices"
	"sync/atomic"

	"flumetail/internal/event"
)

const (
	// batchBytes is the size of a read, and the weight at which a batch is sent.
	batchBytes = 256 << 10
	// windowBytes is the weight of unsafe events at which reading stops.
	windowBytes = 2 << 20
	// eventWeight and fileWeight stand for the memory that tracking each takes.
	eventWeight, fileWeight = 24, 256
	maxBatchFiles           = batchBytes / fileWeight

	stream = 1
)

// flight is a batch that is being filled, or that is not yet all safe.
type flight struct {
	ends    []position // by event
	parts   []part
	weight  int
	acked   atomic.Int64 // set from other goroutines
	applied int
}

// part is a file's run of events in a flight.
type part struct {
	file  *file
	epoch int
	end   int // the index after its last event
}

// outbox gathers events of one file or many into batches, and maps their
// acknowledgements back to positions.
type outbox struct {
	out   event.Output
	acked chan struct{}

	batch  event.Batch
	buffer []byte // bodies point into its used part
	next   *flight
	file   *file
	// headers are those of file. The batch shares the first file's, and later
	// files, which have the same keys, override them.
	headers      []event.Header
	headerWeight int

	flights []*flight
	weight  int // of flights
	spare   [][]position
}

func newOutbox(out event.Output) *outbox {
	return &outbox{out: out, acked: make(chan struct{}, 1), next: &flight{}}
}

func (o *outbox) open() bool { return o.weight < windowBytes }
func (o *outbox) idle() bool { return len(o.flights) == 0 }
func (o *outbox) full() bool { return o.next.weight >= batchBytes || len(o.buffer) >= batchBytes/2 }

func (o *outbox) wake() {
	select {
	case o.acked <- struct{}{}:
	default:
	}
}

// start begins a run of events from f.
func (o *outbox) start(f *file, headers []event.Header) {
	o.file, o.headers, o.headerWeight = f, nil, 0
	for _, h := range headers {
		o.header(h)
	}
}

// header adds a header to all events of the run.
func (o *outbox) header(h event.Header) {
	o.headers = append(o.headers, h)
	o.headerWeight += len(h.Key) + len(h.Value)
}

// room returns how many more events the batch should take, at least one.
func (o *outbox) room() int {
	return max(1, (2*batchBytes-o.next.weight)/(o.headerWeight+eventWeight))
}

// space returns size bytes that stay valid until the batch is sent.
func (o *outbox) space(size int) []byte {
	if o.buffer == nil {
		o.buffer = make([]byte, 0, batchBytes)
	}
	used := len(o.buffer)
	if size > o.free() {
		return make([]byte, size)
	}
	o.buffer = o.buffer[:used+size]
	return o.buffer[used:]
}

// free returns how much space there is without allocating.
func (o *outbox) free() int { return batchBytes - len(o.buffer) }

// add appends an event that ends at the given position, and returns its index.
func (o *outbox) add(body []byte, end position) int {
	i := o.batch.Add(body)
	if len(o.next.parts) > 0 {
		for _, h := range o.headers {
			o.batch.Set(i, h.Key, h.Value)
		}
	}
	o.next.ends = append(o.next.ends, end)
	o.next.weight += len(body) + o.headerWeight + eventWeight
	o.file.pending++
	o.file.begun = true
	return i
}

// finish ends the run.
func (o *outbox) finish() {
	parts := o.next.parts
	if len(parts) == 0 {
		o.batch.Shared = append(o.batch.Shared[:0], o.headers...)
	}
	if n := o.batch.Len(); n > 0 && (len(parts) == 0 || parts[len(parts)-1].end < n) {
		o.next.parts = append(o.next.parts, part{o.file, o.file.epoch, n})
		o.next.weight += fileWeight
		o.batch.Unrepeatable = o.batch.Unrepeatable || o.file.info.Deleted
	}
}

// send hands the batch on, if it has events, and starts another.
func (o *outbox) send() {
	if sent := o.next; o.batch.Len() > 0 {
		o.flights, o.weight, o.next = append(o.flights, sent), o.weight+sent.weight, &flight{}
		if n := len(o.spare); n > 0 {
			o.next.ends, o.spare = o.spare[n-1], o.spare[:n-1]
		}
		o.batch.Stream = stream
		o.out.Send(&o.batch, func(events int) {
			sent.acked.Store(int64(events))
			o.wake()
		})
		clear(o.batch.Bodies) // lets go of a large event
	}
	o.batch.Reset()
	o.batch.Unrepeatable, o.buffer = false, o.buffer[:0]
}

func (o *outbox) markUnrepeatable() { o.out.MarkUnrepeatable(stream) }

// collect advances files over their acknowledged events, and reports each.
func (o *outbox) collect(advanced func(*file)) {
	for len(o.flights) > 0 {
		fl := o.flights[0]
		for acked := int(fl.acked.Load()); fl.applied < acked; {
			p := fl.parts[0]
			end := min(acked, p.end)
			if p.epoch == p.file.epoch {
				p.file.safe = fl.ends[end-1]
				p.file.pending -= end - fl.applied
				advanced(p.file)
			}
			if fl.applied = end; end == p.end {
				fl.parts = fl.parts[1:]
			}
		}
		if len(fl.parts) > 0 {
			return
		}
		o.flights, o.weight = slices.Delete(o.flights, 0, 1), o.weight-fl.weight
		if len(o.spare) < windowBytes/batchBytes {
			o.spare = append(o.spare, fl.ends[:0])
		}
	}
}
