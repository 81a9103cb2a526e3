package spooldir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"flumetail/internal/config"
	"flumetail/internal/source"
	"flumetail/internal/testkit"
)

func TestResumesInMidFile(t *testing.T) {
	for name, end := range map[string]func(*rig){"stop": (*rig).stop, "kill": func(r *rig) { r.pass(time.Second); r.kill() }} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.drop("b", "\xff\xfe1\x00\r\x00\n\x002\x00\r\x00\n\x00")
				r.start(1)
				end(r)
				r.drop("a", "older\n")
				r.age("a", time.Hour)
				files, err := Inspect(r.cfg, r.env)
				want := []source.File{{Group: group, Path: r.path("b"), Size: 14, Position: 8}, {Group: group, Path: r.path("a"), Size: 6}}
				if err != nil || !slices.Equal(files, want) {
					r.Fatalf("Inspect gave %v, %v", files, err)
				}
				r.start(all)
				r.settle()
				r.expect("1", "2", "older")
			})
		})
	}
}

func TestChangesWhileStopped(t *testing.T) {
	for name, c := range map[string]struct {
		acked  int
		change func(*rig)
		want   []string
	}{
		"grown":                         {1, func(r *rig) { r.append("a", "3\n") }, []string{"2", "3"}},
		"renamed":                       {1, func(r *rig) { r.must(os.Rename(r.path("a"), r.path("b"))) }, []string{"2"}},
		"removed":                       {1, func(r *rig) { r.must(os.Remove(r.path("a"))) }, nil},
		"replaced":                      {1, func(r *rig) { r.drop("a", "1\n2\n3\n") }, []string{"1", "2", "3"}},
		"rewritten":                     {1, func(r *rig) { r.must(os.WriteFile(r.path("a"), []byte("4\n5\n"), 0o600)) }, []string{"4", "5"}},
		"all sent":                      {2, func(*rig) {}, nil},
		"all sent, then the same again": {2, func(r *rig) { r.must(os.WriteFile(r.path("a"), []byte("1\n2\n"), 0o600)) }, []string{"1", "2"}},
		"restored from a backup":        {1, func(r *rig) { r.drop("a", "1\n2\n"); r.age("a", 0) }, []string{"2"}},
		"state lost, tracker kept":      {1, func(r *rig) { r.must(os.Remove(filepath.Join(r.env.StateDir, stateName))) }, []string{"2"}},
		"state damaged": {1, func(r *rig) {
			r.must(os.WriteFile(filepath.Join(r.env.StateDir, stateName), []byte("{"), 0o600))
			r.must(os.Remove(r.path(".flumespool/" + trackerName)))
		}, []string{"1", "2"}},
	} {
		t.Run(name, func(t *testing.T) {
			scenario(t, func(r *rig) {
				r.drop("a", "1\n2\n")
				r.age("a", 0)
				r.start(c.acked)
				r.stop()
				r.events = nil
				c.change(r)
				r.start(all)
				r.settle()
				r.expect(c.want...)
				if lost := r.env.Metrics.LostBytes.Load(); lost != 0 || slices.Contains(r.names(), "a") {
					r.Fatalf("%d bytes lost; the folder holds %q", lost, r.names())
				}
			})
		})
	}
}

func TestStateVersion1(t *testing.T) {
	scenario(t, func(r *rig) {
		r.must(os.CopyFS(r.env.StateDir, os.DirFS("testdata/state-v1")))
		r.drop("a.log", "one\ntwo\n")
		r.age("a.log", 0)
		r.start(all)
		r.expect("two")
	})
}

func TestNewerStateIsRefused(t *testing.T) {
	scenario(t, func(r *rig) {
		r.must(os.Mkdir(r.env.StateDir, 0o700))
		r.must(os.WriteFile(filepath.Join(r.env.StateDir, stateName), []byte(`{"version":2,"files":{}}`), 0o600))
		if _, err := Open(r.cfg, r.env); !errors.Is(err, errNewerState) {
			r.Fatalf("got %v", err)
		}
	})
}

func TestSendingGoesOnWhilePositionsCannotBeSaved(t *testing.T) {
	scenario(t, func(r *rig) {
		obstacle := filepath.Join(r.env.StateDir, stateName+".tmp", "x")
		r.must(os.MkdirAll(obstacle, 0o700))
		r.drop("a", "1\n2\n3\n")
		r.start(1)
		r.settle()
		r.allow(1)
		r.settle()
		r.expect("1", "2")
		r.expectLog("cannot save positions")
		failing := r.env.Metrics.CheckpointFailing.Load()
		r.must(os.Remove(obstacle))
		r.settle()
		if !failing || r.env.Metrics.CheckpointFailing.Load() {
			r.Fatal("the gauge did not follow")
		}
	})
}

func TestFlumesTrackerIsBelievedOnlyForAnUnchangedFile(t *testing.T) {
	for age, want := range map[time.Duration][]string{time.Hour: {"2"}, 0: {"1", "2"}} {
		scenario(t, func(r *rig) {
			r.cfg.DirAsWritten = ".//in/"
			r.drop("a", "1\n2\n")
			r.age("a", age)
			r.append(".flumespool/"+trackerName, string(formatTracker(2, "file", filepath.FromSlash("./in/a")))+"\x02\x02")
			r.age(".flumespool/"+trackerName, time.Minute)
			r.start(all)
			r.settle()
			r.expect(want...)
			if testkit.Exists(r.path(".flumespool/" + trackerName)) {
				r.Fatal("the tracker outlived its file")
			}
		})
	}
}

func TestInspectChangesNothing(t *testing.T) {
	scenario(t, func(r *rig) {
		r.drop("a", "1\n")
		files, err := Inspect(r.cfg, source.Env{StateDir: r.env.StateDir})
		if err != nil || len(files) != 1 || testkit.Exists(r.env.StateDir) || testkit.Exists(r.path(".flumespool")) {
			r.Fatalf("got %v, %v, or a folder was made", files, err)
		}
	})
}

// Whatever the order of drops, appends, acknowledgements and clean restarts, each
// line arrives once. After a kill it arrives at least once.
func TestNothingIsLostOrRepeated(t *testing.T) {
	plan := rapid.SliceOfN(rapid.IntRange(0, 59), 10, 40)
	for seed := range 60 {
		scenario(t, func(r *rig) {
			r.cfg.DeletePolicy = []config.DeletePolicy{config.DeleteNever, config.DeleteImmediate, config.DeleteNever}[seed%3]
			r.cfg.TrackingPolicy = []config.TrackingPolicy{config.TrackByRename, config.TrackByRename, config.TrackInDir}[seed%3]
			lines, written, kills := testkit.Lines("x", 400), 0, seed%2 == 1
			r.start(0)
			for _, step := range plan.Example(seed) {
				switch n := step / 6; step % 6 {
				case 0, 1:
					r.append(string(rune('a'+n%3)), testkit.Text(lines[written:written+n+1]))
					written += n + 1
				case 2:
					r.allow(2 * n)
					r.pass(0)
				case 3, 4:
					r.pass(time.Duration(n) * tick)
				case 5:
					if kills {
						r.kill()
					}
					r.stop()
					r.start(n)
				}
			}
			r.allow(all)
			r.settle()
			got, want := slices.Sorted(slices.Values(r.bodies())), slices.Sorted(slices.Values(lines[:written]))
			if kills {
				got = slices.Compact(got)
			}
			if !slices.Equal(got, want) {
				r.Fatalf("seed %d: got %d lines, want %d", seed, len(got), len(want))
			}
		})
	}
}

func FuzzStateAndTracker(f *testing.F) {
	f.Add(formatState(config.Default[config.Spooldir](), record{Path: "a"}))
	f.Add(formatTracker(7, "file", "a"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = parseTracker(bytes.NewReader(data), int64(len(data)))
		saved, _ := parseState(data)
		for _, r := range saved.Files {
			if r.Offset < 0 || r.Offset > r.Size {
				t.Fatalf("accepted %+v", r)
			}
		}
	})
}
