package route

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/spool"
	"flumetail/internal/testkit"
)

func durable() *config.Config {
	cfg := layout(100, "k1:c1")
	cfg.Channels[0].Durable = true
	return cfg
}

func (r *rig) spooled() int64 { return r.channels["c1"].EventsSpooled.Load() }

// breakableDisk restarts the router with a spool whose writes fail while the result is set.
func (r *rig) breakableDisk() *atomic.Bool {
	full := new(atomic.Bool)
	r.spool.BeforeStep = func(step spool.Step) error {
		if step == spool.StepWrite && full.Load() {
			return syscall.ENOSPC
		}
		return nil
	}
	r.restart()
	return full
}

func TestHealthyCollectorLeavesTheSpoolAlone(t *testing.T) {
	run(t, durable(), func(t *testing.T, r *rig) {
		r.sinks["k1"].set(time.Second, nil)
		for range 5 {
			r.send(1, lines("a", 500))
			pass(time.Minute)
		}
		r.send(1, lines("a", 200))
		r.stop()
		equal(t, "safe", r.source.EventsSafe.Load(), 2700)
		equal(t, "spooled", r.spooled(), 0)
	})
}

func TestOutageSpoolsOnlyWhatIsPrecious(t *testing.T) {
	for _, cause := range []error{errDown, errHang, avrorpc.ErrRefused} {
		run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
			r.sinks["k1"].answer(cause)
			file, exec, deleted := lines("file", 150), lines("exec", 150), lines("deleted", 150)
			start := time.Now()
			fileSafe, execSafe, deletedSafe := r.send(1, file), r.sendUnrepeatable(2, exec), r.send(3, deleted)
			pass(stallTime)
			equal(t, "exec", execSafe.Load(), 150)
			equal(t, "file", fileSafe.Load()+deletedSafe.Load(), 0)
			r.out.MarkUnrepeatable(3)
			pass(0)
			equal(t, "deleted file", deletedSafe.Load(), 150)
			equal(t, "events in the spool", r.channels["c1"].SpoolEvents.Load(), 300)
			equal(t, "oldest", r.channels["c1"].OldestUnixNano.Load(), start.UnixNano())

			r.sinks["k1"].answer(nil)
			r.drain()
			r.wantStored("k1", exec, deleted, file)
			equal(t, "bytes in the spool", r.channels["c1"].SpoolBytes.Load(), 0)
			equal(t, "oldest", r.channels["c1"].OldestUnixNano.Load(), 0)
		})
	}
}

func TestSuccessorFollowsItsSpooledPredecessor(t *testing.T) {
	for _, cause := range []error{errDown, errHang} {
		run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
			r.sinks["k1"].answer(cause)
			rotated, live := lines("rotated", 350), lines("live", 10)
			safe := r.sendUnrepeatable(1, rotated)
			pass(stallTime)
			equal(t, "safe", safe.Load(), 350)
			r.sinks["k1"].answer(nil)
			r.send(2, live)
			r.drain()
			r.wantStored("k1", rotated, live)
		})
	}
}

func TestShutdownSpoolsStreamsInTheOrderTheyCame(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(_ *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		var all []string
		for i := range 12 {
			batch := paddedLines(fmt.Sprint(i), 10, maxWriteBytes/20)
			r.sendUnrepeatable(uint64(i/6), batch)
			all = append(all, batch...)
		}
		r.restart()
		r.sinks["k1"].answer(nil)
		r.drain()
		r.wantStored("k1", all)
	})
}

func TestLateReplyForSpooledEventsRepeatsNothing(t *testing.T) {
	for _, restart := range []bool{false, true} {
		run(t, durable(), func(t *testing.T, r *rig) {
			r.sinks["k1"].set(3*time.Second, nil)
			a, b := lines("a", 150), lines("b", 150)
			r.send(1, a)
			r.send(2, b)
			pass(stallTime)
			equal(t, "safe", r.source.EventsSafe.Load(), 300)
			if restart {
				r.restart()
			}
			r.drain()
			equal(t, "stored", len(r.sinks["k1"].got()), 300)
		})
	}
}

func TestCleanRestartsWhileDrainingRepeatNothing(t *testing.T) {
	run(t, durable(), func(t *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		all := lines("a", 2000)
		safe := r.send(1, all)
		r.stop()
		equal(t, "safe", safe.Load(), 2000)
		r.sinks["k1"].set(100*time.Millisecond, nil)
		r.start()
		for range 5 {
			pass(150 * time.Millisecond)
			r.restart()
		}
		r.drain()
		r.wantStored("k1", all)
	})
}

func TestSpoolProgressIsSavedWithinASecond(t *testing.T) {
	run(t, durable(), func(t *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		r.send(1, lines("a", 5000))
		pass(time.Second)
		r.sinks["k1"].set(100*time.Millisecond, nil)
		for range 70 {
			stored := len(r.sinks["k1"].got())
			pass(time.Second)
			if size, err := spool.Inspect(r.router.channels[0].keeper.dir); err != nil || size.Events > int64(5000-stored) {
				t.Fatalf("a second after %d events were stored, the disk says %v, %v", stored, size, err)
			}
		}
		equal(t, "stored", len(r.sinks["k1"].got()), 5000)
	})
}

func TestSpoolCatchesUpUnderSteadyInput(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		var all []string
		feed := func(batches int) (slowest time.Duration) {
			for range batches {
				batch := lines(fmt.Sprint(len(all)), 40)
				all = append(all, batch...)
				safe, start := r.sendUnrepeatable(1, batch), time.Now()
				for pass(100 * time.Millisecond); safe.Load() < 40; {
					pass(100 * time.Millisecond)
				}
				slowest = max(slowest, time.Since(start))
			}
			return slowest
		}
		r.sinks["k1"].answer(errDown)
		feed(100)
		r.sinks["k1"].set(100*time.Millisecond, nil)
		if slowest := feed(200); slowest > time.Second {
			t.Fatalf("a sender waited %v behind the spool", slowest)
		}
		spooled := r.spooled()
		feed(20)
		equal(t, "spooled after catching up", r.spooled(), spooled)
		r.wantStored("k1", all)
	})
}

func TestCapPushesBackExceptAtShutdown(t *testing.T) {
	cfg := durable()
	cfg.Channels[0].SpoolMaxBytes = 25_000
	run(t, cfg, func(t *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		all := paddedLines("a", 500, 100)
		for i := 0; i < 500; i += 100 {
			r.send(1, all[i:i+100])
		}
		pass(30 * time.Second)
		equal(t, "safe", r.source.EventsSafe.Load(), 200)
		equal(t, "warnings", r.logged("spoolMaxBytes to"), 1)
		r.restart()
		equal(t, "safe after Close", r.source.EventsSafe.Load(), 500)
		r.sinks["k1"].answer(nil)
		r.drain()
		r.wantStored("k1", all)
	})
}

func TestFullDiskPushesBack(t *testing.T) {
	for _, collectorFirst := range []bool{false, true} {
		run(t, durable(), func(t *testing.T, r *rig) {
			full := r.breakableDisk()
			full.Store(true)
			r.sinks["k1"].answer(errDown)
			all := lines("a", 300)
			safe := r.send(1, all)
			pass(30 * time.Second)
			equal(t, "safe", safe.Load(), 0)
			equal(t, "failing", r.channels["c1"].SpoolFailing.Load(), true)
			equal(t, "warnings", r.logged("free the spool's disk"), 1)
			if !collectorFirst {
				full.Store(false)
				pass(spoolRetry)
				equal(t, "safe", safe.Load(), 300)
			}
			r.sinks["k1"].answer(nil)
			r.drain()
			r.wantStored("k1", all)
			equal(t, "failing", r.channels["c1"].SpoolFailing.Load(), false)
		})
	}
}

func TestCloseSaysWhatItCouldNotSpool(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		r.breakableDisk().Store(true)
		r.sinks["k1"].answer(errDown)
		r.sendUnrepeatable(1, lines("a", 7))
		r.send(2, lines("b", 5))
		if err := r.close(); !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "7 events") || r.source.LostBytes.Load() == 0 {
			t.Fatalf("Close: %v", err)
		}
	})
}

func TestMarkingASourceSpoolsItAtClose(t *testing.T) {
	run(t, layout(100, "k1:c1"), func(t *testing.T, r *rig) {
		r.sinks["k1"].answer(errDown)
		r.send(1, lines("a", 7))
		r.send(2, lines("b", 5))
		r.router.MarkUnrepeatable("r1")
		r.stop()
		equal(t, "safe", r.source.EventsSafe.Load(), 12)
	})
}

func TestUnusableStateFolderStopsOnlyADurableChannel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocker := filepath.Join(testkit.TempDir(t), "file")
		equal(t, "error", os.WriteFile(blocker, nil, 0o600), nil)
		if _, err := newRig(t, durable(), filepath.Join(blocker, "state")).open(); err == nil {
			t.Fatal("a durable channel started without a spool")
		}
		r := newRig(t, layout(100, "k1:c1"), filepath.Join(blocker, "state"))
		r.start()
		defer r.stop()
		equal(t, "warnings", r.logged("--state-dir"), 1)
		equal(t, "error", os.Remove(blocker), nil)
		r.sinks["k1"].answer(errDown)
		safe := r.sendUnrepeatable(1, lines("a", 5))
		pass(time.Second)
		equal(t, "safe once the folder can be made", safe.Load(), 5)
	})
}
