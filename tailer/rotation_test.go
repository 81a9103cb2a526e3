package tailer

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/inode"
	"flumetail/internal/testkit"
)

// circumstances are what the tailer goes through while files change. The change calls pause between its steps.
var circumstances = map[string]func(r *rig, change func(pause func())){
	"running": func(r *rig, change func(func())) { change(r.settle) },
	"between two polls": func(r *rig, change func(func())) {
		r.wait(time.Millisecond)
		change(func() { r.wait(time.Millisecond) })
	},
	"outage": func(r *rig, change func(func())) {
		r.setDown(true)
		change(r.settle)
		r.settle()
		r.setDown(false)
	},
	"outage and kill": func(r *rig, change func(func())) {
		r.setDown(true)
		change(r.settle)
		r.settle()
		r.kill()
		r.start()
	},
	"stopped": func(r *rig, change func(func())) {
		r.stop()
		change(func() { r.wait(time.Minute) })
		r.start()
	},
}

// shift renames numbered generations as logrotate does.
func (r *rig) shift(format string, generations int) {
	for n := generations; n > 0; n-- {
		for _, suffix := range []string{"", ".gz"} {
			if from := fmt.Sprintf(format, n) + suffix; testkit.Exists(r.path(from)) {
				r.rename(from, fmt.Sprintf(format, n+1)+suffix)
			}
		}
	}
}

// scheme is a way to rotate a.log for the nth time, and the glob that follows it.
type scheme struct {
	glob   string
	rotate func(r *rig, n int)
}

// run rotates three times in each of the circumstances.
func (s scheme) run(t *testing.T) {
	for during, live := range circumstances {
		t.Run(during, scenario(func(r *rig) {
			r.follow(s.glob)
			first := r.add("a.log", "first", 100)
			r.start()
			r.expect(first...)
			var want []string
			live(r, func(pause func()) {
				for n := range 3 {
					want = append(want, r.add("a.log", fmt.Sprint("generation", n), 100)...)
					pause()
					s.rotate(r, n)
				}
				want = append(want, r.add("a.log", "last", 100)...)
			})
			r.expect(want...)
		}).run)
	}
}

func TestEveryGenerationIsSentOnceAndInOrder(t *testing.T) {
	create := func(r *rig, n int) { r.shift("a.log.%d", n); r.rename("a.log", "a.log.1") }
	copyTruncate := func(r *rig, n int) { r.shift("a.log.%d", n); r.copyTruncate("a.log", "a.log.1") }
	compress := func(r *rig, n int) { create(r, n); r.compress("a.log.1") }
	for name, c := range map[string]scheme{
		"create":                     {"*.log", create},
		"create, all match":          {"a.log*", create},
		"copytruncate":               {"*.log", copyTruncate},
		"copytruncate, all match":    {"a.log*", copyTruncate},
		"compress":                   {"*.log", compress},
		"compress, all match":        {"a.log*", func(r *rig, n int) { compress(r, n); r.needsGone("a.log.1") }},
		"copytruncate with compress": {"*.log", func(r *rig, n int) { copyTruncate(r, n); r.compress("a.log.1") }},
		"delaycompress": {"*.log", func(r *rig, n int) {
			if create(r, n); n > 0 {
				r.compress("a.log.2")
			}
		}},
		"dateext":                     {"*.log", func(r *rig, n int) { r.rename("a.log", fmt.Sprint("a.log-2027010", n+1)) }},
		"date before the extension":   {"a.log", func(r *rig, n int) { r.rename("a.log", fmt.Sprintf("a-2027-01-02.%d.log", n)) }},
		"number before the extension": {"a.log", func(r *rig, n int) { r.shift("a.%d.log", n); r.rename("a.log", "a.1.log") }},
	} {
		t.Run(name, c.run)
	}
}

func TestOneChange(t *testing.T) {
	// Each case sets up a file, and returns its name and a step that puts another in its place.
	for name, setUp := range map[string]func(r *rig) (old string, replace func() (next string)){
		"olddir": func(r *rig) (string, func() string) {
			return "a.log", func() string { r.rename("a.log", "old/a.log.1"); return "a.log" }
		},
		"renamed to any name": func(r *rig) (string, func() string) {
			return "a.log", func() string { r.rename("a.log", "kept.bak"); return "a.log" }
		},
		"date-stamped live names": func(*rig) (string, func() string) {
			return "a-2027-01-01.log", func() string { return "a-2027-01-02.log" }
		},
		"file link repointed": func(r *rig) (string, func() string) {
			r.write("../one/x", "")
			r.link("a.log", "../one/x")
			return "../one/x", func() string { r.write("../two/x", ""); r.link("a.log", "../two/x"); return "../two/x" }
		},
		"file link repointed, and its target compressed": func(r *rig) (string, func() string) {
			r.write("../one/x", "")
			r.link("a.log", "../one/x")
			return "../one/x", func() string {
				r.write("../two/x", "")
				r.link("a.log", "../two/x")
				r.compress("../one/x")
				return "../two/x"
			}
		},
		"folder link repointed": func(r *rig) (string, func() string) {
			r.follow("current/*.log")
			r.write("one/a.log", "")
			r.link("current", "one")
			return "one/a.log", func() string { r.write("two/a.log", ""); r.link("current", "two"); return "two/a.log" }
		},
		"folder renamed and made again": func(r *rig) (string, func() string) {
			r.notOnWindows("a folder with an open file cannot be renamed")
			r.follow("*/a.log")
			return "now/a.log", func() string { r.rename("now", "before"); return "now/a.log" }
		},
	} {
		for during, live := range circumstances {
			t.Run(name+"/"+during, scenario(func(r *rig) {
				old, replace := setUp(r)
				first := r.add(old, "first", 100)
				r.start()
				r.expect(first...)
				var rest, next []string
				live(r, func(pause func()) {
					rest = r.add(old, "rest", 100)
					pause()
					next = r.add(replace(), "next", 100)
				})
				if strings.HasPrefix(name, "folder renamed") { // two folders have no order
					r.expectInAnyOrder(slices.Concat(rest, next)...)
				} else {
					r.expect(slices.Concat(rest, next)...)
				}
			}).run)
		}
	}
}

func TestIdentity(t *testing.T) {
	scenarios{
		"a small file grows": func(r *rig) {
			r.start()
			r.write("a.log", "nineteen characters\n")
			r.wait(slowestPoll)
			r.has("nineteen characters")
			r.restart()
			r.expect(r.add("a.log", "more", 200)...)
		},
		"regrown behind the same first kilobyte": func(r *rig) {
			banner, old := r.add("a.log", "banner", 200), r.add("a.log", "old", 50)
			r.start()
			r.expect(slices.Concat(banner, old)...)
			r.truncate("a.log", 0)
			r.expect(slices.Concat(r.add("a.log", "banner", 200), r.add("a.log", "new", 100))...)
		},
		"the inode is used again": func(r *rig) {
			old := r.add("a.log", "old", 10)
			r.start()
			r.expect(old...)
			r.stop()
			r.rename("a.log", "b.log") // the same id with other content, on any file system
			r.truncate("b.log", 0)
			other := r.add("b.log", "other", 20)
			r.start()
			r.expect(other...)
		},
		"files that begin alike": func(r *rig) {
			r.start()
			r.expect(slices.Concat(r.add("a.log", "banner", 200), r.add("a.log", "a", 1))...)
			r.expect(slices.Concat(r.add("b.log", "banner", 200), r.add("b.log", "b", 1))...)
		},
		"a copy whose original stays is a file of its own": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "same", 200)...)
			r.expect(r.add("b.log", "same", 200)...)
		},
		"a restore changes the ids": func(r *rig) {
			r.start()
			r.expectInAnyOrder(slices.Concat(r.add("a.log", "a", 200), r.add("b.log", "b", 1))...)
			r.stop()
			for _, name := range []string{"a.log", "b.log"} {
				r.write(name+".restored", r.read(name))
			}
			r.rename("a.log.restored", "a.log")
			r.rename("b.log.restored", "b.log")
			more := slices.Concat(r.add("a.log", "more a", 1), r.add("b.log", "more b", 1))
			r.start()
			r.expectInAnyOrder(more...)
		},
		"a restore gives each file the other's id": func(r *rig) {
			r.start()
			r.expectInAnyOrder(slices.Concat(r.add("a.log", "a", 200), r.add("b.log", "b", 1))...)
			r.stop()
			a, b := r.read("a.log"), r.read("b.log")
			r.rename("a.log", "spare")
			r.rename("b.log", "a.log")
			r.rename("spare", "b.log")
			r.truncate("a.log", 0)
			r.truncate("b.log", 0)
			r.write("a.log", a+"more a\n")
			r.write("b.log", b+"more b\n")
			r.start()
			r.expectInAnyOrder("more a", "more b")
		},
		"an editor replaces the file with a longer one": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "a", 200)...)
			r.write("edited", r.read("a.log")+"more\n")
			r.rename("edited", "a.log")
			r.expect("more")
		},
		"an append leaves the time unchanged": func(r *rig) {
			r.start()
			for i, pause := range []time.Duration{0, time.Second, 5 * time.Minute} {
				r.wait(pause)
				lines := r.add("a.log", fmt.Sprint(i), 1)
				r.setTime("a.log", time.Unix(1e8, 0))
				r.expect(lines...)
			}
		},
		"two groups": func(r *rig) {
			r.follow("b*", "a*", "*.log")
			r.start()
			equal(r, "group", r.expect(r.add("a.log", "a", 1)...)[0].group, 1)
		},
		"hard links": func(r *rig) {
			r.follow("**/*.log")
			lines := r.add("a.log", "a", 3)
			r.write("sub/empty", "")
			r.must(os.Link(r.path("a.log"), r.path("b.log")))
			r.must(os.Link(r.path("a.log"), r.path("sub/c.log")))
			r.start()
			r.expect(lines...)
			r.remove("a.log")
			r.expect(r.add("b.log", "b", 3)...)
		},
		"symbolic links, one of them a loop": func(r *rig) {
			r.follow("**/*.log")
			lines := r.add("sub/a.log", "a", 3)
			r.link("b.log", "sub/a.log")
			r.link("again", "sub")
			r.link("sub/loop", ".")
			r.start()
			r.expect(lines...)
			r.remove("b.log")
			r.remove("again")
			r.expect(r.add("sub/a.log", "b", 3)...)
		},
	}.run(t)
}

func TestNames(t *testing.T) {
	scenarios{
		"a name that looks rotated is being written": func(r *rig) {
			r.follow("ac.log*")
			r.start()
			r.expect(r.add("ac.log.1", "one", 3)...)
			r.expect(r.add("ac.log", "plain", 3)...)
			r.wait(5 * time.Minute)
			r.expectInAnyOrder(slices.Concat(r.add("ac.log.1", "two", 3), r.add("ac.log", "three", 3))...)
		},
		"a date-stamped file is copied and truncated": func(r *rig) {
			r.follow("*")
			r.start()
			r.expect(r.add("a-2027-01-02.log", "first", 3)...)
			r.copyTruncate("a-2027-01-02.log", "a-2027-01-02.log.1")
			r.expect(r.add("a-2027-01-02.log", "next", 3)...)
		},
		"history is not read at a fresh start": func(r *rig) {
			r.add("a.log.1", "history", 3)
			r.write("a.log.2.gz", gzipped("older\n"))
			lines := r.add("a.log", "a", 3)
			r.wait(time.Hour)
			r.start()
			r.expect(lines...)
			r.shift("a.log.%d", 2)
			r.rename("a.log", "a.log.1")
			r.expect(r.add("a.log", "b", 3)...)
		},
		"a renamed file is followed under its last matching name": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			r.rename("a.log", "a.log.1")
			r.expect(r.add("a.log", "b", 1)...)
			equal(r, "name", r.expect(r.add("a.log.1", "late", 1)...)[0].name, "a.log")
			r.rename("a.log", "b.log")
			equal(r, "name", r.expect(r.add("b.log", "c", 1)...)[0].name, "b.log")
		},
		"excluded files and generations": func(r *rig) {
			r.Exclude = func(path string) bool { return strings.Contains(base(path), "secret") || base(path) == "a.log.1" }
			r.add("secret.log", "secret", 1)
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			r.stop()
			r.rename("a.log", "a.log.2")
			r.add("a.log.1", "excluded", 1)
			r.start()
			r.expect(r.add("a.log", "b", 1)...)
		},
		"own state and private folders": func(r *rig) {
			r.follow("**")
			r.PositionFile, r.Private = r.path("position.json"), []string{r.path("spool")}
			r.add("spool/1/data", "spool", 1)
			r.IdleTimeout = time.Second
			r.start()
			r.expect(r.add("a", "a", 1)...)
			r.expect(r.add("spool2/b", "b", 1)...)
		},
		"a folder that comes later": func(r *rig) {
			r.follow("not/yet/*.log")
			r.start()
			r.expect()
			r.expect(r.add("not/yet/a.log", "a", 1)...)
		},
	}.run(t)
}

func TestSiblingOutsideThePatternIsNeverRead(t *testing.T) {
	for _, sibling := range []string{"app-2.log", "app_2.log", "app-error.log", "app.log.bak"} {
		for during, live := range circumstances {
			t.Run(sibling+"/"+during, scenario(func(r *rig) {
				r.follow("app.log")
				r.add(sibling, "sibling", 3)
				r.start()
				r.expect(r.add("app.log", "first", 3)...)
				var next []string
				live(r, func(pause func()) {
					r.add(sibling, "before", 3)
					r.rename("app.log", "app.log.1")
					pause()
					r.add(sibling, "after", 3)
					next = r.add("app.log", "next", 3)
				})
				r.expect(next...)
			}).run)
		}
	}
}

func TestCompressed(t *testing.T) {
	lines := testkit.Lines("packed", 20000)
	packed := gzipped(testkit.Text(lines))
	scenarios{
		"half written": func(r *rig) {
			r.follow("*")
			r.IdleTimeout = 10 * time.Second
			r.start()
			for _, part := range []string{packed[:2], packed[2:12], packed[12 : len(packed)/2], packed[len(packed)/2 : len(packed)-1]} {
				r.write("a.gz", part)
				r.expect()
			}
			r.wait(time.Minute)
			r.restart()
			r.expect()
			r.write("a.gz", packed[len(packed)-1:])
			r.expect(lines...)
		},
		"restart midway": func(r *rig) {
			r.follow("*")
			r.Window, r.down = 32<<10, true
			r.write("a.gz", packed)
			r.start()
			r.settle()
			r.deliver(func(heldBatch) bool { return len(r.delivered) == 0 })
			r.restart()
			r.expect(lines...)
		},
		"several members and no last newline": func(r *rig) {
			r.follow("*")
			r.write("a.gz", gzipped("one\n")+gzipped("two"))
			r.start()
			r.expect("one", "two")
		},
		"another format": func(r *rig) {
			r.follow("*")
			r.write("a.zst", "\x28\xb5\x2f\xfd\nbytes\n")
			r.start()
			r.expect()
			equal(r, "warnings", r.logged("only gzip can be read"), 1)
		},
	}.run(t)
}

// needsGone skips a test where the deletion of a file that the tailer has open cannot be seen.
func (r *rig) needsGone(name string) {
	if info, err := inode.StatPath(r.path(name)); err == nil && !info.Deleted {
		r.Skip("Wine shows no sign of a deletion until the last handle is closed")
	}
}

func TestDeleted(t *testing.T) {
	scenarios{
		"during an outage that then ends": func(r *rig) {
			r.Window, r.down = 32<<10, true
			old := r.add("a.log", "old", 20000)
			r.start()
			r.settle()
			r.remove("a.log")
			r.settle()
			r.setDown(false)
			r.expect(old...)
			equal(r, "gone", testkit.Exists(r.path("a.log")), false)
			r.expect(r.add("a.log", "next", 3)...)
		},
		"during an outage, and its name is used again": func(r *rig) {
			r.Window, r.down = 32<<10, true
			old := r.add("a.log", "old", 20000)
			r.write("a.log", "unterminated")
			r.start()
			r.settle()
			r.remove("a.log")
			r.needsGone("a.log")
			r.wait(5 * time.Second)
			r.has(append(old, "unterminated")...)
			equal(r, "open files", r.tailer.Backlog()[0].OpenFiles, 0)
			next := r.add("a.log", "next", 3)
			r.expect()
			r.setDown(false)
			r.expect(next...)
		},
		"just before a stop": func(r *rig) {
			r.Window, r.down = 32<<10, true
			lines := r.add("a.log", "a", 20000)
			r.start()
			r.settle()
			r.remove("a.log")
			r.needsGone("a.log")
			r.restart()
			r.expect(lines...)
		},
		"outside the pattern, after a restart": func(r *rig) {
			r.notOnWindows("a drained file is not held")
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			r.rename("a.log", "kept.bak")
			r.settle()
			r.restart()
			r.settle()
			late := r.add("kept.bak", "late", 3)
			r.remove("kept.bak")
			r.expect(late...)
		},
		"its writer goes on": func(r *rig) {
			r.notOnWindows("a deleted file is released as soon as it is drained")
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			writer, err := os.OpenFile(r.path("a.log"), os.O_WRONLY|os.O_APPEND, 0)
			r.must(err)
			defer writer.Close()
			r.remove("a.log")
			r.wait(time.Second)
			_, err = writer.WriteString("late\n")
			r.must(err)
			r.expect("late")
		},
		"a drained file is not held where that blocks its name": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			equal(r, "released", r.tailer.Backlog()[0].OpenFiles == 0, inode.HoldsName)
			r.remove("a.log")
			r.expect(r.add("a.log", "b", 1)...)
		},
		"while stopped, with a backlog": func(r *rig) {
			r.write("a.log", "sent\n")
			r.start()
			r.expect("sent")
			r.setDown(true)
			r.write("a.log", "never sent\n")
			r.settle()
			r.stop()
			r.remove("a.log")
			r.start()
			r.wait(2 * lossReportTime)
			r.expectLoss(11)
			equal(r, "messages", r.logged("a.log from=5 to=16 bytes=11"), 1)
		},
		"truncated with a backlog": func(r *rig) {
			r.Window, r.down = 32<<10, true
			lines := r.add("a.log", "a", 20000)
			r.start()
			r.settle()
			r.truncate("a.log", 0)
			r.wait(2 * lossReportTime)
			saved := r.has(lines[:r.spooled]...)
			from, to := len(testkit.Text(bodies(saved))), len(testkit.Text(lines))
			r.expectLoss(to - from)
			equal(r, "messages", r.logged(fmt.Sprintf("a.log from=%d to=%d", from, to)), 1)
		},
	}.run(t)
}

func TestFilesCompressedAtOnceKeepNoInflatingMemory(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		var want []string
		const logs = 20
		for i := range logs {
			want = append(want, r.add(fmt.Sprintf("%c.log", 'a'+i), fmt.Sprint("log", i), 100)...)
		}
		r.expectInAnyOrder(want...)
		for i := range logs {
			name := fmt.Sprintf("%c.log", 'a'+i)
			r.rename(name, name+".1")
			r.write(name+".1.gz", gzipped(r.read(name+".1")))
		}
		r.wait(time.Second)
		r.inside(func(t *Tailer) {
			equal(r, "copies that wait", len(t.undecided), logs)
			for f := range t.undecided {
				equal(r, "holds a reader", f.inflater.reader != nil, false)
			}
		})
		r.expect()
	}).run(t)
}
