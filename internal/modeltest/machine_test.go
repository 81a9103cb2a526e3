//go:build unix

package modeltest

import (
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// setup is what stays the same during a sequence.
type setup struct {
	Layout           layout
	GenerationsMatch bool
	Dated            bool
	Durable          bool
	Banner           int // lines
	Window           int
	MaxOpen          int
	AdvancesEarly    bool // the planted fault
}

// layout says where a log's files lie.
type layout int

const (
	beside         layout = iota
	archived              // generations go to a subfolder
	archivedInView        // which the patterns reach too
	linked                // the matching name is a link to another folder
)

// plenty of handles is one for every file.
const plenty = 1000

type step struct {
	Action string
	Log    int
	Amount int
}

type sequence struct {
	Setup setup
	Steps []step
}

type world struct {
	setup
	dir    string
	log    *slog.Logger
	model  model
	logs   [2]log
	health atomic.Int32

	agent     *agent // nil while it is stopped
	started   time.Time
	downSince time.Time
	unspooled []*generation // deleted, and at the mercy of a crash
}

const stepTime = 7 * time.Millisecond

var pauses = []time.Duration{
	time.Millisecond, 20 * time.Millisecond, 300 * time.Millisecond, 600 * time.Millisecond, 1100 * time.Millisecond,
	3500 * time.Millisecond, 3500 * time.Millisecond, 7 * time.Second, 25 * time.Second, 65 * time.Second,
}

// lingering is how long a rotation stays half done: mostly not at all.
func lingering(n int) time.Duration { return time.Duration(max(0, n/12-3)) * 300 * time.Millisecond }

var actions = map[string]func(w *world, l *log, n int){
	"append":         func(w *world, l *log, n int) { w.appendLines(l, l.live, 1+n) },
	"append half":    func(w *world, l *log, _ int) { w.appendHalf(l) },
	"straggle":       func(w *world, l *log, n int) { w.straggle(l, 1+n%5) },
	"rename":         func(w *world, l *log, n int) { w.rename(l, lingering(n)) },
	"copytruncate":   func(w *world, l *log, n int) { w.copyTruncate(l, n%3, pauses[n%4], lingering(n)) },
	"compress":       func(w *world, l *log, n int) { w.compress(l, n%3 > 0, pauses[n%4], lingering(n)) },
	"delete oldest":  func(w *world, l *log, _ int) { w.removeOldest(l) },
	"recreate":       func(w *world, l *log, _ int) { w.recreate(l) },
	"truncate":       func(w *world, l *log, _ int) { w.truncate(l) },
	"restore":        func(w *world, l *log, _ int) { w.restore(l) },
	"repoint":        func(w *world, l *log, _ int) { w.repoint(l) },
	"wait":           func(w *world, _ *log, n int) { w.pass(pauses[n%len(pauses)]) },
	"collector":      func(w *world, _ *log, n int) { w.setHealth(health(n % 5)) },
	"outage":         func(w *world, _ *log, _ int) { w.setHealth(down) },
	"stop":           func(w *world, _ *log, _ int) { w.stop() },
	"start":          func(w *world, _ *log, _ int) { w.start(0) },
	"restart":        func(w *world, _ *log, _ int) { w.stop(); w.start(0) },
	"kill":           func(w *world, _ *log, _ int) { w.kill(); w.start(0) },
	"start to crash": func(w *world, _ *log, n int) { w.start(1 + n) },
	"stall":          func(w *world, _ *log, n int) { w.stall(1+n%9, time.Duration(1+n/9%4)*stepTime+time.Millisecond) },
	"crash in a write": func(w *world, _ *log, n int) {
		if w.agent != nil {
			w.agent.fuse.Store(int32(1 + n%24))
		}
	},
}

var sequences = rapid.Custom(func(t *rapid.T) sequence {
	names := []string{"append", "append", "append", "append", "wait", "wait", "wait", "wait", "rename", "start", "stall"}
	names = slices.AppendSeq(names, maps.Keys(actions))
	slices.Sort(names)
	// A shuffled list evens out rapid's liking for the first choices.
	names = rapid.Permutation(names).Draw(t, "actions")
	steps := rapid.Custom(func(t *rapid.T) step {
		return step{rapid.SampledFrom(names).Draw(t, "action"), rapid.IntRange(0, 5).Draw(t, "log") / 5, rapid.IntRange(0, 71).Draw(t, "amount")}
	})
	return sequence{
		setup{
			Layout:           rapid.SampledFrom([]layout{beside, archived, linked, archivedInView, beside}).Draw(t, "layout"),
			GenerationsMatch: rapid.Bool().Draw(t, "generations match"), Dated: rapid.Bool().Draw(t, "dated"),
			Durable: rapid.IntRange(0, 3).Draw(t, "durable") == 3, Banner: rapid.SampledFrom([]int{0, 1, 25}).Draw(t, "banner"),
			Window: rapid.SampledFrom([]int{1 << 20, 600}).Draw(t, "window"), MaxOpen: rapid.SampledFrom([]int{plenty, plenty, 1}).Draw(t, "max open"),
		},
		slices.Concat(rapid.SliceOfN(rapid.SliceOfN(steps, 0, 8), 6, 6).Draw(t, "steps")...),
	}
})

func (w *world) running() bool { return w.agent != nil && !w.agent.crashed.Load() }

func (w *world) start(fuse int) {
	if w.agent == nil {
		w.agent, w.started = w.startAgent(fuse), time.Now()
	}
}

func (w *world) kill() {
	if w.agent != nil {
		w.agent.crash()
		w.stop()
	}
}

func (w *world) stop() {
	if w.agent == nil {
		return
	}
	w.allowIdleFlush(5 * time.Second)
	if w.agent.stop(); w.agent.crashed.Load() {
		for _, g := range w.unspooled {
			w.giveUp(g)
		}
	}
	w.agent, w.unspooled = nil, nil
}

// stall returns once the agent is in the middle of its next poll, where it stays while the next steps happen.
func (w *world) stall(calls int, length time.Duration) {
	if !w.running() {
		return
	}
	const nextPoll = 510 * time.Millisecond
	w.allowIdleFlush(nextPoll)
	must(os.Chtimes(w.path(""), time.Now(), time.Now()))
	w.agent.callsToStall.Store(int32(calls))
	select {
	case w.agent.stalls <- length:
	case <-time.After(nextPoll):
	}
}

func (w *world) setHealth(h health) {
	if health(w.health.Swap(int32(h))) != down {
		w.downSince = time.Now()
	}
}

func (w *world) allowIdleFlush(ahead time.Duration) {
	for i := range w.logs {
		if l := &w.logs[i]; l.partial != nil && time.Since(l.live.written)+ahead >= idleTimeout {
			w.model.allowTear(l.partial, half)
		}
	}
}

// pass lets time pass.
func (w *world) pass(d time.Duration) {
	w.allowIdleFlush(d)
	time.Sleep(d)
	synctest.Wait()
	if !w.running() {
		w.stop()
		return
	}
	w.markKnown()
	if health(w.health.Load()) == down {
		// Some seconds into an outage, a deleted file's rest must be in the spool.
		const spoolTime = 6 * time.Second
		w.unspooled = slices.DeleteFunc(w.unspooled, func(g *generation) bool {
			return time.Since(g.deleted) > spoolTime && time.Since(w.downSince) > spoolTime
		})
	}
}

func (w *world) begin() {
	for _, dir := range []string{"", "old", "../targets"} {
		must(os.Mkdir(w.path(dir), 0o755))
	}
	for i, name := range []string{"a.log", "b.log"} {
		l := &w.logs[i]
		if l.name, l.target = name, name; w.Layout == linked {
			w.link(l)
		} else {
			w.create(l)
		}
	}
	w.start(0)
	w.pass(time.Millisecond)
	if w.Layout == archived || w.Layout == archivedInView { // a subfolder is read once a log is known to rotate into it
		for i := range w.logs {
			w.appendLines(&w.logs[i], w.logs[i].live, 1)
			w.pass(time.Second)
			w.rename(&w.logs[i], 0)
		}
		w.pass(2 * time.Second)
	}
}

// play runs a sequence, and returns the first guarantee that it breaks. The error has the
// steps and the agent's log, because goroutines and inodes may fall otherwise in a replay.
func play(root string, s sequence) error {
	dir, err := os.MkdirTemp(root, "")
	must(err)
	defer os.RemoveAll(dir)
	var trace strings.Builder
	w := &world{setup: s.Setup, dir: dir, model: model{byText: map[string]*line{}, newest: map[string]int{}}}
	w.log = slog.New(slog.NewTextHandler(&trace, &slog.HandlerOptions{Level: slog.LevelDebug}))
	w.log.Info("BEGIN", "setup", s.Setup)
	w.begin()
	for _, step := range s.Steps {
		w.log.Info("STEP", "step", step)
		actions[step.Action](w, &w.logs[step.Log], step.Amount)
		w.pass(stepTime)
	}

	for i := range w.logs {
		w.appendLines(&w.logs[i], w.logs[i].live, 1)
	}
	if w.agent != nil {
		w.agent.fuse.Store(0)
	}
	w.pass(time.Millisecond)
	w.start(0)
	w.setHealth(healthy)
	for end := time.Now().Add(time.Minute); w.model.missing() != "" && time.Now().Before(end); {
		w.pass(time.Second)
	}
	w.pass(4 * time.Second) // for a copy to be taken for a new file, wrongly
	w.stop()
	if text := w.model.missing(); text != "" {
		w.model.fail("a line was lost", text)
	}
	if err := w.model.verdict(); err != nil {
		return fmt.Errorf("%w\n%s", err, &trace)
	}
	return nil
}

// TestGuarantees is seeded. For a long run: go test ./internal/modeltest -run Guarantees -rapid.checks 100000.
func TestGuarantees(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(seed.Set("1"))
	}
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		s := sequences.Draw(t, "sequence")
		rapid.SyncTest(t, func(t *rapid.T) {
			if err := play(root, s); err != nil {
				t.Fatal(err)
			}
		})
	})
}

func TestAdvancingBeforeTheAcknowledgementIsCaught(t *testing.T) {
	var err error
	for seed := 0; err == nil && seed < 200; seed++ {
		s := sequences.Example(seed)
		s.Setup.AdvancesEarly = true
		synctest.Test(t, func(t *testing.T) {
			if err = play(t.TempDir(), s); err != nil && !strings.HasPrefix(err.Error(), "a line was lost") {
				err = nil
			}
		})
	}
	if err == nil {
		t.Fatal("no sequence lost a line")
	}
}
