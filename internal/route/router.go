// Package route carries batches from sources, through channels, to sinks, and
// tells each source how far its events are safe.
//
// Send encodes a batch once, into a chunk. Each channel queues a piece of that
// chunk in the lane of the batch's stream. A call takes pieces from the front of
// lanes to a member of a sink group, and its acknowledgement settles them. During
// an outage a channel's keeper settles precious pieces by spooling them.
//
// No goroutine dispatches. Whatever changes a channel (a Send, the end of a call,
// a timer, a visit to the spool) also starts the calls that have become possible.
package route

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/sink"
	"flumetail/internal/spool"
)

// ErrClosed is returned to whoever waits on a router that has closed.
var ErrClosed = errors.New("the channels are closed")

// Env is what the agent gives a Router.
type Env struct {
	// Sinks has each configured sink, opened. The caller closes them after the Router.
	Sinks map[string]sink.Sink
	Log   *slog.Logger
	Home  Home
	// These return a component's counters by its name. If one is nil, the counts are not kept.
	SourceMetrics  func(name string) *metrics.Source
	ChannelMetrics func(name string) *metrics.Channel
	SinkMetrics    func(name string) *metrics.Sink
	// Spool lets a test set the spools' SegmentBytes and BeforeStep.
	Spool spool.Options
}

type phase int

const (
	running  phase = iota
	draining       // Close lets the windows empty
	stopping       // no call starts
	spooling       // the spool gets its last try
	closed
)

// Router is the channels and sink groups of one configuration.
type Router struct {
	home     Home
	outputs  map[string]*output
	channels []*channel

	mu           sync.Mutex // guards all that changes in outputs, channels and their parts
	changed      sync.Cond
	phase        phase
	hurried      bool // all that is precious goes to the spool, even beyond its cap
	spareStreams spares[stream]
	spareParcels spares[parcel]
}

// New opens and locks the spools, and starts to send what they hold.
func New(cfg *config.Config, env Env) (*Router, error) {
	env.SourceMetrics = orUnkept(env.SourceMetrics)
	env.ChannelMetrics = orUnkept(env.ChannelMetrics)
	env.SinkMetrics = orUnkept(env.SinkMetrics)
	r := &Router{home: env.Home, outputs: map[string]*output{}}
	r.changed.L = &r.mu

	dirs := SpoolDirs(cfg, env.Home.StateDir)
	for _, settings := range cfg.Channels {
		r.channels = append(r.channels, newChannel(r, settings, dirs[settings.Name], env))
	}
	if err := r.addSinks(cfg, env); err != nil {
		return nil, err
	}
	for _, source := range cfg.Sources {
		o, err := newOutput(r, source, env)
		if err != nil {
			return nil, fmt.Errorf("source %s: %w", source.Name, err)
		}
		r.outputs[source.Name] = o
	}
	if err := r.openSpools(dirs, env); err != nil {
		return nil, errors.Join(err, r.closeSpools())
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.channels {
		c.start(time.Now())
	}
	return r, nil
}

func orUnkept[T any](counters func(string) *T) func(string) *T {
	if counters == nil {
		return func(string) *T { return new(T) }
	}
	return counters
}

func newChannel(r *Router, settings config.Channel, spoolDir string, env Env) *channel {
	c := &channel{
		router: r, name: settings.Name, durable: settings.Durable, lanes: map[laneKey]*lane{},
		log: env.Log.With("channel", settings.Name), counters: env.ChannelMetrics(settings.Name),
	}
	options := env.Spool
	options.Log = c.log
	options.Lost = func(bytes int64) { c.counters.SpoolLostBytes.Add(bytes) }
	c.keeper = keeper{
		channel: c, dir: spoolDir, options: options, maxBytes: settings.SpoolMaxBytes,
		replay: lane{channel: c}, writeBytes: maxWriteBytes,
	}
	return c
}

func (r *Router) addSinks(cfg *config.Config, env Env) error {
	members := map[string]*member{}
	for _, s := range cfg.Sinks {
		if env.Sinks[s.Name] == nil {
			return fmt.Errorf("sink %s has not been opened", s.Name)
		}
		c, batchSize := r.channel(s.Channel), s.Settings.MaxBatch()
		members[s.Name] = &member{
			sink: env.Sinks[s.Name], channel: c, sizer: sizer{batchSize: batchSize, limit: batchSize},
			log: env.Log.With("sink", s.Name), counters: env.SinkMetrics(s.Name),
		}
		c.members = append(c.members, members[s.Name])
	}
	addGroup := func(settings config.Group) {
		c := members[settings.Sinks[0]].channel
		g := &group{index: len(c.groups), settings: settings}
		for _, name := range settings.Sinks {
			members[name].group = g
			g.members = append(g.members, members[name])
		}
		c.groups = append(c.groups, g)
	}
	for _, settings := range cfg.Groups {
		addGroup(settings)
	}
	for _, s := range cfg.Sinks {
		if members[s.Name].group == nil {
			addGroup(config.Group{Sinks: []string{s.Name}})
		}
	}
	return nil
}

// start sets the gauges, which an earlier Router may have left, and begins with the spool.
func (c *channel) start(now time.Time) {
	c.progress = now
	c.counters.WindowBytes.Store(windowBytes)
	c.counters.SpoolMaxBytes.Store(c.keeper.maxBytes)
	c.counters.SpoolFailing.Store(false)
	for _, m := range c.members {
		m.counters.BatchLimit.Store(int64(m.sizer.limit))
		m.counters.Failing.Store(false)
	}
	k := &c.keeper
	k.setSize(k.size)
	if k.unread = k.size.Bytes > 0; k.unread {
		c.log.Info("the spool holds events, which are sent first", "folder", k.dir, "events", k.size.Events, "bytes", k.size.Bytes)
	}
	c.pump(now)
}

func (r *Router) channel(name string) *channel {
	return r.channels[slices.IndexFunc(r.channels, func(c *channel) bool { return c.name == name })]
}

// Output returns a configured source's way into its channels.
func (r *Router) Output(source string) event.Output { return r.outputs[source] }

// await waits for a condition. The caller holds r.mu.
func (r *Router) await(ctx context.Context, ready func() bool) error {
	if r.phase != closed && ready() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.changed.Broadcast()
	})()
	for r.phase != closed {
		if ready() {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		r.changed.Wait()
	}
	return ErrClosed
}
