package metrics

import (
	"sync"
	"sync/atomic"
	"time"
)

// Registry holds the counters of an agent by component name, so that they outlive
// the components, which a reload replaces. It is safe for concurrent use.
type Registry struct {
	version string
	started time.Time

	sources  named[Source]
	channels named[Channel]
	sinks    named[Sink]
	layout   atomic.Pointer[Layout]

	reloadsDone, reloadsFailed atomic.Int64
	lastReloadFailed           atomic.Bool
}

// Layout lists the components that are running, and so are shown.
type Layout struct {
	Sources  []SourceInfo
	Channels []ChannelInfo
	Sinks    []string
}

// SourceInfo describes a running source.
type SourceInfo struct {
	Name string
	// Backlog is nil for a source that reads no files.
	Backlog func() []Backlog
}

// Backlog is what a file group has on disk that is not yet safe.
type Backlog struct {
	Group            string
	Bytes            int64
	Files, OpenFiles int
	// Since is when the oldest unsafe data was first seen; zero if there is none.
	Since time.Time
}

// ChannelInfo describes a running channel as Flume's JSON does.
type ChannelInfo struct {
	Name     string
	Capacity int64
	File     bool
}

// NewRegistry returns a registry that shows no component yet.
func NewRegistry(version string) *Registry {
	r := &Registry{version: version, started: time.Now()}
	r.Show(Layout{})
	return r
}

// Source returns the counters of the source with this name.
func (r *Registry) Source(name string) *Source { return r.sources.get(name) }

// Channel returns the counters of the channel with this name.
func (r *Registry) Channel(name string) *Channel { return r.channels.get(name) }

// Sink returns the counters of the sink with this name.
func (r *Registry) Sink(name string) *Sink { return r.sinks.get(name) }

// Show replaces the components that are served.
func (r *Registry) Show(layout Layout) { r.layout.Store(&layout) }

// Reloaded counts a reload, which has failed unless err is nil.
func (r *Registry) Reloaded(err error) {
	r.lastReloadFailed.Store(err != nil)
	if err != nil {
		r.reloadsFailed.Add(1)
	} else {
		r.reloadsDone.Add(1)
	}
}

type named[T any] struct {
	mu     sync.Mutex
	byName map[string]*T
}

func (n *named[T]) get(name string) *T {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byName == nil {
		n.byName = map[string]*T{}
	}
	if n.byName[name] == nil {
		n.byName[name] = new(T)
	}
	return n.byName[name]
}
