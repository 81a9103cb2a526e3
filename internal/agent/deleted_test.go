package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

const tinySpool = "a1.channels.c1.spoolMaxBytes = 100000"

// startAndDelete starts the agent in an outage, and deletes a file that it cannot hand on
// at once: a line weighs as much as its file's name, so these are above 64 MiB.
func (r *rig) startAndDelete() []string {
	skipOnWindows(r.t, "Wine shows no sign of a deletion until the last handle is closed")
	name, lines := strings.Repeat("n", 200)+".log", make([]string, 300000)
	for i := range lines {
		lines[i] = fmt.Sprint(i)
	}
	r.Append(name, lines)
	r.start()
	testkit.WaitFor(r.t, "lines in the channel", func() bool { return r.status().Channels[0].QueuedEvents > 0 })
	r.Remove(name)
	return lines
}

func TestAStopSpoolsALargeDeletedFileBeyondTheCap(t *testing.T) {
	r := newRig(t, testkit.Taildir, tinySpool)
	lines := r.startAndDelete()
	r.stop()
	if got := r.status().Channels[0].SpoolEvents; got != int64(len(lines)) {
		t.Fatalf("%d of %d lines are in the spool", got, len(lines))
	}
}

func TestAnUnchangedSourceCarriesADeletedFileThroughReloads(t *testing.T) {
	r := newRig(t, testkit.Taildir, tinySpool)
	lines := r.startAndDelete()
	r.reload(testkit.Taildir, tinySpool, "a1.sources = r1 r2", unopenable)
	r.wantRefused("source r2")
	r.reload(testkit.Taildir, tinySpool, batchSize(5000))
	r.awaitMetric("last_reload_successful 1")
	if got := r.status().Channels[0].SpoolEvents; got > int64(len(lines)/2) {
		t.Fatalf("%d lines went to a full spool", got)
	}
	r.Collector.Up().Await(lines)
	r.stop()
	r.Collector.InOrder(lines)
}

func TestAChangedSourceIsReloadedOnceItsDeletedFileIsSafe(t *testing.T) {
	r := newRig(t, testkit.Taildir, tinySpool, batchSize(5000))
	lines := r.startAndDelete()
	r.reload(testkit.Taildir, "a1.sources.r1.fileHeader = true")
	r.wantRefused("the reload follows by itself")
	r.Collector.Up().Await(lines)
	r.awaitMetric("last_reload_successful 1")
	r.stop()
	r.Collector.InOrder(lines)
}

func TestAReloadIsRefusedWhileADeletedFileHasNowhereToGo(t *testing.T) {
	r := newRig(t, testkit.Taildir, batchSize(5000))
	r.opts.StateDir = filepath.Join(r.Dir, "state")
	testkit.Must(t, os.Mkdir(r.opts.StateDir, 0o700))
	testkit.Must(t, os.WriteFile(filepath.Join(r.opts.StateDir, "spool-c1"), nil, 0o600))
	lines := r.startAndDelete()
	r.reload(testkit.Taildir)
	r.wantRefused("neither delivered nor spooled")
	r.Collector.Up().Await(lines)
	r.stop()
	r.Collector.InOrder(lines)
}
