package spooldir

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/checkpoint"
	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func TestCompletesOnlyAfterTheLastAcknowledgement(t *testing.T) {
	for policy, after := range map[config.DeletePolicy][]string{config.DeleteNever: {"a.COMPLETED"}, config.DeleteImmediate: nil} {
		scenario(t, func(r *rig) {
			r.cfg.DeletePolicy = policy
			r.drop("a", "1\n2\n3\n")
			r.start(2)
			r.pass(time.Hour)
			r.expectNames("a")
			if b := r.source.Backlog()[0]; b.Bytes != 2 || b.Files != 1 || time.Since(b.Since) != time.Hour {
				r.Fatalf("backlog %+v", b)
			}
			r.allow(1)
			r.pass(idleTime)
			r.expect("1", "2", "3")
			r.expectNames(after...)
			if b := r.source.Backlog()[0]; b.Bytes != 0 || b.Files != 0 || b.OpenFiles != 0 || !b.Since.IsZero() {
				r.Fatalf("backlog %+v", b)
			}
		})
	}
}

func TestMatchingAndHeaders(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.Recursive, r.cfg.IncludePattern, r.cfg.IgnorePattern = true, `.*log.*`, `skip.*`
		r.cfg.FileHeader, r.cfg.BasenameHeader, r.cfg.BasenameHeaderKey = true, true, "base"
		r.cfg.FileSuffix, r.cfg.TrackerDir, r.env.Private = ".done", "tracker", []string{r.path("state")}
		for _, name := range []string{"a.log", "d/e/b.log", "c.txt", ".log", "x.log.done", "skip.log", "skip/a.log", ".d/a.log", "state/a.log", "tracker/a.log"} {
			r.append(name, name+"\n")
		}
		r.start(all)
		r.settle()
		r.expect("a.log", "d/e/b.log")
		for _, e := range r.events {
			if want := map[string]string{"file": r.path(e.Body), "base": filepath.Base(e.Body)}; !maps.Equal(e.Headers, want) {
				r.Errorf("headers %v, want %v", e.Headers, want)
			}
		}
		r.drop("d/e/c.log", "later\n")
		r.pass(time.Second)
		r.expect("a.log", "d/e/b.log", "later")
	})
}

func TestOrder(t *testing.T) {
	for order, want := range map[config.ConsumeOrder]string{config.OldestFirst: "d b c a", config.YoungestFirst: "a b c d"} {
		scenario(t, func(r *rig) {
			r.cfg.ConsumeOrder = order
			r.append("sub/x", "not recursive\n")
			for name, hours := range map[string]int{"a": 1, "b": 2, "c": 2, "d": 3} {
				r.append(name, name)
				r.age(name, time.Duration(hours)*time.Hour)
			}
			r.start(all)
			r.expect(strings.Fields(want)...)
			r.expectNames("a.COMPLETED", "b.COMPLETED", "c.COMPLETED", "d.COMPLETED", "sub/x")
		})
	}
}

func TestAnUnterminatedLineKeepsItsPlace(t *testing.T) {
	scenario(t, func(r *rig) {
		r.drop("a", "1\n2")
		r.drop("b", "3\n")
		r.start(all)
		r.settle()
		r.expect("1", "2", "3")
	})
}

func TestManySmallFilesShareBatchesAndFewHandles(t *testing.T) {
	defer func(was int) { maxQueue = was }(maxQueue)
	maxQueue = 400
	scenario(t, func(r *rig) {
		var want []string
		for i := range 1500 {
			want = append(want, fmt.Sprintf("%04d", i))
			r.append(want[i], want[i]+"\n")
			r.age(want[i], time.Hour)
		}
		r.cfg.DeletePolicy = config.DeleteImmediate
		r.start(0)
		r.pass(time.Second)
		if b := r.source.Backlog()[0]; b.Bytes != 1500*5 || b.Files != 1500 || b.OpenFiles > 512 {
			r.Fatalf("backlog %+v", b)
		}
		r.allow(all)
		r.pass(time.Second)
		r.expect(want...)
		r.expectNames()
		if r.batches > 10 {
			r.Fatalf("%d batches", r.batches)
		}
	})
}

func TestReadingStopsAtTheWindow(t *testing.T) {
	scenario(t, func(r *rig) {
		r.drop("a", strings.Repeat(strings.Repeat("x", 1023)+"\n", 8192))
		r.start(0)
		r.settle()
		if r.batches > windowBytes/batchBytes {
			r.Fatalf("%d batches are in flight", r.batches)
		}
		r.allow(all)
		r.settle()
		r.expect(slices.Repeat([]string{strings.Repeat("x", 1023)}, 8192)...)
	})
}

func TestAReusedNameOverwritesNothing(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(all)
		for range 3 {
			r.drop("a", "same\n")
			r.settle()
		}
		r.expect("same", "same", "same")
		if names := r.names(); len(names) != 3 || names[2] != "a.COMPLETED" {
			r.Fatalf("the folder holds %q", names)
		}
	})
}

func TestTrackerDirPolicy(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.TrackingPolicy, r.cfg.Recursive = config.TrackInDir, true
		r.append("flumes", "sent by Flume\n")
		r.age("flumes", time.Hour)
		r.append(".flumespool/flumes.COMPLETED", "")
		r.age(".flumespool/flumes.COMPLETED", time.Minute)
		r.drop("d/a", "1\n")
		r.start(all)
		r.settle()
		if !testkit.Exists(r.path(".flumespool/d/a.COMPLETED")) {
			r.Fatal("no marker")
		}
		r.stop()
		r.start(all)
		r.append("d/a", "2\n")
		r.settle()
		r.drop("d/a", "1\nreused\n")
		r.settle()
		r.drop("flumes", "reused too\n")
		r.pass(idleTime)
		r.expect("1", "2", "1", "reused", "reused too")
		r.expectNames("d/a", "flumes")
	})
}

func TestAMissingFolderIsAwaited(t *testing.T) {
	scenario(t, func(r *rig) {
		r.must(os.Remove(r.cfg.Dir))
		r.start(all)
		r.settle()
		r.expectLog("cannot read spoolDir")
		if testkit.Exists(r.cfg.Dir) {
			r.Fatal("spoolDir was created")
		}
		r.drop("a", "1\n")
		r.settle()
		r.expect("1")
	})
}

func TestASecondAgentIsRefused(t *testing.T) {
	scenario(t, func(r *rig) {
		r.start(all)
		if _, err := Open(r.cfg, r.env); !errors.Is(err, checkpoint.ErrLocked) {
			r.Fatalf("got %v", err)
		}
	})
}

func TestOnce(t *testing.T) {
	scenario(t, func(r *rig) {
		r.drop("a", "1\n2")
		r.must(r.once())
		r.expect("1", "2")
		r.expectNames("a.COMPLETED")

		r.cfg.InputCharset = "US-ASCII"
		r.drop("b", "\xff\n")
		r.drop("c", "3\n")
		if err := r.once(); err == nil || !strings.Contains(err.Error(), r.path("b")) {
			r.Fatalf("got %v", err)
		}
		r.expectNames("a.COMPLETED", "b", "c.COMPLETED")
	})
}
