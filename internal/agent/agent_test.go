package agent

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

func TestReadyWithoutACollector(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	lines := r.Append("a.log", testkit.Lines("a", 10))
	r.start()
	if got := testkit.Get(r.web, "/-/ready"); got != "flumetail is ready.\n" {
		t.Fatal(got)
	}
	r.awaitMetric(fmt.Sprint(`backlog_bytes{group="f1",source="r1"} `, len(testkit.Text(lines))))
	r.awaitMetric(`sink_failing{sink="k1"} 1`)
	if k := r.status().Sinks[0]; k.State != "failing" || k.LastError == "" {
		t.Fatalf("%+v", k)
	}
	r.Collector.Up().InOrder(lines)
	r.awaitMetric(`backlog_bytes{group="f1",source="r1"} 0`)
}

func TestStatusIsTheSameRunningAndStopped(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	size := int64(len(testkit.Text(r.Append("a.log", testkit.Lines("a", 10)))))
	r.Collector.Up()
	r.start()
	acknowledged := func() bool {
		files := r.status().Sources[0].Files
		return len(files) == 1 && files[0].Path == r.Path("a.log") && files[0].Position == size
	}
	testkit.WaitFor(t, "the position", acknowledged)
	r.stop()
	r.Write("a.log", "more\n")
	if status := r.status(); !acknowledged() || status.Process != nil || status.Sources[0].BacklogBytes != 5 {
		t.Fatalf("%+v", status)
	}
}

func TestStopSpoolsACommandsOutput(t *testing.T) {
	r := newRig(t, script(t, "echo kept; exec sleep 600"))
	r.start()
	r.awaitMetric(`read_events_total{source="r1"} 1`)
	r.stop()
	if c := r.status().Channels[0]; c.SpoolEvents != 1 {
		t.Fatalf("%+v", c)
	}
	r.Configure(netcat("r1", busyPort(t))) // --once does not open it
	r.Collector.Up()
	testkit.Must(t, r.once())
	r.Collector.InOrder([]string{"kept"})
}

func TestStopDoesNotWaitForASilentCollector(t *testing.T) {
	r := newRig(t, testkit.Taildir, "a1.sinks.k1.request-timeout = 600000")
	lines := r.Append("a.log", testkit.Lines("a", 10))
	r.Collector.Up().SetPolicy(func(testkit.Call) testkit.Verdict { return testkit.Silent })
	r.start()
	r.awaitMetric(`sink_calls_in_flight{sink="k1"} 1`)
	r.stop()
	r.Collector.SetPolicy(nil)
	testkit.Must(t, r.once())
	r.Collector.InOrder(lines)
}

func TestTailingNeedsNoHome(t *testing.T) {
	r := newRig(t, testkit.Taildir)
	r.blockHome()
	lines := r.Append("a.log", testkit.Lines("a", 10))
	r.Collector.Up()
	r.start()
	r.Collector.InOrder(lines)

	r.reload(testkit.Taildir, "a1.sources = r1 r2", netcat("r2", testkit.FreePort(t)))
	if !strings.Contains(r.logged(), "cannot use the state folder") {
		t.Fatal("a source that needs the spool was added without one")
	}
	r.stop()
	r.Configure(testkit.Taildir)
	testkit.Must(t, r.once())
	r.Collector.InOrder(lines)
}

func TestOtherUsesNeedTheStateFolder(t *testing.T) {
	r := newRig(t, netcat("r1", testkit.FreePort(t)))
	r.blockHome()
	r.launch()
	wantError(t, r.wait(), "--state-dir")

	r.Configure(testkit.Taildir)
	r.opts.StateDir = filepath.Join(r.Dir, ".flume", "chosen")
	r.launch()
	wantError(t, r.wait(), r.opts.StateDir)
}

func TestAgentsOfOneNameShareAHomeButNotAStateFolder(t *testing.T) {
	first, second := newRig(t, netcat("r1", testkit.FreePort(t))), newRig(t, netcat("r1", testkit.FreePort(t)))
	second.opts.Input.Properties = first.opts.Input.Properties
	first.start()
	second.start()
	if a, b := first.status(), second.status(); a.Config != first.Conf || b.Config != second.Conf || filepath.Dir(a.StateDir) != filepath.Dir(b.StateDir) {
		t.Fatalf("%+v\n%+v", a, b)
	}
	second.stop()
	second.opts.StateDir = first.status().StateDir
	second.launch()
	wantError(t, second.wait(), "another agent is running")
}

func TestAFailedStartReleasesEverything(t *testing.T) {
	free := testkit.FreePort(t)
	r := newRig(t, "a1.sources = r1 r2", netcat("r1", free), netcat("r2", busyPort(t)))
	r.launch()
	wantError(t, r.wait(), "source r2: cannot listen")
	for _, port := range []int{free, r.web} {
		l, err := net.Listen("tcp", testkit.Address(port))
		testkit.Must(t, err)
		testkit.Must(t, l.Close())
	}
}

func TestABusyMonitoringPortDoesNotStopTheAgent(t *testing.T) {
	r := newRig(t, netcat("r1", testkit.FreePort(t)))
	r.opts.Input.Properties["flume.monitoring.type"] = "HTTP"
	r.opts.Input.Properties["flume.monitoring.port"] = fmt.Sprint(busyPort(t))
	r.start()
	if !strings.Contains(r.logged(), "running without Flume's monitoring") {
		t.Fatal("nothing was logged")
	}
}

func TestLogsMayShareAFolderWithStateAndOutput(t *testing.T) {
	r := newRig(t, testkit.Taildir, "a1.channels = c1 c2", "a1.channels.c2.type = memory", "a1.sources.r1.channels = c1 c2",
		"a1.sinks = k1 k2", testkit.Under("a1.sinks.k2", "channel = c2", "type = file_roll", "sink.directory = @DIR/logs"))
	r.opts.StateDir = r.Dir
	lines := r.Append("a.log", testkit.Lines("a", 10))
	r.Collector.Up()
	testkit.Must(t, r.once())
	r.Collector.InOrder(lines)
}
