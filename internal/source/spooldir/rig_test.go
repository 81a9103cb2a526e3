package spooldir

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/source"
	"flumetail/internal/testkit"
)

// channel acknowledges events while it has credit, and holds the rest.
type channel struct {
	mu      sync.Mutex
	credit  int
	waiting []*heldBatch
	events  []testkit.Event // acknowledged
	batches int
	log     strings.Builder
}

type heldBatch struct {
	events       []testkit.Event
	acked        int
	safe         func(int)
	unrepeatable bool
}

func (c *channel) Send(b *event.Batch, safe func(int)) {
	held := &heldBatch{safe: safe, unrepeatable: b.Unrepeatable}
	for i, body := range b.Bodies {
		headers := map[string]string{}
		for _, h := range slices.Concat(b.Shared, b.Own(i)) {
			headers[h.Key] = string(h.Value)
		}
		held.events = append(held.events, testkit.Event{Headers: headers, Body: string(body)})
	}
	c.mu.Lock()
	c.waiting, c.batches = append(c.waiting, held), c.batches+1
	c.mu.Unlock()
	c.allow(0)
}

func (c *channel) allow(events int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.credit += events; c.credit > 0 && len(c.waiting) > 0; {
		b := c.waiting[0]
		n := min(c.credit, len(b.events)-b.acked)
		c.events = append(c.events, b.events[b.acked:b.acked+n]...)
		c.credit, b.acked = c.credit-n, b.acked+n
		if b.safe(b.acked); b.acked == len(b.events) {
			c.waiting = c.waiting[1:]
		}
	}
}

func (c *channel) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.log.Write(p)
}

func (*channel) Wait(context.Context) error { return nil }
func (*channel) Withdraw(uint64)            {}

func (c *channel) MarkUnrepeatable(uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range c.waiting {
		b.unrepeatable = true
	}
}

const all = 1 << 30

// rig runs a source on real files and a fake clock. Their mtimes lie in its future,
// as on a file server whose clock is ahead.
type rig struct {
	*testing.T
	*channel
	cfg    *config.Spooldir
	env    source.Env
	source source.FileSource
	cancel func()
	result chan error
}

func scenario(t *testing.T, test func(r *rig)) {
	root := testkit.TempDir(t)
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, channel: &channel{}, cfg: config.Default[config.Spooldir]()}
		r.cfg.Dir = filepath.Join(root, "in")
		r.must(os.Mkdir(r.cfg.Dir, 0o755))
		r.env = source.Env{
			Out: r.channel, Log: slog.New(slog.NewTextHandler(r.channel, nil)),
			Metrics: &metrics.Source{}, StateDir: filepath.Join(root, "state"),
		}
		defer func() {
			if r.stop(); t.Failed() {
				t.Log(r.log.String())
			}
		}()
		test(r)
	})
}

func (r *rig) must(err error) { r.Helper(); testkit.Must(r, err) }

// start opens and runs the source, with a channel that will take so many events.
func (r *rig) start(credit int) {
	r.Helper()
	var err error
	r.credit, r.waiting = credit, nil
	r.source, err = Open(r.cfg, r.env)
	r.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel, r.result = cancel, make(chan error, 1)
	go func() { r.result <- r.source.Run(ctx) }()
	synctest.Wait()
}

func (r *rig) stop() {
	if r.cancel != nil {
		r.cancel()
		r.cancel = nil
		r.must(errors.Join(<-r.result, r.source.Close()))
	}
}

// kill ends the source without a last save.
func (r *rig) kill() {
	r.cancel()
	r.cancel = nil
	r.must(<-r.result)
	r.source.(*spooler).ran = false
	r.must(r.source.Close())
}

// once runs the source with Env.Once.
func (r *rig) once() error {
	r.env.Once = true
	r.start(all)
	defer r.cancel()
	r.cancel = nil
	return errors.Join(<-r.result, r.source.Close())
}

func (r *rig) pass(d time.Duration) { time.Sleep(d); synctest.Wait() }

// settle lets every wait run out, but that for a writer who cannot be asked about.
func (r *rig) settle() { r.pass(relistAfter + tailTime + time.Second) }

func (r *rig) path(name string) string { return filepath.Join(r.cfg.Dir, name) }

func (r *rig) open(name string) *os.File {
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	handle, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	r.must(err)
	return handle
}

func (r *rig) append(name, text string) {
	handle := r.open(name)
	_, err := handle.WriteString(text)
	r.must(errors.Join(err, handle.Close()))
}

// age sets a file's mtime to so long ago.
func (r *rig) age(name string, by time.Duration) {
	r.must(os.Chtimes(r.path(name), time.Time{}, time.Now().Add(-by)))
}

// drop moves a finished file into place.
func (r *rig) drop(name, text string) {
	hidden := filepath.Join(filepath.Dir(name), ".new")
	r.append(hidden, text)
	r.must(os.Rename(r.path(hidden), r.path(name)))
}

func (r *rig) bodies() (bodies []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.events {
		bodies = append(bodies, e.Body)
	}
	return bodies
}

func (r *rig) expect(want ...string) {
	r.Helper()
	if got := r.bodies(); !slices.Equal(got, want) {
		r.Fatalf("got %d events %.60q, want %d %.60q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}

// names lists the files of spoolDir, other than those in trackerDir.
func (r *rig) names() (names []string) {
	r.must(fs.WalkDir(os.DirFS(r.cfg.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(path, r.cfg.TrackerDir) {
			names = append(names, path)
		}
		return err
	}))
	return names
}

func (r *rig) expectNames(want ...string) {
	r.Helper()
	if got := r.names(); !slices.Equal(got, want) {
		r.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func (r *rig) expectLog(text string) {
	r.Helper()
	r.expectLogTimes(text, 1)
}

func (r *rig) expectLogTimes(text string, times int) {
	r.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Count(r.log.String(), text); got != times {
		r.Fatalf("%q was logged %d times, want %d", text, got, times)
	}
}
