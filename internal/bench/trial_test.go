//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

const taildir = `a1.sources.r1.type = TAILDIR
a1.sources.r1.positionFile = @DIR/position.json
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = @DIR/logs/.*[.]log
a1.sources.r1.fileHeader = true`

// With this channel Flume never backs off in the course of a round.
const roomyChannel = `a1.channels.c1.capacity = 100000
a1.channels.c1.keep-alive = 30`

// A trial is one contender doing one workload.
type trial struct {
	*Host
	t   *testing.T
	w   *workload
	who contender

	extra   []string // configuration that prepare adds
	port    int      // where the source listens, if it does
	monitor int      // the port of Flume's JSON metrics, if they are on
	pipe    *os.File // to an exec source
	sendTo  int      // the sink's port

	want, got total
	watch     atomic.Pointer[watch]
}

// A watch times the arrival of one round's lines.
type watch struct {
	from, to   int // counts
	start, end time.Time
	each       func() // optional
	done       chan struct{}
}

func newTrial(t *testing.T, w *workload, who contender) *trial {
	tr := &trial{Host: NewHost(t), t: t, w: w, who: who}
	tr.Collector.Tally, tr.sendTo, tr.WebPort = tr.tally, tr.Collector.Port, 0
	tr.watch.Store(&watch{})
	if w.prepare != nil {
		w.prepare(tr)
	}
	conf := []string{fmt.Sprint("a1.sinks.k1.port = ", tr.sendTo)}
	if w.batch != 0 {
		conf = append(conf, roomyChannel, fmt.Sprint("a1.sinks.k1.batch-size = ", w.batch))
	}
	tr.Configure(slices.Concat(conf, w.conf, tr.extra)...)
	switch who {
	case java:
		asInProduction(t, tr.Agent)
	case bare:
		tr.runBare(tr.Agent, tr.sendTo)
	}
	return tr
}

// asInProduction makes an agent Flume 1.11, with the JVM's default compilers and collector.
func asInProduction(t *testing.T, a *Agent) {
	flume.V1_11.Adopt(t, a)
	a.Env = append(a.Env, "JAVA_OPTS=-Xmx512m")
}

// runBare makes an agent the bare loop, sending the log folder to a port.
func (tr *trial) runBare(a *Agent, port int) {
	a.Program = filepath.Join(Root(tr.t), ".cache", "bare")
	build := exec.Command("go", "build", "-tags", "bench", "-o", a.Program, "./bare")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	Must(tr.t, build.Run())
	a.Line = []string{"-address", Address(port), "-files", tr.Path("*.log"), "-protocol", Protocol,
		fmt.Sprint("-batch=", tr.w.batch), fmt.Sprint("-deflate=", tr.Collector.Deflate)}
}

func (tr *trial) run(warmUp dataset, measured []dataset) figures {
	round := tr.w.round
	if round == nil {
		round = fromFiles
	}
	tr.Run()
	if tr.w.warmUp.lines > 0 {
		fromFiles(tr, warmUp)
	} else if !tr.w.once {
		for range 1 + tr.w.moreWarmUps {
			round(tr, warmUp)
		}
	}
	all := map[metric][]float64{}
	for _, d := range measured {
		for m, value := range round(tr, d) {
			all[m] = append(all[m], value)
		}
	}
	tr.account()
	medians := figures{memory: tr.PeakMiB()}
	for m, values := range all {
		tr.t.Logf("%s, %s: %.4g", m.name, m.unit, values)
		medians[m] = median(values)
	}
	return medians
}

// tally runs for every line that reaches the collector.
func (tr *trial) tally(body []byte) {
	w := tr.watch.Load()
	if tr.got.count == w.from {
		w.start = time.Now()
	}
	tr.got.add(body)
	if w.each != nil {
		w.each()
	}
	if tr.got.count == w.to {
		w.end = time.Now()
		close(w.done)
	}
}

// expect adds a dataset to what must arrive.
func (tr *trial) expect(d dataset, each func()) *watch {
	w := &watch{from: tr.want.count, to: tr.want.count + d.want.count, each: each, done: make(chan struct{})}
	tr.want = total{w.to, tr.want.sum + d.want.sum}
	tr.watch.Store(w)
	return w
}

// await waits for a round's last line, for as long as lines keep arriving.
func (tr *trial) await(w *watch) {
	for count := int64(-1); count != tr.Collector.Count.Load(); {
		count = tr.Collector.Count.Load()
		select {
		case <-w.done:
			return
		case <-time.After(Patience):
		}
	}
	tr.t.Fatalf("%d of %d lines arrived", tr.Collector.Count.Load(), w.to)
}

// account requires that exactly the expected lines have arrived.
func (tr *trial) account() {
	tr.Collector.AwaitCount(tr.want.count)
	if tr.got != tr.want {
		tr.t.Fatalf("%d lines arrived with checksum %x; want %d with %x", tr.got.count, tr.got.sum, tr.want.count, tr.want.sum)
	}
}

// cpuTime reads the scheduler's clock for all of the agent's threads.
func (tr *trial) cpuTime() time.Duration {
	const schedulerClock = 2
	var now unix.Timespec
	Must(tr.t, unix.ClockGettime(int32(^tr.PID()<<3|schedulerClock), &now))
	return time.Duration(now.Nano())
}

// timed measures the delivery of a dataset, which feed sets going.
func (tr *trial) timed(d dataset, feed func()) figures {
	w, wire, before := tr.expect(d, nil), tr.Collector.WireBytes.Load(), tr.cpuTime()
	feed()
	tr.await(w)
	f := rates(d.lines, w.end.Sub(w.start), tr.cpuTime()-before)
	f[wireSize] = float64(tr.Collector.WireBytes.Load()-wire) / float64(d.lines)
	tr.account()
	return f
}

// polled measures a dataset's progress by a counter that must grow by exactly growth.
func (tr *trial) polled(d dataset, counter func() int, growth int) figures {
	base, before := counter(), tr.cpuTime()
	tr.link(d)
	var start time.Time
	first, now := base, base
	tr.WaitFor("the lines to be counted", func() bool {
		if now = counter(); first == base {
			first, start = now, time.Now()
		}
		return now >= base+growth
	})
	if now != base+growth {
		tr.t.Fatalf("counted %d, want %d", now-base, growth)
	}
	f := rates(d.lines, time.Since(start), tr.cpuTime()-before)
	f[speed] *= float64(now-first) / float64(growth) // the clock started at the first reading
	return f
}

func rates(lines int, wall, used time.Duration) figures {
	return figures{speed: float64(lines) / wall.Seconds(), cpu: used.Seconds() / float64(lines) * 1e6}
}

// link makes a dataset appear in the log folder, complete and already cached.
func (tr *trial) link(d dataset) {
	for _, path := range d.paths {
		Must(tr.t, os.Link(path, tr.Path(filepath.Base(path))))
	}
}

func fromFiles(tr *trial, d dataset) figures { return tr.timed(d, func() { tr.link(d) }) }

// batched returns the TAILDIR configuration for bulk reading. The short back-off only
// spares the wait for Flume to notice a round's files, which is not timed.
func batched(n int, more ...string) []string {
	return []string{taildir, Under("a1.sources.r1", append(more, fmt.Sprint("batchSize = ", n), "maxBackoffSleep = 250")...)}
}

func sink(lines ...string) string { return Under("a1.sinks.k1", lines...) }

func withMonitor(t *testing.T, a *Agent) (port int) {
	port = FreePort(t)
	a.Args = strings.Fields(fmt.Sprint("-Dflume.monitoring.type=http -Dflume.monitoring.port=", port))
	return port
}
