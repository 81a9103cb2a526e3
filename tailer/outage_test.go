package tailer

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

// unanswered is a collector that is down.
type unanswered struct{}

func (unanswered) Send(*Batch, func(int))  {}
func (unanswered) MarkUnrepeatable(uint64) {}

// Scans race with the renames here, on the real clock.
func TestEveryGenerationOfAFastRotationJoinsTheBacklog(t *testing.T) {
	dir, staged, total := testkit.TempDir(t), testkit.TempDir(t), 0
	const generations = 200
	for i := range generations {
		text := testkit.Text(testkit.Lines(fmt.Sprint("generation ", i), 50))
		testkit.Must(t, os.WriteFile(filepath.Join(staged, fmt.Sprint(i)), []byte(text), 0o644))
		total += len(text)
	}
	tailer, err := Open(Options{
		Groups:       []Group{{Patterns: Glob(filepath.ToSlash(dir) + "/*.log")}},
		PositionFile: filepath.Join(staged, "position.json"),
		Log:          slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelDebug})),
	})
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = tailer.Run(ctx, unanswered{}) })
	defer func() {
		cancel()
		running.Wait()
		testkit.Must(t, tailer.Close())
	}()

	live := filepath.Join(dir, "a.log")
	for i := range generations {
		if i > 0 {
			testkit.Must(t, os.Rename(live, fmt.Sprintf("%s-20270102%04d", live, i)))
		}
		testkit.Must(t, os.Rename(filepath.Join(staged, fmt.Sprint(i)), live))
		if i == 0 { // generations older than the start, of a log that was never seen, are history
			testkit.WaitFor(t, "the first file", func() bool { return tailer.Backlog()[0].Bytes > 0 })
		}
		for start := time.Now(); time.Since(start) < time.Duration(i%10)*100*time.Microsecond; {
			tailer.Backlog()
		}
	}
	testkit.WaitFor(t, "the whole backlog", func() bool { return tailer.Backlog()[0].Bytes == int64(total) })
}
