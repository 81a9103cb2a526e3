package tailer

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestRotationIntoASubfolder(t *testing.T) {
	numbered := func(r *rig, n int) string { r.shift("old/a.log.%d", n); return "old/a.log.1" }
	dated := func(_ *rig, n int) string { return fmt.Sprint("old/a.log-2027010", n+1) }
	for naming, next := range map[string]func(*rig, int) string{"numbered": numbered, "dated": dated} {
		for mode, rotate := range map[string]func(r *rig, to string){
			"create":       func(r *rig, to string) { r.rename("a.log", to) },
			"copytruncate": func(r *rig, to string) { r.copyTruncate("a.log", to) },
			"compress":     func(r *rig, to string) { r.rename("a.log", to); r.compress(to); r.needsGone(to) },
		} {
			for reach, glob := range map[string]string{"not reached": "*.log", "reached": "**/*.log", "all match": "**"} {
				t.Run(naming+"/"+mode+"/"+reach, scheme{glob, func(r *rig, n int) { rotate(r, next(r, n)) }}.run)
			}
		}
	}
}

func TestSubfolder(t *testing.T) {
	copyIsNotRead := func(r *rig) {
		r.start()
		r.expect(r.add("a.log", "first", 3)...)
		r.stop()
		r.add("a.log", "hidden", 3)
		r.copyTruncate("a.log", "old/a.log.1")
		r.start()
		r.expect()
	}
	scenarios{
		"history is not read": func(r *rig) {
			r.add("old/a.log.1", "history", 3)
			r.start()
			r.expect(r.add("a.log", "first", 3)...)
			r.shift("old/a.log.%d", 1)
			r.rename("a.log", "old/a.log.1")
			r.compress("old/a.log.2")
			r.expect(r.add("a.log", "next", 3)...)
		},
		"a log that was empty at the stop": func(r *rig) {
			r.write("a.log", "")
			r.start()
			r.settle()
			r.stop()
			first := r.add("a.log", "first", 3)
			r.rename("a.log", "old/a.log.1")
			next := r.add("a.log", "next", 3)
			r.start()
			r.expect(slices.Concat(first, next)...)
		},
		"a log that was empty at the last look": func(r *rig) {
			r.write("a.log", "")
			r.start()
			r.settle()
			r.wait(time.Millisecond)
			first := r.add("a.log", "first", 3)
			r.rename("a.log", "old/a.log.1")
			r.expect(slices.Concat(first, r.add("a.log", "next", 3))...)
		},
		"a copytruncate that only the copy shows": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "first", 3)...)
			r.copyTruncate("a.log", "old/a.log-20270101")
			r.wait(2 * time.Minute)
			second := r.add("a.log", "second", 3)
			r.copyTruncate("a.log", "old/a.log-20270102")
			for _, line := range r.expect(second...) {
				equal(r, "name", line.name, "a.log")
			}
		},
		"a crash before an unseen generation is decided on": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "first", 3)...)
			r.stop()
			r.rename("a.log", "old/a.log.2")
			unseen := r.add("old/a.log.1", "unseen", 3)
			r.wait(time.Hour)
			r.crashAfterTheFirstSave()
			r.start()
			r.expect(unseen...)
		},
		"a private one is not read": func(r *rig) {
			r.Private = []string{r.path("old")}
			copyIsNotRead(r)
		},
		"an excluded one is not read": func(r *rig) {
			r.Exclude = func(path string) bool { return within(path, r.path("old")) }
			copyIsNotRead(r)
		},
	}.run(t)
}

func TestQuietLogRotatesAfterACrashBeforeItWasDecidedOn(t *testing.T) {
	for place, pattern := range map[string]string{"beside": "a.log.%d", "subfolder": "old/a.log.%d"} {
		to := fmt.Sprintf(pattern, 1)
		for mode, rotate := range map[string]func(*rig){
			"create":       func(r *rig) { r.rename("a.log", to) },
			"copytruncate": func(r *rig) { r.copyTruncate("a.log", to) },
			"compress":     func(r *rig) { r.rename("a.log", to); r.compress(to) },
			"moved by copy": func(r *rig) {
				r.write(to, r.read("a.log"))
				r.setTime(to, r.stat("a.log").ModTime)
				r.remove("a.log")
			},
		} {
			t.Run(place+"/"+mode, scenario(func(r *rig) {
				r.start()
				r.expect(r.add("a.log", "first", 3)...)
				r.rename("a.log", to)
				r.wait(time.Minute)
				r.stop()
				quiet := r.add("a.log", "quiet", 3)
				r.wait(time.Hour)
				r.crashAfterTheFirstSave()
				r.shift(pattern, 1)
				rotate(r)
				next := r.add("a.log", "next", 3)
				r.start()
				r.expect(slices.Concat(quiet, next)...)
			}).run)
		}
	}
}

func TestNamesakeInASubfolderIsNeverRead(t *testing.T) {
	for name, rotate := range map[string]func(r *rig){
		"with a live file": func(r *rig) { r.rename("web/a.log", "web/a.log.1"); r.add("web/a.log", "foreign", 1) },
		"with none yet":    func(r *rig) { r.rename("web/a.log", "web/a.log.1") },
		"written by date":  func(r *rig) { r.rename("web/a.log", "web/a-2027-01-02.log") },
	} {
		for during, live := range circumstances {
			t.Run(name+"/"+during, scenario(func(r *rig) {
				r.start()
				r.expect(r.add("a.log", "first", 3)...)
				var next []string
				live(r, func(pause func()) {
					r.add("web/a.log", "foreign", 3)
					rotate(r)
					r.rename("a.log", "a.log.1")
					pause()
					next = r.add("a.log", "next", 3)
				})
				r.expect(next...)
			}).run)
		}
	}
}
