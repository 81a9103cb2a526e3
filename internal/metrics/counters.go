// Package metrics counts what the agent does, and serves the counts.
package metrics

import (
	"maps"
	"sync"
	"sync/atomic"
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
