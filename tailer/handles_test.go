package tailer

import (
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

// evictAll does what a shortage of descriptors would.
func (r *rig) evictAll() {
	r.inside(func(t *Tailer) {
		for _, f := range t.files {
			t.close(f)
		}
	})
}

func TestFilesWithoutHandles(t *testing.T) {
	scenarios{
		"a position within a batch is not passed to a file with the same banner": func(r *rig) {
			r.down = true
			banner := r.add("a.log", "banner", 50)
			r.start()
			r.settle()
			old := r.add("a.log", "old", 20)
			r.settle()
			r.evictAll()
			r.held[0].safe(len(banner))
			r.held[1].safe(10)
			r.wait(time.Second)
			r.kill()

			lines := slices.Concat(banner, testkit.Lines("new", 20))
			r.write("replacement", testkit.Text(lines))
			r.remove("a.log")
			r.rename("replacement", "a.log")
			r.start()
			r.wait(10 * time.Second)
			r.has(lines...)
			r.expectLoss(len(testkit.Text(old[10:])))
		},
		"lines in flight are spooled if their file goes just before a stop": func(r *rig) {
			r.down = true
			lines := r.add("a.log", "in flight", 20)
			r.start()
			r.settle()
			r.evictAll()
			r.remove("a.log")
			r.stop()
			r.has(lines...)
		},
	}.run(t)
}

func TestADeletedFileIsSpooledThoughALongLineOverfillsTheWindow(t *testing.T) {
	scenario(func(r *rig) {
		r.Window, r.down = 4<<10, true
		long := strings.Repeat("x", 3*r.Window)
		r.write("a.log", long+"\n")
		r.start()
		r.settle()
		lines := r.add("b.log", "deleted", 20)
		r.settle()
		r.remove("b.log")
		r.needsGone("b.log")
		r.expect(lines...)
		r.setDown(false)
		r.expect(long)
	}).run(t)
}
