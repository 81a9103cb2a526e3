package route

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/sink"
	"flumetail/internal/spool"
	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	errDown = errors.New("connection refused")
	// errHang makes a collector leave a call unanswered until it times out.
	errHang = errors.New("timeout")
	// errLostReply makes a collector store a call and fail it.
	errLostReply = errors.New("connection reset")
)

const hangTime = 20 * time.Second

type journal struct {
	mu     sync.Mutex
	bodies []string
}

func (j *journal) add(bodies []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.bodies = append(j.bodies, bodies...)
}

func (j *journal) all() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.bodies)
}

// collector is a sink that answers after a delay, by a policy that a test may change.
type collector struct {
	mu           sync.Mutex
	delay        time.Duration
	policy       func(events int) error
	stored       journal
	tier         *journal // shared by the sinks of a channel
	sizes        []int    // of all calls
	calls        map[*time.Timer]func(error)
	mostInFlight int
}

func (c *collector) Send(spans []avrorpc.Span, done func(error)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	count, delay := avrorpc.Count(spans), c.delay
	if c.policy != nil {
		err = c.policy(count)
	}
	if errors.Is(err, errHang) {
		delay = hangTime
	}
	c.sizes = append(c.sizes, count)
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		c.mu.Lock()
		_, live := c.calls[timer]
		delete(c.calls, timer)
		if live && (err == nil || errors.Is(err, errLostReply)) {
			// Decoding this late shows a chunk that was reused too early.
			c.stored.add(bodies(spans))
			c.tier.add(bodies(spans))
		}
		c.mu.Unlock()
		if live {
			done(err)
		}
	})
	c.calls[timer] = done
	c.mostInFlight = max(c.mostInFlight, len(c.calls))
}

func (c *collector) Close() error {
	c.mu.Lock()
	calls := c.calls
	c.calls = map[*time.Timer]func(error){}
	c.mu.Unlock()
	for timer, done := range calls {
		timer.Stop()
		done(errDown)
	}
	return nil
}

func (c *collector) set(delay time.Duration, policy func(events int) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.delay, c.policy = delay, policy
}

func (c *collector) answer(err error) { c.set(time.Millisecond, func(int) error { return err }) }

func (c *collector) got() []string { return c.stored.all() }

func (c *collector) callSizes() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sizes)
}

func bodies(spans []avrorpc.Span) (all []string) {
	var d avrorpc.Decoder
	for _, s := range spans {
		if err := d.Decode(s, func(e avrorpc.Event) { all = append(all, string(e.Body)) }); err != nil {
			panic(err)
		}
	}
	return all
}

// failer is what the rig needs of a testing.T or a rapid.T.
type failer interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// rig is a router with the source r1, inside a synctest bubble.
type rig struct {
	t      failer
	cfg    *config.Config
	home   Home
	spool  spool.Options
	router *Router
	out    event.Output

	sinks    map[string]*collector
	tiers    map[string]*journal // by channel
	source   metrics.Source
	channels map[string]*metrics.Channel
	counters map[string]*metrics.Sink
	log      lockedBuffer
}

type lockedBuffer struct {
	mu sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.Buffer.Write(p)
}

// layout makes a configuration from sinks written as "k1:c1". The source feeds all channels.
func layout(batchSize int, sinks ...string) *config.Config {
	cfg := &config.Config{Agent: "a1", Sources: []config.Source{{Name: "r1"}}}
	for _, s := range sinks {
		name, channel, _ := strings.Cut(s, ":")
		cfg.Sinks = append(cfg.Sinks, config.Sink{Name: name, Channel: channel, Settings: &config.Null{BatchSize: batchSize}})
		if !slices.Contains(cfg.Sources[0].Channels, channel) {
			cfg.Sources[0].Channels = append(cfg.Sources[0].Channels, channel)
			cfg.Channels = append(cfg.Channels, config.Channel{Name: channel, SpoolMaxBytes: 1 << 30})
		}
	}
	return cfg
}

func newRig(t failer, cfg *config.Config, dir string) *rig {
	r := &rig{
		t: t, cfg: cfg, home: Home{StateDir: dir, Agent: cfg.Agent}, tiers: map[string]*journal{},
		sinks: map[string]*collector{}, channels: map[string]*metrics.Channel{}, counters: map[string]*metrics.Sink{},
	}
	for _, c := range cfg.Channels {
		r.channels[c.Name], r.tiers[c.Name] = new(metrics.Channel), new(journal)
	}
	for _, s := range cfg.Sinks {
		r.sinks[s.Name] = &collector{delay: time.Millisecond, tier: r.tiers[s.Channel], calls: map[*time.Timer]func(error){}}
		r.counters[s.Name] = new(metrics.Sink)
	}
	return r
}

// run starts a router for the test, and stops it afterwards.
func run(t *testing.T, cfg *config.Config, test func(t *testing.T, r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, cfg, testkit.TempDir(t))
		r.start()
		defer r.stop()
		test(t, r)
	})
}

func (r *rig) open() (*Router, error) {
	sinks := map[string]sink.Sink{}
	for name, c := range r.sinks {
		sinks[name] = c
	}
	return New(r.cfg, Env{
		Sinks: sinks, Home: r.home, Spool: r.spool, Log: slog.New(slog.NewTextHandler(&r.log, nil)),
		SourceMetrics:  func(string) *metrics.Source { return &r.source },
		ChannelMetrics: func(name string) *metrics.Channel { return r.channels[name] },
		SinkMetrics:    func(name string) *metrics.Sink { return r.counters[name] },
	})
}

func (r *rig) start() {
	r.t.Helper()
	router, err := r.open()
	if err != nil {
		r.t.Fatalf("start: %v", err)
	}
	r.router, r.out = router, router.Output("r1")
}

func (r *rig) close() error {
	err := r.router.Close(context.Background())
	for _, c := range r.sinks {
		err = errors.Join(err, c.Close())
	}
	return err
}

func (r *rig) stop() {
	r.t.Helper()
	if err := r.close(); err != nil {
		r.t.Errorf("stop: %v", err)
	}
}

func (r *rig) restart() {
	r.t.Helper()
	r.stop()
	r.start()
}

func (r *rig) drain() {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
	defer cancel()
	if err := r.router.Drain(ctx); err != nil {
		r.t.Fatalf("drain: %v", err)
	}
}

func newBatch(stream uint64, lines []string) *event.Batch {
	b := &event.Batch{Stream: stream}
	for _, line := range lines {
		b.Add([]byte(line))
	}
	return b
}

// sendBatch returns the count last reported safe.
func (r *rig) sendBatch(b *event.Batch) *atomic.Int64 {
	safe := new(atomic.Int64)
	r.out.Send(b, func(events int) { safe.Store(int64(events)) })
	return safe
}

func (r *rig) send(stream uint64, lines []string) *atomic.Int64 {
	return r.sendBatch(newBatch(stream, lines))
}

func (r *rig) sendUnrepeatable(stream uint64, lines []string) *atomic.Int64 {
	b := newBatch(stream, lines)
	b.Unrepeatable = true
	return r.sendBatch(b)
}

func (r *rig) wantStored(sink string, want ...[]string) {
	r.t.Helper()
	got, all := r.sinks[sink].got(), slices.Concat(want...)
	if !slices.Equal(got, all) {
		r.t.Fatalf("%s stored %d events, want %d:\n%.300s\n%.300s", sink, len(got), len(all), fmt.Sprint(got), fmt.Sprint(all))
	}
}

func (r *rig) logged(text string) int {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return strings.Count(r.log.String(), text)
}

func lines(prefix string, count int) []string { return paddedLines(prefix, count, 0) }

func paddedLines(prefix string, count, width int) (all []string) {
	for i := range count {
		line := fmt.Sprintf("%s-%d", prefix, i)
		all = append(all, line+strings.Repeat(" ", max(width-len(line), 0)))
	}
	return all
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}
