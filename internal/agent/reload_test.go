package agent

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/testkit"
)

// unopenable is a source r2 whose mistake shows only once the running configuration has stopped.
const unopenable = `a1.sources.r2.type = TAILDIR
a1.sources.r2.channels = c1
a1.sources.r2.filegroups = f1
a1.sources.r2.filegroups.f1 = @DIR/logs/none
a1.sources.r2.positionFile = @DIR/agent.conf/position.json`

func TestReloadsUnderLoadLoseAndRepeatNothing(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.Collector.Up().SetPolicy(func(testkit.Call) testkit.Verdict { time.Sleep(time.Millisecond); return testkit.OK })
	r.start()
	var sent [][]string
	for i := range 10 {
		sent = append(sent, r.Append("a.log", testkit.Lines(fmt.Sprint("round", i), 2000)))
		r.reload(testkit.Taildir, batchSize(50+i))
	}
	r.Collector.Await(sent...)
	r.awaitMetric(`acknowledged_events_total{sink="k1"} 20000`)
	r.awaitMetric(`reloads_total{result="success"} 10`)
	r.stop()
	r.Collector.InOrder(sent...)
}

func TestAnUnchangedCommandSurvivesReloads(t *testing.T) {
	for _, outage := range []bool{false, true} {
		t.Run(fmt.Sprint("outage=", outage), func(t *testing.T) {
			counter := script(t, `i=0; until [ -e logs/stop ]; do i=$((i+1)); echo $i; done; echo $i >logs/n; mv logs/n logs/count; exec sleep 600`)
			r := newRig(t, counter)
			if !outage {
				r.Collector.Up()
			}
			r.start()
			for i := range 5 {
				r.reload(counter, batchSize(1000+i))
				r.reload(counter, "a1.sources = r1 r2", unopenable)
				r.wantRefused("source r2")
			}
			r.Write("stop", "")
			if outage {
				r.Collector.Up()
			}
			testkit.WaitFor(t, "the count", func() bool { return testkit.Exists(r.Path("count")) })
			var count int
			_, err := fmt.Sscan(r.Read("count"), &count)
			testkit.Must(t, err)
			want := make([]string, count)
			for i := range want {
				want[i] = fmt.Sprint(i + 1)
			}
			r.Collector.Await(want)
			r.stop()
			r.Collector.InOrder(want)
		})
	}
}

func TestAChangedCommandIsReplaced(t *testing.T) {
	r := newRig(t, script(t, "echo old; exec sleep 600"))
	r.Collector.Up()
	r.start()
	r.Collector.AwaitCount(1)
	r.reload(script(t, "echo refused"), "a1.sources = r1 r2", netcat("r2", busyPort(t)))
	r.wantRefused("source r2: cannot listen")
	r.reload(script(t, "echo new; exec sleep 600"))
	r.awaitMetric("last_reload_successful 1")
	r.Collector.InOrder([]string{"old", "new"})
}

func TestAWaitingSenderIsAnsweredAcrossAReload(t *testing.T) {
	port := testkit.FreePort(t)
	r := newRig(t, netcat("r1", port))
	r.start()
	conn := testkit.Dial(t, port)
	replies := bufio.NewReader(conn)
	send := func(line string, meanwhile func()) {
		t.Helper()
		_, err := io.WriteString(conn, line+"\n")
		testkit.Must(t, err)
		meanwhile()
		if reply, err := replies.ReadString('\n'); reply != "OK\n" {
			t.Fatal(reply, err)
		}
	}
	send("before", func() {
		r.awaitMetric(`read_events_total{source="r1"} 1`)
		r.reload(netcat("r1", port), batchSize(7))
	})
	send("after", func() { r.Collector.Up() })
	r.stop()
	r.Collector.InOrder([]string{"before", "after"})
}

func TestAChangedSourceKeepsItsPort(t *testing.T) {
	port := testkit.FreePort(t)
	r := newRig(t, netcat("r1", port))
	r.Collector.Up()
	r.start()
	r.reload("a1.sources = renamed", netcat("renamed", port))
	_, err := io.WriteString(testkit.Dial(t, port), "line\n")
	testkit.Must(t, err)
	r.awaitMetric(`safe_events_total{source="renamed"} 1`)
}

func TestARefusedReloadLeavesTheTailRunning(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.Collector.Up()
	r.start()
	var sent [][]string
	for reason, conf := range map[string]string{
		"a1.sinks.k1.port": "a1.sinks.k1.port = 45x5",
		"cannot listen":    "a1.sources = r1 r2\n" + netcat("r2", busyPort(t)),
		"none.jks":         testkit.Under("a1.sinks.k1", "ssl = true", "truststore = @DIR/none.jks"),
		"source r1":        "a1.sources.r1.positionFile = @DIR/agent.conf/position.json",
	} {
		sent = append(sent, r.Append("a.log", testkit.Lines("before "+reason, 100)))
		r.reload(testkit.Taildir, conf)
		r.wantRefused(reason)
		sent = append(sent, r.Append("a.log", testkit.Lines("after "+reason, 100)))
		r.Collector.Await(sent...)
	}
	r.awaitMetric(`reloads_total{result="failure"} 4`)
	r.stop()
	r.Collector.InOrder(sent...)
}

func TestAReloadThatWouldOrphanEventsIsRefused(t *testing.T) {
	command := script(t, "echo kept; exec sleep 600")
	r := newRig(t, command)
	r.start()
	r.awaitMetric(`read_events_total{source="r1"} 1`)
	for range 2 { // perhaps in memory, then in the spool
		r.reload(command, "a1.channels = c2", "a1.channels.c2.type = memory", "a1.sources.r1.channels = c2", "a1.sinks.k1.channel = c2")
		r.wantRefused("leave behind")
	}
	r.Collector.Up().AwaitCount(1)
	r.stop()
	r.Collector.InOrder([]string{"kept"})
}

func TestASourceThatNoLongerOpensDoesNotStopTheOthers(t *testing.T) {
	skipOnWindows(t, "a file in a folder's place counts as a missing folder, which spooldir waits for")
	spooldir := "a1.sources = r1 r2\n" + testkit.Under("a1.sources.r2", "channels = c1", "type = spooldir", "spoolDir = @DIR/drop")
	r := newRig(t, testkit.Taildir, spooldir)
	drop := filepath.Join(r.Dir, "drop")
	testkit.Must(t, os.Mkdir(drop, 0o755))
	r.Collector.Up()
	r.start()
	testkit.Must(t, os.Rename(drop, drop+".away"))
	testkit.Must(t, os.WriteFile(drop, nil, 0o644))
	r.reload(testkit.Taildir, spooldir, batchSize(7))
	r.wantRefused("source r2")
	r.Collector.InOrder(r.Append("a.log", testkit.Lines("a", 10)))
	testkit.WaitFor(t, "r2 to have failed", func() bool { return r.status().Sources[1].State == "failed" })

	testkit.Must(t, os.Remove(drop))
	testkit.Must(t, os.Rename(drop+".away", drop))
	r.reload(testkit.Taildir, spooldir)
	if got := r.status().Sources[1].State; got != "running" {
		t.Fatal(got)
	}
}

func TestAFailedRollbackEndsTheAgentAndReleasesEverything(t *testing.T) {
	port := testkit.FreePort(t)
	r := newRig(t, netcat("r1", port), testkit.Under("a1.channels.c1", "type = file", "dataDirs = @DIR/data"))
	skipOnWindows(t, "a folder with an open lock file cannot be replaced")
	r.start()
	// The channel's spool is open, but cannot be opened again.
	data := filepath.Join(r.Dir, "data")
	testkit.Must(t, os.RemoveAll(data))
	testkit.Must(t, os.MkdirAll(filepath.Join(data, "flumetail-spool-c1", "lock", "in the way"), 0o700))
	r.Configure(netcat("r1", port), "a1.sources = r1 r2", unopenable)
	r.reloads <- struct{}{}
	err := r.wait()
	for _, text := range []string{"neither the new configuration nor the old one", "source r2", "channel c1"} {
		wantError(t, err, text)
	}
	r.Configure(netcat("r1", port))
	r.start() // its ports and its state folder are free
}

func TestAReloadReplacesARunawayRegex(t *testing.T) {
	const runaway = "(a|aa){1,99}(?=b)"
	for name, conf := range map[string]string{
		"interceptor": testkit.Under("a1.sources.r1", "interceptors = i1", "interceptors.i1.type = regex_filter", "interceptors.i1.regex = "+runaway),
		"multiline":   testkit.Under("a1.sources.r1", "multiline = true", "multilinePattern = "+runaway),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, testkit.Taildir, conf)
			lines := r.Append("a.log", []string{strings.Repeat("a", 100), strings.Repeat("a", 101)})
			r.Collector.Up()
			r.start()
			testkit.WaitFor(t, "the search", func() bool {
				stacks := make([]byte, 1<<20)
				return strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "javaregex.(*Regexp).Find")
			})
			r.reload(testkit.Taildir)
			testkit.WaitFor(t, "both lines to be safe", func() bool {
				return r.status().Sources[0].Files[0].Position == int64(len(testkit.Text(lines)))
			})
		})
	}
}

func TestAnUnchangedConfigurationDisturbsNothing(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.Collector.Up()
	r.start()
	r.Collector.Await(r.Append("a.log", testkit.Lines("before", 1)))
	r.reload(testkit.Taildir, "# only a comment")
	r.Collector.Await(r.Append("a.log", testkit.Lines("after", 1)))
	r.awaitMetric(`sink_connections_total{sink="k1"} 1`)
	if !strings.Contains(r.logged(), "unchanged") {
		t.Fatal("the reload was not logged")
	}
}

func TestAChangedFileIsReloaded(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.opts.PollInterval = 10 * time.Millisecond
	r.start()
	r.Configure(testkit.Taildir, batchSize(7))
	r.awaitMetric(`sink_batch_limit{sink="k1"} 7`)
}

func TestWatchWaitsUntilAFileIsWritten(t *testing.T) {
	for piece, pause := range map[string]time.Duration{"whole = line\n": settleTime, "part": midLineSettleTime} {
		path := filepath.Join(testkit.TempDir(t), "flume.conf")
		synctest.Test(t, func(t *testing.T) {
			changed := make(chan stamp, 10)
			go watch(t.Context(), []string{path}, stampOf(path), time.Second, changed)
			for n := range 20 {
				testkit.Must(t, os.WriteFile(path, []byte(strings.Repeat(piece, n+1)), 0o644))
				time.Sleep(pause - time.Millisecond)
				if len(changed) > 0 {
					t.Fatal("a file that is being written was reported")
				}
			}
			time.Sleep(time.Hour)
			if len(changed) != 1 || !(<-changed).equal(stampOf(path)) {
				t.Fatal("the finished file was not reported once")
			}
		})
	}
}

func TestARolledBackReloadKeepsEveryPosition(t *testing.T) {
	both := testkit.Under("a1.sources.r1", "filegroups = f1 f2", "filegroups.f2 = @DIR/logs/other")
	r := newRig(t, testkit.Taildir, both)
	sent := [][]string{r.Append("a.log", testkit.Lines("a", 10)), r.Append("other", testkit.Lines("other", 10))}
	r.Collector.Up()
	r.start()
	r.Collector.Await(sent...)
	// r1 opens without its second group before r2 fails.
	r.reload(testkit.Taildir, "a1.sources = r1 r2", unopenable)
	r.wantRefused("source r2")
	sent = append(sent, r.Append("other", testkit.Lines("more", 10)))
	r.Collector.Await(sent...)
	r.stop()
	r.Collector.ExactlyOnce(sent...)
}

func TestAReloadInAnOutageKeepsRotatedAndDeletedFiles(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	rotated, deleted := r.Append("a.log", testkit.Lines("rotated", 50000)), r.Append("b.log", testkit.Lines("deleted", 50000))
	r.start()
	r.awaitMetric(`open_files{group="f1",source="r1"} 2`)
	r.Rename("a.log", "a.old")
	r.Remove("b.log")
	r.reload(testkit.Taildir, batchSize(1000))
	r.Collector.Up().Await(rotated, deleted)
	r.stop()
	r.Collector.ExactlyOnce(rotated, deleted)
}
