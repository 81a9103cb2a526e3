package route

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/spool"
	"flumetail/internal/testkit"
)

const modelStreams = 3

// model is a source of a few streams that, like a tailer, sends again after a
// restart what was not safe. It checks what the collectors hold in the end.
type model struct {
	*rig
	diskFull atomic.Bool
	// mayRepeat is set once something has happened for which the guarantees allow a repeat.
	mayRepeat bool

	mu      sync.Mutex // guards streams' safe
	streams [modelStreams]struct {
		events []modelEvent
		safe   int
	}
}

type modelEvent struct {
	body, kind string
	filtered   bool
}

func drawConfig(t *rapid.T) *config.Config {
	batchSize := rapid.IntRange(1, 12).Draw(t, "batch-size")
	cfg := layout(batchSize, rapid.SampledFrom([][]string{
		{"k1:c1"}, {"k1:c1", "k2:c1"}, {"k1:c1", "k2:c2"}, {"k1:c1", "k2:c1", "k3:c2"},
	}).Draw(t, "sinks")...)
	if len(cfg.Sinks) > len(cfg.Channels) {
		if p := rapid.SampledFrom([]config.Processor{"", config.Failover, config.LoadBalance}).Draw(t, "group"); p != "" {
			cfg.Groups = []config.Group{{Sinks: []string{"k1", "k2"}, Processor: p, MaxPenalty: 10 * time.Second}}
		}
	}
	if len(cfg.Channels) > 1 && rapid.Bool().Draw(t, "multiplexing") {
		cfg.Sources[0].Selector = config.Selector{
			Type: config.Multiplexing, Header: "kind", Mapping: map[string][]string{"c1": {"c1"}, "c2": {"c2"}, "both": {"c1", "c2"}},
		}
	}
	for i := range cfg.Channels {
		cfg.Channels[i].Durable = rapid.Bool().Draw(t, "durable")
		cfg.Channels[i].SpoolMaxBytes = rapid.SampledFrom([]int64{300, 1 << 30}).Draw(t, "cap")
	}
	return cfg
}

func (m *model) produce(t *rapid.T) {
	id := rapid.IntRange(0, modelStreams-1).Draw(t, "stream")
	s := &m.streams[id]
	from := len(s.events)
	for range rapid.IntRange(1, 20).Draw(t, "events") {
		s.events = append(s.events, modelEvent{
			body:     fmt.Sprint(id, " ", len(s.events)),
			kind:     rapid.SampledFrom([]string{"c1", "c2", "both", "none"}).Draw(t, "kind"),
			filtered: rapid.IntRange(0, 5).Draw(t, "filtered") == 5,
		})
	}
	m.sendFrom(id, from, rapid.Bool().Draw(t, "unrepeatable"))
}

func (m *model) sendFrom(id, from int, unrepeatable bool) {
	s := &m.streams[id]
	b := newBatch(uint64(id), nil)
	b.Unrepeatable = unrepeatable
	for i, e := range s.events[from:] {
		b.Set(b.Add([]byte(e.body)), "kind", []byte(e.kind))
		if e.filtered {
			b.Drop(i)
		}
	}
	m.out.Send(b, func(events int) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if s.safe < from || from+events <= s.safe {
			m.t.Errorf("stream %d was safe to %d, and then a batch at %d reports %d", id, s.safe, from, events)
		}
		s.safe = from + events
	})
}

func (m *model) changeCollector(t *rapid.T) {
	at := rapid.IntRange(0, len(m.cfg.Sinks)-1).Draw(t, "sink")
	c := m.sinks[m.cfg.Sinks[at].Name]
	delay := rapid.SampledFrom([]time.Duration{time.Millisecond, 30 * time.Millisecond, 2500 * time.Millisecond}).Draw(t, "delay")
	// A reply at the very instant at which Close gives up on it would be a lost one.
	delay += time.Duration(at+1) * 7 * time.Microsecond
	answer := rapid.SampledFrom([]error{nil, nil, errDown, errDown, errHang, avrorpc.ErrRefused, errLostReply}).Draw(t, "answer")
	capacity := rapid.SampledFrom([]int{100, 3}).Draw(t, "transactionCapacity")
	m.mayRepeat = m.mayRepeat || answer == errLostReply //nolint:errorlint // it is one of the list
	c.set(delay, func(events int) error {
		if answer == nil && events > capacity {
			return avrorpc.ErrRefused
		}
		return answer
	})
}

func (m *model) restartAndResend(*rapid.T) {
	if err := m.close(); err != nil && !m.diskFull.Load() {
		m.t.Fatalf("Close: %v", err)
	}
	// With two channels or competing sinks, one may have stored what was not yet safe.
	inOrder := len(m.cfg.Channels) == 1 && (len(m.cfg.Sinks) == 1 || len(m.cfg.Groups) == 1)
	m.mayRepeat = m.mayRepeat || m.diskFull.Load()
	m.start()
	for id := range m.streams {
		if s := &m.streams[id]; s.safe < len(s.events) {
			m.mayRepeat = m.mayRepeat || !inOrder
			m.sendFrom(id, s.safe, false)
		}
	}
}

func (m *model) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"":          func(*rapid.T) { synctest.Wait() },
		"produce":   m.produce,
		"produce2":  m.produce,
		"collector": m.changeCollector,
		"restart":   m.restartAndResend,
		"disk":      func(t *rapid.T) { m.diskFull.Store(rapid.IntRange(0, 3).Draw(t, "full") == 3) },
		"delete":    func(t *rapid.T) { m.out.MarkUnrepeatable(rapid.Uint64Range(0, modelStreams-1).Draw(t, "stream")) },
		"wait": func(t *rapid.T) {
			pass(rapid.SampledFrom([]time.Duration{time.Millisecond, 100 * time.Millisecond, 2100 * time.Millisecond, 25 * time.Second}).Draw(t, "time"))
		},
	}
}

func (m *model) finish() {
	for _, c := range m.sinks {
		c.answer(nil)
	}
	m.drain()
	synctest.Wait()
	for id, s := range m.streams {
		if s.safe != len(s.events) {
			m.t.Fatalf("stream %d is safe to %d of %d", id, s.safe, len(s.events))
		}
	}
	m.router.mu.Lock()
	defer m.router.mu.Unlock()
	for _, c := range m.router.channels {
		if len(c.lanes) > 0 || c.load != (load{}) || c.keeper.loaded != (load{}) || c.holding != 0 || m.router.outputs["r1"].parcels != 0 {
			m.t.Fatalf("%s is left with %d lanes and %v", c.name, len(c.lanes), c.load)
		}
		m.checkChannel(c.name, len(c.groups) == 1)
	}
}

func (m *model) checkChannel(name string, ordered bool) {
	got := m.tiers[name].all()
	total := 0
	for id, s := range m.streams {
		last := -1
		for _, e := range s.events {
			if e.filtered || m.cfg.Sources[0].Selector.Type == config.Multiplexing && e.kind != name && e.kind != "both" {
				continue
			}
			at := slices.Index(got, e.body)
			if at < 0 || ordered && at < last {
				m.t.Fatalf("%s: event %q of stream %d is lost or out of order in %q", name, e.body, id, got)
			}
			last, total = at, total+1
		}
	}
	distinct := len(slices.Compact(slices.Sorted(slices.Values(got))))
	if distinct != total || len(got) > total && !m.mayRepeat {
		m.t.Fatalf("%s: foreign or repeated events among %q; want %d", name, got, total)
	}
}

func TestRouterAgainstModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		equal(t, "error", seed.Set("1"), nil)
	}
	root := testkit.TempDir(t)
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			dir, err := os.MkdirTemp(root, "")
			if err != nil {
				t.Fatal(err)
			}
			m := &model{rig: newRig(t, drawConfig(t), dir)}
			m.spool = spool.Options{SegmentBytes: 200, BeforeStep: func(spool.Step) error {
				if m.diskFull.Load() {
					return syscall.ENOSPC
				}
				return nil
			}}
			m.start()
			defer func() { _ = m.close() }() // the disk may be full
			t.Repeat(m.actions())
			m.finish()
		})
	})
}
