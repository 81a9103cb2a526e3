package tailer

import (
	"fmt"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"flumetail/inode"
)

// A scan and a rotation each take time, so either can see the other half done.

// afterOpening makes a change once, right after the tailer has opened a name. It is armed by calling the result.
func (r *rig) afterOpening(name string, change func()) (arm func()) {
	var armed atomic.Bool
	r.opener = func(path string) (*os.File, error) {
		handle, err := inode.Open(path)
		if path == r.path(name) && armed.Swap(false) {
			change()
		}
		return handle, err
	}
	return func() { armed.Store(true) }
}

func TestRotationBetweenListingANameAndLookingAtIt(t *testing.T) {
	scenarios{
		"small folder": func(r *rig) { rotateWithinAScan(r, 0) },
		"large folder": func(r *rig) { rotateWithinAScan(r, 1001) },
	}.run(t)
}

func rotateWithinAScan(r *rig, others int) {
	for i := range others {
		r.write(fmt.Sprint("other", i), "")
	}
	var rotate atomic.Bool
	var third []string
	r.Exclude = func(path string) bool { // asked between the two
		if path == r.path("a.log") && rotate.Swap(false) {
			r.rename("a.log", "a.log-20270102")
			third = r.add("a.log", "third", 3)
		}
		return false
	}
	r.start()
	r.expect(r.add("a.log", "first", 3)...)
	r.rename("a.log", "a.log-20270101")
	second := r.add("a.log", "second", 3)
	rotate.Store(true)
	r.settle()
	r.has(append(second, third...)...)
}

func TestCopyThatIsFoundBesideItsGzipIsSentOnce(t *testing.T) {
	for reach, glob := range map[string]string{"live name": "*.log", "all match": "a.log*"} {
		for state, unsent := range map[string]int{"all read": 3, "far behind": backlog} {
			for when, atOnce := range map[string]bool{"removed later": false, "removed at once": true} {
				t.Run(reach+"/"+state+"/"+when, scenario(func(r *rig) {
					r.Window = 64 << 10
					r.follow(glob)
					arm := r.afterOpening("a.log.1", func() { r.remove("a.log.1") })
					r.start()
					r.expect(r.add("a.log", "sent", 3000)...)
					r.setDown(true)
					older := r.add("a.log", "older", unsent)
					r.settle()
					written := r.stat("a.log").ModTime
					r.copyTruncate("a.log", "a.log.1")
					r.write("a.log.1.gz", gzipped(r.read("a.log.1")))
					r.setTime("a.log.1.gz", written) // as logrotate does, so it looks more like the original
					if atOnce {
						arm()
					} else {
						r.wait(time.Second)
						if r.remove("a.log.1"); reach == "all match" {
							r.needsGone("a.log.1")
						}
					}
					newer := r.add("a.log", "newer", 3)
					r.settle()
					r.setDown(false)
					r.expect(slices.Concat(older, newer)...)
				}).run)
			}
		}
	}
}

func TestLiveFileThatGetsAnOldIDAfterTheListingKeepsItsTurn(t *testing.T) {
	scenario(func(r *rig) {
		r.IdleTimeout, r.Window = time.Second, 64<<10
		arm := r.afterOpening("b.log", func() { r.rename("../spare", "a.log") })
		r.start()
		banner := r.add("a.log", "banner", 1)
		r.expect(banner...)
		r.rename("a.log", "a.log.1")
		r.expect(r.add("a.log", "banner", 1)...)
		r.expect(r.add("b.log", "b", 1)...)
		r.rename("a.log.1", "../spare") // as a new file with the same id, on any file system
		newer := r.add("../spare", "newer", 3)
		older := r.add("a.log", "older", backlog)
		r.rename("a.log", "a.log.2")
		r.write("a.log", "")
		r.touch(r.path("b.log"))
		arm()
		r.settle()
		r.same(slices.DeleteFunc(bodies(r.take()), func(line string) bool { return line == banner[0] }), slices.Concat(older, newer))
	}).run(t)
}

func TestGzipWithTheLogsTimeContinuesItsCopyAfterAStop(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.setDown(true)
		unsent := r.add("a.log", "unsent", 3)
		written := r.stat("a.log").ModTime
		r.wait(time.Hour)
		r.copyTruncate("a.log", "a.log.1")
		r.settle()
		r.stop()
		r.compress("a.log.1")
		r.setTime("a.log.1.gz", written) // as logrotate does
		r.start()
		r.expect(unsent...)
	}).run(t)
}

func TestHalfWrittenCopyDoesNotContinueADeletedFileWithItsBanner(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		banner := r.add("a.log", "banner", 25)
		r.expect(slices.Concat(banner, r.add("a.log", "sent", 3))...)
		r.remove("a.log")
		r.needsGone("a.log")
		r.add("a.log", "banner", 25)
		text := r.read("a.log")
		r.write("a.log.1", text[:len(text)/2])
		r.wait(time.Second)
		r.stop()
		r.write("a.log.1", text[len(text)/2:])
		r.start()
		r.expect(banner...)
	}).run(t)
}

func TestGenerationsOfALinkAreFoundBeforeItsTargetIsMadeAgain(t *testing.T) {
	for during, live := range circumstances {
		t.Run(during, scenario(func(r *rig) {
			first := r.add("../targets/x", "first", 3)
			r.link("a.log", "../targets/x")
			r.start()
			r.expect(first...)
			var want []string
			live(r, func(pause func()) {
				for n := range 2 {
					want = append(want, r.add("../targets/x", fmt.Sprint("generation", n), 3)...)
					pause()
					r.shift("../targets/x.%d", n)
					r.rename("../targets/x", "../targets/x.1")
					r.compress("../targets/x.1")
					r.touch(r.dir) // stands for the notification
				}
			})
			r.expect(want...)
		}).run)
	}
}

func TestLinkIsRepointedToATargetThatHasJustBeenRotated(t *testing.T) {
	scenario(func(r *rig) {
		first := r.add("../targets/x", "first", 3)
		r.link("a.log", "../targets/x")
		r.start()
		r.expect(first...)
		r.wait(time.Minute)
		r.link("a.log", "../targets/y")
		r.expect(r.add("../targets/y.1", "rotated", 3)...)
	}).run(t)
}
