package tailer

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

// await is expect in real time.
func (r *rig) await(want ...string) {
	r.Helper()
	var got []string
	testkit.Eventually(func() bool { got = append(got, bodies(r.take())...); return len(got) >= len(want) })
	r.same(got, want)
}

func TestRotationManyTimesASecond(t *testing.T) {
	r := newRig(t)
	r.start()
	var want []string
	pace := time.NewTicker(10 * time.Millisecond)
	defer pace.Stop()
	for generation := range 60 {
		lines := testkit.Lines(fmt.Sprint("generation", generation), 1000)
		log, err := os.Create(r.path("a.log"))
		r.must(err)
		for part := range slices.Chunk([]byte(testkit.Text(lines)), 4000) {
			_, err := log.Write(part)
			r.must(err)
		}
		r.must(log.Close())
		want = append(want, lines...)
		<-pace.C
		r.must(os.Rename(r.path("a.log"), r.path(fmt.Sprintf("a.log-20270102%04d", generation))))
	}
	r.await(append(want, r.add("a.log", "last", 1)...)...)
	r.stop()
	r.has()
	r.expectLoss(0)
}

func TestWatchesAreReleased(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only inotify has a limit on watches")
	}
	r := newRig(t)
	r.follow("**/*.log")
	r.start()
	watches := func(n int) func() bool { return func() bool { return len(r.tailer.watcher.WatchList()) == n } }
	for i := range 50 {
		r.write(fmt.Sprintf("jobs/%d/a.log", i), "line\n")
	}
	r.await(slices.Repeat([]string{"line"}, 50)...)
	testkit.WaitFor(t, "a watch on each folder", watches(52))
	r.must(os.Rename(r.path("jobs"), r.path("../finished"))) // unlike deleting, this leaves the kernel's watches
	testkit.WaitFor(t, "one watch", watches(1))

	r.must(r.tailer.watcher.Close()) // from now on no watch can be had
	r.await(r.add("late/a.log", "polled", 1)...)
	r.await(r.add("late/a.log", "again", 1)...)
}

type discard struct{}

func (discard) Send(b *Batch, safe func(int)) { safe(len(b.Bodies)) }
func (discard) MarkUnrepeatable(uint64)       {}

func benchmarkOptions(b *testing.B, files int, name, text string) Options {
	dir := testkit.TempDir(b)
	for i := range files {
		testkit.Must(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf(name, i)), fmt.Append(nil, i, text), 0o644))
	}
	return Options{
		Groups:       []Group{{Name: "logs", Patterns: Glob(filepath.ToSlash(dir) + "/*.log")}},
		PositionFile: filepath.Join(testkit.TempDir(b), "position.json"),
		Log:          slog.New(slog.DiscardHandler),
	}
}

func BenchmarkBacklog(b *testing.B) {
	const total = 32 << 20
	for _, files := range []int{1, 1000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			options := benchmarkOptions(b, files, "f%dx.log", strings.Repeat(strings.Repeat("x", 127)+"\n", total/128/files))
			options.Once = true
			b.SetBytes(total)
			b.ReportAllocs()
			for b.Loop() {
				tailer, err := Open(options)
				testkit.Must(b, err)
				testkit.Must(b, tailer.Run(b.Context(), discard{}))
				testkit.Must(b, tailer.Close())
				testkit.Must(b, os.Remove(options.PositionFile))
			}
		})
	}
}

func BenchmarkIdlePoll(b *testing.B) {
	for name, files := range map[string]int{"f%dx.log": 10000, "f%dx.other": 50000} {
		b.Run(fmt.Sprint(files, filepath.Ext(name)), func(b *testing.B) {
			options := benchmarkOptions(b, files, name, "\n")
			options.SkipToEnd, options.IdleTimeout = true, time.Nanosecond
			tailer, err := Open(options)
			testkit.Must(b, err)
			defer tailer.Close()
			tailer.step(true)
			for b.Loop() {
				tailer.step(true)
			}
		})
	}
}
