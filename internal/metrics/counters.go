// Package metrics counts what the agent does, and serves the counts.
package metrics

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Source counts for one source. The zero value is ready to use.
type Source struct {
	// The router counts these, for every kind of source. Bytes are those of bodies.
	EventsRead, BytesRead atomic.Int64
	EventsSafe, BytesSafe atomic.Int64
	BatchesRead           atomic.Int64
	BatchesSafe           atomic.Int64
	Filtered, Unrouted    atomic.Int64

	LostBytes        atomic.Int64
	CheckpointErrors atomic.Int64
	// CheckpointFailing is set while the latest attempt to save positions has failed.
	CheckpointFailing atomic.Bool
	OpenConnections   atomic.Int64
	Failures          Reasons
}

// Channel counts for one channel. The zero value is ready to use. Bytes are encoded bytes.
type Channel struct {
	// EventsPut entered the channel; EventsTaken left it, acknowledged by a sink.
	EventsPut, EventsTaken atomic.Int64
	// OptionalDropped did not enter, because the channel is optional for them and was full.
	OptionalDropped atomic.Int64

	// QueuedEvents and QueuedBytes are in memory, waiting or in flight.
	QueuedEvents, QueuedBytes atomic.Int64
	// WindowBytes is the QueuedBytes at which sources are made to wait.
	WindowBytes atomic.Int64
	// OldestUnixNano is when the oldest unacknowledged event, in memory or spooled,
	// entered the channel; zero if there is none.
	OldestUnixNano atomic.Int64

	// SpoolEvents and SpoolBytes are on disk and not yet acknowledged.
	SpoolEvents, SpoolBytes atomic.Int64
	// SpoolMaxBytes is the cap on SpoolBytes.
	SpoolMaxBytes atomic.Int64
	// EventsSpooled were ever written to the spool.
	EventsSpooled atomic.Int64
	// SpoolErrors counts failed reads and writes; SpoolLostBytes were found damaged.
	SpoolErrors, SpoolLostBytes atomic.Int64
	// SpoolFailing is set while events wait for a spool that cannot be written.
	SpoolFailing atomic.Bool
}

// Sink counts for one sink. The zero value is ready to use. Bytes are encoded bytes.
type Sink struct {
	// EventsSent counts every attempt, so a retried event counts again.
	EventsSent              atomic.Int64
	EventsAcked, BytesAcked atomic.Int64
	// CallsFull and CallsShort were acknowledged with batch-size events, and with fewer.
	CallsFull, CallsShort atomic.Int64
	CallsInFlight         atomic.Int64
	// BatchLimit is the most events that a call carries now: batch-size, or less after refusals.
	BatchLimit atomic.Int64
	// Latency is that of acknowledged calls.
	Latency Histogram
	// Failures counts failed and refused calls.
	Failures Reasons
	// LastAckUnixNano is zero until a call has been acknowledged.
	LastAckUnixNano atomic.Int64
	// Failing is set from a failure that makes the sink rest until its next acknowledgement.
	Failing atomic.Bool
	// LastFailure is the latest such failure, or nil. It stays after a recovery.
	LastFailure atomic.Pointer[Failure]

	// The sink itself counts these.
	ConnectionsCreated, ConnectionsClosed, ConnectionsFailed atomic.Int64
}

// Failure is an error as an operator is shown it.
type Failure struct {
	At      time.Time
	Message string
}

// State is "failing", "ok", or "idle" before the first call has ended.
func (s *Sink) State() string {
	switch {
	case s.Failing.Load():
		return "failing"
	case s.LastAckUnixNano.Load() != 0:
		return "ok"
	}
	return "idle"
}

var latencyBounds = [...]time.Duration{
	500 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond,
	10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond,
	250 * time.Millisecond, 500 * time.Millisecond, time.Second, 2500 * time.Millisecond,
	5 * time.Second, 10 * time.Second, 20 * time.Second,
}

// Histogram counts durations in fixed buckets.
type Histogram struct {
	buckets [len(latencyBounds) + 1]atomic.Uint64
	sum     atomic.Int64
}

// Observe counts one duration.
func (h *Histogram) Observe(d time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], d)
	h.buckets[bucket].Add(1)
	h.sum.Add(int64(d))
}

// Snapshot returns the count, the sum in seconds, and the cumulative counts by
// upper bound in seconds, as a Prometheus histogram has them.
func (h *Histogram) Snapshot() (count uint64, sum float64, buckets map[float64]uint64) {
	buckets = make(map[float64]uint64, len(latencyBounds))
	for i, bound := range latencyBounds {
		count += h.buckets[i].Load()
		buckets[bound.Seconds()] = count
	}
	count += h.buckets[len(latencyBounds)].Load()
	return count, time.Duration(h.sum.Load()).Seconds(), buckets
}

// Reasons counts failures by a word from a small, fixed set, such as "timeout".
type Reasons struct {
	mu     sync.Mutex
	counts map[string]int64
}

// Add counts one failure.
func (r *Reasons) Add(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.counts == nil {
		r.counts = map[string]int64{}
	}
	r.counts[reason]++
}

// Counts returns a copy of the counts.
func (r *Reasons) Counts() map[string]int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.counts)
}
