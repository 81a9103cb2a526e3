package route

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/spool"
	"flumetail/internal/testkit"
)

// leaveSpool runs an agent that stops with events in its spool.
func leaveSpool(t *testing.T, test func(t *testing.T, old *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		root := testkit.TempDir(t)
		r := newRig(t, durable(), filepath.Join(root, "first"))
		r.home.Root, r.home.ConfigPath = root, filepath.Join(testkit.TempDir(t), "flume.conf")
		equal(t, "error", os.WriteFile(r.home.ConfigPath, []byte("a1.channels = c1"), 0o600), nil)
		r.sinks["k1"].answer(errDown)
		r.start()
		r.send(1, lines("a", 3))
		r.stop()
		test(t, r)
	})
}

func wantOrphan(t *testing.T, err error, want bool) {
	t.Helper()
	if want != (err != nil) || want && !strings.Contains(err.Error(), "3 undelivered events") {
		t.Fatalf("got %v; want a refusal: %v", err, want)
	}
}

func TestRenamedOrMovedChannelIsRefusedUntilDrained(t *testing.T) {
	leaveSpool(t, func(t *testing.T, r *rig) {
		renamed, moved := layout(100, "k1:c2"), durable()
		moved.Channels[0].DataDirs = []string{testkit.TempDir(t)}
		_, err := newRig(t, renamed, r.home.StateDir).open()
		wantOrphan(t, err, true)

		r.start()
		defer r.stop()
		wantOrphan(t, CheckSpools(moved, r.home), true)
		wantOrphan(t, CheckSpools(layout(100, "k1:c1"), r.home), false)
		r.sinks["k1"].answer(nil)
		r.drain()
		pass(saveDelay)
		wantOrphan(t, CheckSpools(renamed, r.home), false)
	})
}

func TestRenamedConfigurationIsRefused(t *testing.T) {
	leaveSpool(t, func(t *testing.T, r *rig) {
		home := Home{StateDir: filepath.Join(r.home.Root, "second"), Root: r.home.Root, Agent: "a1", ConfigPath: r.home.ConfigPath + ".new"}
		wantOrphan(t, CheckSpools(r.cfg, home), false) // a second agent of the same name
		equal(t, "error", os.Rename(r.home.ConfigPath, home.ConfigPath), nil)
		wantOrphan(t, CheckSpools(r.cfg, home), true)
		r.start()
		defer r.stop()
		wantOrphan(t, CheckSpools(r.cfg, home), false) // the first still drains it
	})
}

func TestRenamedAgentIsRefused(t *testing.T) {
	leaveSpool(t, func(t *testing.T, r *rig) {
		home := r.home
		home.StateDir = filepath.Join(home.Root, "second")
		wantOrphan(t, CheckSpools(r.cfg, home), true) // only --state-dir has changed
		home.Agent = "a2"
		wantOrphan(t, CheckSpools(r.cfg, home), false) // two agents in one file
		equal(t, "error", os.WriteFile(home.ConfigPath, []byte("a2.channels = c1"), 0o600), nil)
		wantOrphan(t, CheckSpools(r.cfg, home), true)
	})
}

func TestChangedStateFolderIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, conf := testkit.TempDir(t), filepath.Join(testkit.TempDir(t), "flume.conf")
		in := func(stateDir string) *rig {
			r := newRig(t, durable(), stateDir)
			r.home.Root, r.home.ConfigPath = root, conf
			return r
		}
		first, sibling := in(testkit.TempDir(t)), in(testkit.TempDir(t))
		first.sinks["k1"].answer(errDown)
		first.start()
		first.send(1, lines("a", 3))
		pass(time.Second)
		sibling.start() // beside a running agent
		sibling.stop()
		first.stop()

		for _, stateDir := range []string{testkit.TempDir(t), filepath.Join(root, "default")} {
			_, err := in(stateDir).open()
			wantOrphan(t, err, true)
			equal(t, "the old folder is named", strings.Contains(err.Error(), strconv.Quote(first.home.StateDir)), true)
		}
		sibling.start()
		sibling.stop()
		equal(t, "warnings", sibling.logged("a stopped agent of the same name"), 1)

		first.sinks["k1"].answer(nil)
		first.start()
		first.drain()
		first.stop()
		left, err := os.ReadDir(root)
		equal(t, "nothing is left in the root", len(left) == 0 && err == nil, true)
		wantOrphan(t, CheckSpools(first.cfg, in(testkit.TempDir(t)).home), false)
	})
}

func TestSecondRouterOnOneSpoolIsRefused(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		if _, err := r.open(); !errors.Is(err, spool.ErrLocked) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestLedgerFormat1(t *testing.T) {
	l, err := readLedger("../../testdata/spool/ledger-v1")
	equal(t, "error", err, nil)
	equal(t, "folder", l.Spools["c1"], "/var/lib/flumetail/spool-c1")
	equal(t, "configuration", l.Config, "/etc/flumetail/flume.conf")
}
