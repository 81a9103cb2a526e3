package tailer

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/testkit"
)

// slowSpool takes nothing until it is opened, and then each unrepeatable batch after a delay.
type slowSpool struct {
	opened chan struct{}
	delay  time.Duration
	lines  atomic.Int64 // handed on
}

func (s *slowSpool) Send(b *Batch, safe func(int)) {
	lines := len(b.Bodies)
	s.lines.Add(int64(lines))
	go func() {
		<-s.opened
		time.Sleep(s.delay)
		safe(lines)
	}()
}

func (*slowSpool) MarkUnrepeatable(uint64) {}

// stopAfterDeleting stops a tailer whose file has just been deleted with a backlog.
func stopAfterDeleting(r *rig, name, content string, delay time.Duration) (lines int, took time.Duration) {
	r.notOnWindows("Wine shows no sign of a deletion until the last handle is closed")
	spool := &slowSpool{opened: make(chan struct{}), delay: delay}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	tailer, done := r.open(), make(chan error)
	go func() { done <- tailer.Run(ctx, spool) }()
	synctest.Wait()
	r.write(name, content)
	r.settle()
	equal(r, "doomed before the deletion", tailer.Doomed(), false)
	r.remove(name)
	equal(r, "doomed after it", tailer.Doomed(), true)

	start := time.Now()
	cancel()
	synctest.Wait()
	close(spool.opened)
	r.must(errors.Join(<-done, tailer.Close()))
	took = time.Since(start)
	time.Sleep(delay)
	return int(spool.lines.Load()), took
}

func TestWindDown(t *testing.T) {
	// A line weighs 32 bytes and its file's name besides its text, so these are far beyond lastResort.
	const many = 1 << 20
	name := strings.Repeat("n", 200) + ".log"
	large := strings.Repeat("x\n", many)
	scenarios{
		"goes on while the handler keeps up": func(r *rig) {
			lines, took := stopAfterDeleting(r, name, large, 130*time.Millisecond)
			equal(r, "lines", lines, many)
			equal(r, "beyond the orderly time", took > orderlyTime, true)
		},
		"ends in time if it does not": func(r *rig) {
			lines, took := stopAfterDeleting(r, name, large, time.Minute)
			equal(r, "time", took, windDownTime)
			equal(r, "the last resort is used, and bounded", lines > many/8 && lines < many/2, true)
		},
		"a file is doomed also before it has been decided on": func(r *rig) {
			r.notOnWindows("Wine shows no sign of a deletion until the last handle is closed")
			r.add("a.log", "a", 10)
			tailer := r.open()
			defer func() { r.must(tailer.Close()) }()
			r.remove("a.log")
			equal(r, "doomed", tailer.Doomed(), true)
		},
		"finishes a deleted gzip file": func(r *rig) {
			r.Window = 32 << 10
			r.follow("*.gz")
			lines, _ := stopAfterDeleting(r, "a.gz", gzipped(testkit.Text(testkit.Lines("a", 20000))), time.Millisecond)
			equal(r, "lines", lines, 20000)
		},
	}.run(t)
}
