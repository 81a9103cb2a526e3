package tailer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/checkpoint"
)

// entry returns a file's entry as Flume, or on Windows its fork, writes it.
func (r *rig) entry(name string, pos int) string {
	return fmt.Sprintf(`{"inode":%s,"pos":%d,"file":%q}`, r.stat(name).ID.Flume(), pos, r.path(name))
}

func (r *rig) setPositions(entries ...string) {
	r.must(os.WriteFile(r.PositionFile, []byte("["+strings.Join(entries, ",")+"]"), 0o644))
	r.touch(r.PositionFile)
}

func (r *rig) expectPositions(entries ...string) {
	r.Helper()
	text, err := os.ReadFile(r.PositionFile)
	r.must(err)
	equal(r, "position file", string(text), "["+strings.Join(entries, ",")+"]")
}

func TestTakeOver(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(r *rig)
		want      string
	}{
		"same name":           {func(*rig) {}, "two"},
		"rotated":             {func(r *rig) { r.rename("a.log", "a.log.1"); r.write("a.log", "new\n") }, "two new"},
		"rotated, none live":  {func(r *rig) { r.rename("a.log", "a.log-20270102") }, "two"},
		"renamed to a match":  {func(r *rig) { r.rename("a.log", "a-2027-01-02.log") }, "two"},
		"inode of a stranger": {func(r *rig) { r.rename("a.log", "b.log") }, "one two"},
		"wrong inode":         {func(r *rig) { r.write("new", "uno\ndos\n"); r.rename("new", "a.log") }, "uno dos"},
		"shorter than pos":    {func(r *rig) { r.truncate("a.log", 0); r.write("a.log", "x\n") }, "x"},
		"gone":                {func(r *rig) { r.remove("a.log") }, ""},
	} {
		t.Run(name, scenario(func(r *rig) {
			r.write("a.log", "one\ntwo\n")
			r.setPositions(r.entry("a.log", 4))
			r.wait(time.Minute)
			c.meanwhile(r)
			r.start()
			equal(r, "origin", r.tailer.Origin(), checkpoint.Imported)
			r.expect(strings.Fields(c.want)...)
			r.wait(2 * lossReportTime)
		}).run)
	}
	scenarios{
		"a .gz at full size is finished": func(r *rig) {
			r.follow("*")
			sent, unsent := gzipped("sent\n"), gzipped("unsent\n")
			r.write("a.gz", sent)
			r.write("b.gz", unsent)
			r.setPositions(r.entry("a.gz", len(sent)), r.entry("b.gz", 0))
			r.start()
			r.expect("unsent")
			r.stop()
			r.expectPositions(r.entry("a.gz", len(sent)), r.entry("b.gz", len(unsent)))
			r.start()
		},
		"edited by hand": func(r *rig) {
			r.write("a.log", "one\ntwo\n")
			r.write("b.log", "b\n")
			r.start()
			r.expectInAnyOrder("one", "two", "b")
			r.stop()
			r.expectPositions(r.entry("a.log", 8), r.entry("b.log", 2))
			r.write("b.log", "skipped\n")
			r.setPositions(r.entry("a.log", 4), r.entry("b.log", 10))
			r.start()
			r.expect("two")
		},
		"an entry removed by hand": func(r *rig) {
			r.write("a.log", "one\n")
			r.start()
			r.expect("one")
			r.stop()
			r.setPositions()
			r.start()
			r.expect("one")
		},
		"Flume has run in between, through a rotation": func(r *rig) {
			r.write("a.log", "one\n")
			r.start()
			r.expect("one")
			r.stop()
			r.write("a.log", "by Flume\n")
			r.rename("a.log", "a.log.1")
			r.wait(time.Hour)
			r.write("a.log", "by Flume too\n")
			r.setPositions(r.entry("a.log", 13))
			r.write("a.log", "two\n")
			r.start()
			r.expect("two")
		},
		"the export is current, and has only matching names": func(r *rig) {
			r.write("a.log", "one\n")
			r.start()
			r.expect("one")
			r.rename("a.log", "a.log.1")
			r.write("a.log", "second\ntorn")
			r.expect("second")
			r.settle()
			r.expectPositions(r.entry("a.log", 7))
		},
		"a second tailer is refused": func(r *rig) {
			r.start()
			_, err := Open(r.Options)
			equal(r, "locked", errors.Is(err, checkpoint.ErrLocked), true)
		},
	}.run(t)
}

func TestSkipToEnd(t *testing.T) {
	for name, s := range (scenarios{
		"lands on a line start": func(r *rig) {
			r.write("a.log", "to"+strings.Repeat("r", 5000))
			r.start()
			r.write("a.log", "n\n")
			r.expect("to" + strings.Repeat("r", 5000) + "n")
		},
		"not for later files": func(r *rig) {
			r.start()
			r.expect(r.add("b.log", "running", 2)...)
			r.stop()
			lines := slices.Concat(r.add("a.log", "a", 2), r.add("c.log", "stopped", 2))
			r.start()
			r.expectInAnyOrder(lines...)
		},
		"not again after an early kill": func(r *rig) {
			r.start()
			r.wait(0)
			r.kill()
			r.write("a.log", "kept\n")
			r.start()
			r.expect("kept")
		},
		"for a new group": func(r *rig) {
			r.start()
			r.stop()
			r.write("a.log", "kept\n")
			r.write("b.txt", "skipped\n")
			r.write("c.gz", gzipped("skipped\n"))
			r.follow("*.log", "*.{txt,gz}")
			r.start()
			r.expect("kept")
			r.expect(r.add("b.txt", "b", 1)...)
		},
		"after the position file is removed": func(r *rig) {
			r.start()
			r.stop()
			r.write("a.log", "skipped too\n")
			r.must(os.Remove(r.PositionFile))
			r.start()
			r.expect()
		},
		"not over Flume's positions": func(r *rig) {
			r.write("old.log", "unknown to Flume\n")
			r.setPositions(r.entry("a.log", 0))
			r.write("new.log", "later\n")
			r.start()
			r.expectInAnyOrder("skipped", "later")
		},
		"a damaged position file is refused": func(r *rig) {
			r.setPositions(`{"inode":`)
			_, err := Open(r.Options)
			equal(r, "both choices named", strings.Contains(fmt.Sprint(err), "remove that file") && strings.Contains(fmt.Sprint(err), "unset skipToEnd"), true)
			r.SkipToEnd = false
			r.start()
			r.expect("skipped")
			equal(r, "warnings", r.logged("sent again from their start"), 1)
		},
	}) {
		t.Run(name, scenario(func(r *rig) {
			r.SkipToEnd = true
			r.write("a.log", "skipped\n")
			s(r)
		}).run)
	}
}

func TestOnce(t *testing.T) {
	scenarios{
		"sends what exists, through rotation": func(r *rig) {
			first := r.add("a.log", "first", 20000)
			r.onceSends(first...)
			rest := r.add("a.log", "rest", 3)
			r.rename("a.log", "a.log.1")
			r.compress("a.log.1")
			next := r.add("a.log", "next", 3)
			r.onceSends(slices.Concat(rest, next)...)
			r.onceSends()
		},
		"leaves a line that is being written": func(r *rig) {
			r.write("a.log", "one\ntw")
			r.onceSends("one")
			equal(r, "warnings", r.logged("still being written"), 1)
			r.wait(time.Hour)
			r.onceSends("tw")
		},
		"ends a record": func(r *rig) {
			r.Multiline = &Multiline{Joins: indented, Previous: true, MaxBytes: 99, MaxLines: 9}
			r.write("a.log", "error\n at a\n")
			r.onceSends("error\n at a\n")
		},
		"waits for the collector": func(r *rig) {
			r.down = true
			r.write("a.log", "one\n")
			time.AfterFunc(time.Minute, func() { r.setDown(false) })
			r.onceSends("one")
		},
		"fails on a damaged file, and sends the rest": func(r *rig) {
			r.follow("*")
			packed := gzipped("one\ntwo\n")
			r.write("a.gz", packed[:len(packed)-3])
			r.write("b.log", "b\n")
			equal(r, "error", strings.Contains(fmt.Sprint(r.once()), "damaged gzip"), true)
			r.has("b")
		},
		"nothing matches": func(r *rig) { r.must(r.once()) },
	}.run(t)
}

func TestStatus(t *testing.T) {
	expectFiles := func(r *rig, got []File, want ...File) {
		r.Helper()
		equal(r, "files", fmt.Sprint(got), fmt.Sprint(want))
	}
	scenarios{
		"Backlog and Files": func(r *rig) {
			r.follow("*.log", "*.txt")
			r.write("a.log", "one\n")
			r.start()
			r.expect("one")
			equal(r, "age", r.tailer.Backlog()[0].Since.IsZero(), true)
			r.setDown(true)
			began := time.Now()
			r.write("a.log", "two\n")
			r.wait(time.Minute)
			r.rename("a.log", "a.log.1")
			r.write("a.log", "three\n")
			r.settle()
			backlog := r.tailer.Backlog()
			equal(r, "age", backlog[0].Since.Sub(began).Truncate(time.Second), 0)
			equal(r, "backlog", backlog[0], Backlog{Bytes: 10, Files: 2, OpenFiles: 2, Since: backlog[0].Since})
			equal(r, "other group", backlog[1], Backlog{})
			expectFiles(r, r.tailer.Files(), File{0, r.path("a.log"), 6, 0}, File{0, r.path("a.log.1"), 8, 4})
			r.setDown(false)
			r.expect("two", "three")
			equal(r, "bytes", r.tailer.Backlog()[0].Bytes, 0)
			expectFiles(r, r.tailer.Files(), File{0, r.path("a.log"), 6, 6})
		},
		"Inspect changes nothing and needs no lock": func(r *rig) {
			r.write("a.log", "one\n")
			files, origin, err := Inspect(r.Options)
			r.must(err)
			equal(r, "origin", origin, checkpoint.Fresh)
			expectFiles(r, files, File{0, r.path("a.log"), 4, 0})
			for _, path := range checkpoint.Files(r.PositionFile) {
				_, err := os.Stat(path)
				equal(r, filepath.Base(path)+" is absent", errors.Is(err, fs.ErrNotExist), true)
			}
			r.start()
			r.expect("one")
			files, origin, err = Inspect(r.Options)
			r.must(err)
			equal(r, "origin", origin, checkpoint.Own)
			expectFiles(r, files, File{0, r.path("a.log"), 4, 4})
		},
	}.run(t)
}

func TestGenerationsKeepTheirOrderAcrossARestart(t *testing.T) {
	scenario(func(r *rig) {
		r.Window = 64 << 10
		r.write("a.log", "")
		r.start()
		r.settle()
		r.setDown(true)
		older := r.add("a.log", "older", backlog)
		r.copyTruncate("a.log", "a.log-20270101") // found after the file that is to follow it
		newer := r.add("a.log", "newer", 3)
		r.settle()
		r.rename("a.log", "Kept")
		r.settle()
		r.restart()
		r.expect(slices.Concat(older, newer)...)
	}).run(t)
}

func (r *rig) crashAfterTheFirstSave() {
	r.OnSave = func(error) { r.dead.Store(true) }
	r.start()
	r.settle()
	r.stop()
	r.OnSave = nil
}

func TestCrashAfterTheFirstSaveKeepsADoubtedFileItsPosition(t *testing.T) {
	crashFollowing := func(globs ...string) scenario {
		return func(r *rig) {
			r.follow("a.log*")
			r.start()
			r.expect(r.add("a.log", "sent", 20)...)
			r.rename("a.log", "a.log.1")
			r.expect(r.add("a.log", "live", 1)...)
			r.stop()
			late := r.add("a.log.1", "late", 1)
			r.rename("a.log.1", "a.log.2")
			r.follow(globs...)
			r.crashAfterTheFirstSave()
			r.start()
			r.expect(late...)
		}
	}
	scenarios{
		"the same groups": crashFollowing("a.log*"),
		"one more":        crashFollowing("a.log*", "b.log"),
	}.run(t)
}
