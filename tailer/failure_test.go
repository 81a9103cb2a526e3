package tailer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/internal/testkit"
)

// failOpening makes one name fail to open until the result is called.
func (r *rig) failOpening(name string, err error) (mend func()) {
	var mended atomic.Bool
	r.opener = func(path string) (*os.File, error) {
		if base(path) == name && !mended.Load() {
			return nil, &fs.PathError{Op: "open", Path: path, Err: err}
		}
		return inode.Open(path)
	}
	return func() { mended.Store(true) }
}

func TestUnreadableName(t *testing.T) {
	for name, spoil := range map[string]func(r *rig) (mend func()){
		"no permission": func(r *rig) func() { r.write("bad.log", ""); return r.failOpening("bad.log", fs.ErrPermission) },
		"ESTALE":        func(r *rig) func() { r.write("bad.log", ""); return r.failOpening("bad.log", syscall.ESTALE) },
		"folder": func(r *rig) func() {
			r.must(os.Mkdir(r.path("bad.log"), 0o755))
			return func() { r.remove("bad.log") }
		},
		"FIFO": func(r *rig) func() {
			r.makeFIFO("bad.log")
			return func() { r.remove("bad.log") }
		},
		"dangling link": func(r *rig) func() {
			r.link("bad.log", "../target")
			return func() { r.write("../target", "") }
		},
	} {
		t.Run(name, scenario(func(r *rig) {
			r.start()
			r.stop()
			mend := spoil(r)
			r.rename("bad.log", "../hidden") // until the tailer has the failing opener
			r.start()
			r.rename("../hidden", "bad.log")
			r.expect(r.add("good.log", "good", 3)...)
			r.wait(5 * time.Minute)
			equal(r, "warnings", r.logged("level=WARN"), 1)
			equal(r, "failures", r.failures.Load(), 1)
			mend()
			r.expect(r.add("bad.log", "mended", 3)...)
		}).run)
	}
}

func TestReadError(t *testing.T) {
	scenario(func(r *rig) {
		var failing atomic.Bool
		r.opener = func(path string) (*os.File, error) {
			if base(path) == "a.log" && failing.Load() {
				return os.OpenFile(path, os.O_WRONLY, 0) // every read fails, as with EIO
			}
			return inode.Open(path)
		}
		r.start()
		r.expect(r.add("a.log", "before", 200)...)
		failing.Store(true)
		r.inside(func(t *Tailer) {
			if f := t.byName[r.path("a.log")]; f.handle != nil {
				r.must(f.handle.Close()) // as a stale handle, it fails from now on
			}
		})
		during := r.add("a.log", "during", 3)
		r.expect(r.add("b.log", "other", 3)...)
		r.wait(time.Minute)
		equal(r, "warnings", r.logged("cannot read a file"), 1)
		failing.Store(false)
		r.expect(during...)
		equal(r, "recoveries", r.logged("can be read again"), 1)
	}).run(t)
}

func TestFullStateVolume(t *testing.T) {
	scenario(func(r *rig) {
		var full, failing atomic.Bool
		r.OnSave = func(err error) { failing.Store(err != nil) }
		r.Hook = func(step, _ string) error {
			if step == "write" && full.Load() {
				return syscall.ENOSPC
			}
			return nil
		}
		saved := func() int64 {
			state, err := checkpoint.Load(r.PositionFile)
			r.must(errors.Join(err, state.Damage))
			return state.Records[0].Offset
		}
		r.start()
		r.write("a.log", "one\n")
		r.expect("one")
		full.Store(true)
		r.write("a.log", "two\n")
		r.expect("two")
		r.wait(30 * time.Second)
		equal(r, "position, alert and messages", fmt.Sprint(saved(), failing.Load(), r.logged("cannot save")), "4 true 1")
		full.Store(false)
		r.settle()
		equal(r, "position, alert and messages", fmt.Sprint(saved(), failing.Load(), r.logged("saved again")), "8 false 1")
	}).run(t)
}

func TestCrashAtEachStepOfSaving(t *testing.T) {
	for crashAt, reached := int64(1), true; reached; crashAt++ {
		t.Run(fmt.Sprint(crashAt), scenario(func(r *rig) {
			var steps atomic.Int64
			failIfDead := r.Hook
			r.Hook = func(step, path string) error {
				if steps.Add(1) == crashAt {
					r.dead.Store(true)
				}
				return failIfDead(step, path)
			}
			want := r.add("a.log", "old", 3)
			r.start()
			r.wait(time.Second)
			want = append(want, r.add("a.log", "rest", 3)...)
			r.rename("a.log", "a.log.1")
			want = append(want, r.add("a.log", "new", 3)...)
			r.settle()
			r.stop()
			reached, r.Hook = r.dead.Load(), failIfDead
			r.start()
			r.settle()
			got := slices.Compact(slices.Sorted(slices.Values(bodies(r.take()))))
			if crashAt <= 4 { // no state has ever been saved, so the rotated file is history
				want = want[6:]
			}
			r.same(got, slices.Sorted(slices.Values(want)))
		}).run)
	}
}

func TestBounds(t *testing.T) {
	scenarios{
		"files and folders come and go": func(r *rig) {
			r.follow("**/*.log")
			r.start()
			for i := range 20 {
				name := fmt.Sprintf("job%d/a.log", i)
				r.expect(r.add(name, name, 1)...)
				r.remove(name)
				r.remove(fmt.Sprint("job", i))
			}
			r.wait(2 * lossKeepTime)
			r.inside(func(t *Tailer) {
				equal(r, "files", len(t.files)+len(t.byID)+len(t.byName)+len(t.byPath)+len(t.byLead)+len(t.active)+len(t.undecided)+t.recency.Len(), 0)
				equal(r, "folders and watches", fmt.Sprint(len(t.folders), len(t.byFolder), len(t.watchers)), "1 1 1")
			})
			equal(r, "records", r.records(), 0)
		},
		"names come and go in one folder": func(r *rig) {
			r.start()
			for i := range 20 {
				name := fmt.Sprintf("job%c.log", 'a'+i)
				r.expect(r.add(name, name, 1)...)
				r.remove(name)
			}
			r.wait(2 * lossKeepTime)
			r.inside(func(t *Tailer) { equal(r, "files and series", len(t.files)+len(t.folders[0].series), 0) })
		},
		"idle files are neither opened nor saved": func(r *rig) {
			var accesses atomic.Int64
			r.opener = func(path string) (*os.File, error) { accesses.Add(1); return inode.Open(path) }
			r.Hook = func(string, string) error { accesses.Add(1); return nil }
			r.IdleTimeout = time.Second
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			r.wait(time.Minute)
			accesses.Store(0)
			var scans uint64
			r.inside(func(t *Tailer) { scans = t.scans })
			r.wait(time.Minute)
			equal(r, "accesses", accesses.Load(), 0)
			r.inside(func(t *Tailer) { equal(r, "at most two listings", t.scans-scans <= 2, true) })
		},
		"more files than handles, rotated during an outage": func(r *rig) {
			r.MaxOpen, r.down = 8, true
			var want []string
			r.start()
			for generation := range 4 {
				for i := range 12 {
					name := fmt.Sprintf("f%dx.log", i)
					if generation > 0 {
						r.rename(name, fmt.Sprint(name, "-2027010", generation))
					}
					want = append(want, r.add(name, fmt.Sprint(name, generation), 2)...)
				}
				r.settle()
				equal(r, "handles", max(openHandles.Load(), 8), 8)
			}
			r.setDown(false)
			r.expectInAnyOrder(want...)
			r.stop()
			equal(r, "handles", openHandles.Load(), 0)
		},
		"an outage fills only the window": func(r *rig) {
			r.Window, r.down = 64<<10, true
			var want []string
			for i := range 10 {
				want = append(want, r.add(fmt.Sprintf("f%dx.log", i), fmt.Sprint(i), 5000)...)
			}
			r.start()
			r.wait(time.Minute)
			held := 0
			for _, batch := range r.held {
				held += len(testkit.Text(bodies(batch.lines)))
			}
			equal(r, "within the window and one read", held > 0 && held <= r.Window+32<<10, true)
			r.setDown(false)
			r.expectInAnyOrder(want...)
		},
		"files take turns": func(r *rig) {
			r.add("a.log", "busy", 100000)
			r.add("b.log", "busy too", 100000)
			r.write("c.log", "quiet\n")
			r.start()
			r.settle()
			got := r.take()
			for _, name := range []string{"a.log", "b.log", "c.log"} {
				first := slices.IndexFunc(got, func(d delivery) bool { return d.name == name })
				equal(r, name+" is in the first round", first >= 0 && first <= 2*linesPerRead+1, true)
			}
			equal(r, "lines", len(got), 200001)
		},
	}.run(t)
}
