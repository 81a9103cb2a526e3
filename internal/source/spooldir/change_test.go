package spooldir

import (
	"os"
	"strings"
	"testing"
	"time"

	"flumetail/internal/config"
)

func TestAGrowingFileIsNotTornAndStopsNoOther(t *testing.T) {
	scenario(t, func(r *rig) {
		r.append("a", "1\nslo")
		r.start(all)
		r.drop("b", "other\n")
		for range 20 {
			r.pass(time.Second)
			r.append("a", "o")
		}
		r.expect("1", "other")
		r.expectNames("a", "b.COMPLETED")
		r.append("a", "w\n")
		r.settle()
		r.expect("1", "other", "slooooooooooooooooooooow")
		r.expectNames("a.COMPLETED", "b.COMPLETED")
	})
}

func TestAFileRenamedByItsWriterIsSentOnce(t *testing.T) {
	for _, handles := range []int{0, 10} {
		scenario(t, func(r *rig) {
			r.cfg.BasenameHeader = true
			r.start(0)
			r.source.(*spooler).maxHandles = handles
			r.append("a.part", "1\n")
			r.pass(time.Second)
			r.append("a.part", "2\n")
			r.must(os.Rename(r.path("a.part"), r.path("a")))
			r.allow(all)
			r.settle()
			r.expect("1", "2")
			r.expectNames("a.COMPLETED")
		})
	}
}

func TestAFileReplacedBeforeItIsCompleted(t *testing.T) {
	replace := map[string]func(*rig){
		"by a rename": func(r *rig) { r.must(os.Rename(r.path("a"), r.path(".old"))); r.drop("a", "new 1\nnew 2\n") },
		"in place":    func(r *rig) { r.must(os.WriteFile(r.path("a"), []byte("new 1\nnew 2\n"), 0o600)) },
	}
	for name, replace := range replace {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.cfg.DeletePolicy = config.DeleteImmediate
				r.drop("a", "old\n")
				r.start(0)
				r.settle()
				replace(r)
				r.allow(1)
				r.settle()
				if _, err := os.Stat(r.path("a")); err != nil {
					r.Fatal("the new file was deleted for the old one's acknowledgement")
				}
				r.allow(all)
				r.settle()
				r.expect("old", "new 1", "new 2")
			})
		})
	}
}

func TestNewTimesAloneRepeatNothing(t *testing.T) {
	scenario(t, func(r *rig) {
		r.append("a", "1\n")
		r.start(all)
		r.age("a", time.Hour) // as cp -p does last
		r.settle()
		r.expect("1")
		r.expectNames("a.COMPLETED")
	})
}

func TestDestroyedBytesAreCounted(t *testing.T) {
	scenario(t, func(r *rig) {
		r.append("a", "1\nhalf")
		r.start(all)
		r.must(os.WriteFile(r.path("a"), []byte("2\n"), 0o600))
		r.settle()
		r.expect("1", "2")
		r.expectLog("from=2 to=6")
		if lost := r.env.Metrics.LostBytes.Load(); lost != 4 {
			r.Fatalf("%d bytes lost", lost)
		}
	})
}

func TestAStopHandsOnTheRestOfADeletedFile(t *testing.T) {
	const lines = 3 * windowBytes / 1000
	defer func(usual int) { lastResort = usual }(lastResort)
	for limit, wantLoss := range map[int]bool{lastResort: false, 2 * windowBytes: true} {
		lastResort = limit
		scenario(t, func(r *rig) {
			r.drop("a", strings.Repeat(strings.Repeat("x", 999)+"\n", lines)+"end")
			r.start(0)
			r.must(os.Remove(r.path("a")))
			r.stop()
			kept := 0
			for _, b := range r.waiting {
				if b.unrepeatable {
					kept += len(b.events)
				}
			}
			lost := int(r.env.Metrics.LostBytes.Load())
			if wantLoss {
				r.expectLog("lines are lost")
			}
			if wantLoss && kept*1000+lost != lines*1000+len("end") || !wantLoss && (kept != lines+1 || lost > 0) {
				r.Fatalf("%d events can be spooled, and %d bytes are counted as lost", kept, lost)
			}
		})
	}
}
