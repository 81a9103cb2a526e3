package tailer

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// delivery is one line as the handler got it.
type delivery struct {
	body, name string
	offset     int64
	group      int
	continued  bool
}

type heldBatch struct {
	stream uint64
	lines  []delivery
	safe   func(int)
}

// rig is a log folder, a tailer, and a handler that stands for a collector and a spool.
type rig struct {
	*testing.T
	Options
	dir    string
	tailer *Tailer
	opener func(path string) (*os.File, error)
	cancel func() error

	dead           atomic.Bool // nothing is delivered or saved any more
	lost, failures atomic.Int64

	mu        sync.Mutex // guards all below
	down      bool
	held      []heldBatch
	delivered []delivery
	spooled   int
	messages  bytes.Buffer
}

// newRig follows logs/*.log in real time.
func newRig(t *testing.T) *rig {
	root, err := filepath.EvalSymlinks(testkit.TempDir(t))
	testkit.Must(t, err)
	r := &rig{T: t, dir: filepath.Join(root, "logs"), opener: inode.Open}
	r.must(os.Mkdir(r.dir, 0o755))
	state := root
	if memory, err := os.MkdirTemp("/dev/shm", "flumetail"); err == nil { // where syncing costs nothing
		state = memory
		t.Cleanup(func() { _ = os.RemoveAll(memory) })
	}
	r.Options = Options{
		PositionFile: filepath.Join(state, "position.json"),
		Log:          slog.New(slog.NewTextHandler(r, &slog.HandlerOptions{Level: slog.LevelDebug})),
		OnLoss:       func(bytes int64) { r.lost.Add(bytes) },
		OnFailure:    func() { r.failures.Add(1) },
		Hook: func(string, string) error {
			if r.dead.Load() {
				return errors.New("killed")
			}
			return nil
		},
	}
	r.follow("*.log")
	t.Cleanup(func() {
		if r.kill(); t.Failed() {
			t.Log(r.messages.String()[max(0, r.messages.Len()-4000):])
		}
	})
	return r
}

// scenario is a test in simulated time.
type scenario func(r *rig)

// run plays the scenario. After it, a restart must send nothing, and no loss may be unexpected.
func (s scenario) run(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.PollOnly = true
		s(r)
		if r.cancel != nil {
			r.restart()
			r.settle()
			r.expect()
		}
		r.expectLoss(0)
	})
}

type scenarios map[string]scenario

func (all scenarios) run(t *testing.T) {
	for name, s := range all {
		t.Run(name, s.run)
	}
}

func (r *rig) must(err error) { r.Helper(); testkit.Must(r.T, err) }

func equal[T comparable](r *rig, what string, got, want T) {
	if r.Helper(); got != want {
		r.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// notOnWindows skips what Windows cannot do.
func (r *rig) notOnWindows(reason string) {
	if runtime.GOOS == "windows" {
		r.Skip(reason)
	}
}

// follow makes a group of each glob.
func (r *rig) follow(globs ...string) {
	r.Groups = nil
	dir := strings.NewReplacer("{", `\{`, "}", `\}`).Replace(filepath.ToSlash(r.dir))
	for _, glob := range globs {
		r.Groups = append(r.Groups, Group{Name: glob, Patterns: Glob(dir + "/" + glob)})
	}
}

func (r *rig) open() *Tailer {
	r.Helper()
	tailer, err := Open(r.Options)
	r.must(err)
	tailer.openFile = r.opener
	return tailer
}

func (r *rig) start() {
	r.Helper()
	r.dead.Store(false)
	ctx, cancel := context.WithCancel(context.Background())
	tailer, done := r.open(), make(chan error)
	go func() { done <- tailer.Run(ctx, r) }()
	r.tailer, r.cancel = tailer, func() error {
		cancel()
		return errors.Join(<-done, tailer.Close())
	}
}

func (r *rig) stop() {
	r.Helper()
	if r.cancel == nil {
		return
	}
	err := r.cancel()
	if r.cancel, r.held, r.down = nil, nil, false; !r.dead.Load() {
		r.must(err)
	}
}

func (r *rig) kill()    { r.dead.Store(true); r.stop() }
func (r *rig) restart() { r.Helper(); r.stop(); r.start() }

// once runs a single pass.
func (r *rig) once() error {
	r.Once = true
	tailer := r.open()
	return errors.Join(tailer.Run(r.Context(), r), tailer.Close())
}

// onceSends requires a single pass to send exactly these lines.
func (r *rig) onceSends(want ...string) { r.Helper(); r.must(r.once()); r.has(want...) }

func (r *rig) records() int {
	state, err := checkpoint.Load(r.PositionFile)
	r.must(err)
	return len(state.Records)
}

func (r *rig) Send(b *Batch, safe func(int)) {
	batch := heldBatch{stream: b.Stream, safe: safe}
	name := filepath.ToSlash(strings.TrimPrefix(b.Name, r.dir+string(filepath.Separator)))
	for i, body := range b.Bodies {
		batch.lines = append(batch.lines, delivery{string(body), name, b.Offset + int64(b.Start(i)), b.Group, slices.Contains(b.Continued, i)})
	}
	r.mu.Lock()
	r.held = append(r.held, batch)
	r.mu.Unlock()
	r.deliver(func(h heldBatch) bool { return !r.down || b.Unrepeatable && h.stream == b.Stream })
}

func (r *rig) MarkUnrepeatable(stream uint64) {
	r.deliver(func(h heldBatch) bool { return h.stream == stream })
}

// deliver makes the chosen batches safe.
func (r *rig) deliver(chosen func(heldBatch) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = slices.DeleteFunc(r.held, func(h heldBatch) bool {
		if r.dead.Load() || !chosen(h) {
			return false
		}
		if r.delivered = append(r.delivered, h.lines...); r.down {
			r.spooled += len(h.lines)
		}
		h.safe(len(h.lines))
		return true
	})
}

func (r *rig) setDown(down bool) {
	r.mu.Lock()
	r.down = down
	r.mu.Unlock()
	r.deliver(func(heldBatch) bool { return !down })
}

// Write takes the tailer's log.
func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.messages.Write(p)
}

func (r *rig) logged(text string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.messages.String(), text)
}

func (r *rig) wait(d time.Duration) { time.Sleep(d); synctest.Wait() }

// settle waits for longer than a copy or a gap is watched.
func (r *rig) settle() { r.wait(4 * time.Second) }

// take returns what has been delivered since the last call.
func (r *rig) take() (lines []delivery) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lines, r.delivered = r.delivered, nil
	return lines
}

func bodies(lines []delivery) (all []string) {
	for _, line := range lines {
		all = append(all, line.body)
	}
	return all
}

func (r *rig) same(got, want []string) {
	r.Helper()
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if at < max(len(got), len(want)) {
		r.Fatalf("got %d lines, want %d; from line %d on, got %.50q, want %.50q",
			len(got), len(want), at, got[at:min(len(got), at+6)], want[at:min(len(want), at+6)])
	}
}

// has requires exactly these new lines by now, in order.
func (r *rig) has(want ...string) []delivery {
	r.Helper()
	got := r.take()
	r.same(bodies(got), want)
	return got
}

// expect is has, after settling.
func (r *rig) expect(want ...string) []delivery { r.Helper(); r.settle(); return r.has(want...) }

func (r *rig) expectInAnyOrder(want ...string) {
	r.Helper()
	r.settle()
	r.same(slices.Sorted(slices.Values(bodies(r.take()))), slices.Sorted(slices.Values(want)))
}

func (r *rig) expectLoss(bytes int) { r.Helper(); equal(r, "lost bytes", r.lost.Swap(0), int64(bytes)) }

func (r *rig) path(name string) string { return filepath.Join(r.dir, filepath.FromSlash(name)) }

// touch gives a path the simulated time, which the file system does not know.
func (r *rig) touch(path string) {
	time.Sleep(time.Microsecond)
	r.must(os.Chtimes(path, time.Time{}, time.Now()))
}

// changed touches the folders above a name that has come or gone.
func (r *rig) changed(name string) {
	for dir := filepath.Dir(r.path(name)); len(dir) >= len(r.dir); dir = filepath.Dir(dir) {
		r.touch(dir)
	}
}

// edit changes a file, which it makes if need be.
func (r *rig) edit(name string, flag int, change func(*os.File) error) {
	r.Helper()
	path := r.path(name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		r.must(os.MkdirAll(filepath.Dir(path), 0o755))
		defer r.changed(name)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, 0o644)
	r.must(err)
	r.must(errors.Join(change(file), file.Close()))
	r.touch(path)
}

func (r *rig) write(name, text string) {
	r.Helper()
	r.edit(name, os.O_APPEND, func(f *os.File) error { _, err := f.WriteString(text); return err })
}

func (r *rig) writeAt(name string, offset int64, text string) {
	r.edit(name, 0, func(f *os.File) error { _, err := f.WriteAt([]byte(text), offset); return err })
}

func (r *rig) truncate(name string, size int64) {
	r.edit(name, 0, func(f *os.File) error { return f.Truncate(size) })
}

// add appends n distinct lines and returns them.
func (r *rig) add(name, tag string, n int) []string {
	r.Helper()
	lines := testkit.Lines(tag, n)
	r.write(name, testkit.Text(lines))
	return lines
}

func (r *rig) read(name string) string {
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(data)
}

func (r *rig) stat(name string) inode.Info {
	info, err := inode.StatPath(r.path(name))
	r.must(err)
	return info
}

func (r *rig) setTime(name string, at time.Time) { r.must(os.Chtimes(r.path(name), time.Time{}, at)) }

func (r *rig) rename(from, to string) {
	r.Helper()
	r.must(os.MkdirAll(filepath.Dir(r.path(to)), 0o755))
	r.must(os.Rename(r.path(from), r.path(to)))
	r.changed(from)
	r.changed(to)
}

func (r *rig) remove(name string) { r.Helper(); r.must(os.Remove(r.path(name))); r.changed(name) }

// link makes or repoints a symbolic link.
func (r *rig) link(name, target string) {
	r.notOnWindows("making a symbolic link needs a privilege, and Wine cannot")
	r.must(os.Symlink(r.path(target), r.path("new link")))
	r.rename("new link", name)
}

func (r *rig) copyTruncate(from, to string) { r.write(to, r.read(from)); r.truncate(from, 0) }

// compress replaces a file as gzip does, which keeps its time.
func (r *rig) compress(name string) {
	r.write(name+".gz", gzipped(r.read(name)))
	r.setTime(name+".gz", r.stat(name).ModTime)
	r.remove(name)
}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

// inside looks at the tailer between two of its steps.
func (r *rig) inside(look func(*Tailer)) {
	r.tailer.mu.Lock()
	defer r.tailer.mu.Unlock()
	look(r.tailer)
}
