package tailer

import (
	"slices"
	"testing"
)

// backlog is enough lines to be overtaken by a file that does not wait.
const backlog = 30000

func TestFileRenamedToAnotherLogIsRotatedAsThatOne(t *testing.T) {
	for mode, rotate := range map[string]func(r *rig){
		"create":       func(r *rig) { r.rename("a.log", "a.log.1") },
		"copytruncate": func(r *rig) { r.copyTruncate("a.log", "a.log.1") },
		"compress":     func(r *rig) { r.rename("a.log", "a.log.1"); r.compress("a.log.1"); r.needsGone("a.log.1") },
	} {
		for reach, glob := range map[string]string{"live names": "*.log", "all match": "*"} {
			for during, live := range circumstances {
				t.Run(mode+"/"+reach+"/"+during, scenario(func(r *rig) {
					r.Window = 64 << 10
					r.follow(glob)
					r.start()
					r.expect(r.add("b.log", "first", 1)...)
					r.rename("b.log", "a.log")
					r.expect()
					var older, newer []string
					live(r, func(pause func()) {
						older = r.add("a.log", "older", backlog)
						pause()
						rotate(r)
						newer = r.add("a.log", "newer", 3)
					})
					r.expect(slices.Concat(older, newer)...)
				}).run)
			}
		}
	}
}

func TestFileRenamedToAnotherLogWaitsForItsBacklog(t *testing.T) {
	for during, live := range circumstances {
		t.Run(during, scenario(func(r *rig) {
			r.Window = 64 << 10
			r.start()
			r.expectInAnyOrder(slices.Concat(r.add("b.log", "b", 1), r.add("a.log", "a", 1))...)
			var older, newer []string
			live(r, func(pause func()) {
				older = r.add("a.log", "older", backlog)
				r.rename("a.log", "a.log.1")
				pause()
				r.rename("b.log", "a.log")
				newer = r.add("a.log", "newer", 3)
			})
			r.expect(slices.Concat(older, newer)...)
		}).run)
	}
}

func TestRotationToAnUnrelatedNameKeepsTheOrder(t *testing.T) {
	for name, rotate := range map[string]func(r *rig){
		"a new name": func(r *rig) { r.rename("current", "monday") },
		"over the last": func(r *rig) {
			r.notOnWindows("an open file cannot be renamed over")
			r.rename("current", "previous")
		},
		"compressed": func(r *rig) {
			r.remove("previous")
			r.rename("current", "previous")
			r.settle()
			r.compress("previous")
			r.needsGone("previous")
		},
	} {
		t.Run(name, scenario(func(r *rig) {
			r.Window = 64 << 10
			r.follow("*")
			history := r.add("previous", "history", 1)
			r.start()
			r.expect(history...)
			r.expect(r.add("current", "first", 1)...)
			r.setDown(true)
			older := r.add("current", "older", backlog)
			r.settle()
			rotate(r)
			newer := r.add("current", "newer", 3)
			r.settle()
			r.restart()
			r.expect(slices.Concat(older, newer)...)
		}).run)
	}
}

func TestShortFileRenamedUnseenIsRepeatedOnlyIfItBeginsLikeTheOtherLog(t *testing.T) {
	for first, repeated := range map[string]bool{"its own": false, "banner": true} {
		t.Run(first, scenario(func(r *rig) {
			sent := slices.Concat(r.add("b.log", first, 1), r.add("b.log", "b", 3))
			r.start()
			r.expect(sent...)
			r.expect(r.add("a.log", "banner", 1)...)
			r.stop()
			r.rename("a.log", "a.log.1")
			want := r.add("b.log", "late", 2)
			if r.rename("b.log", "a.log"); repeated {
				want = slices.Concat(sent, want)
			}
			r.start()
			r.expect(want...)
		}).run)
	}
}
