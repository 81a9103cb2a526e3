package tailer

import (
	"fmt"
	"testing"
	"time"
)

func TestGoneFileAcrossRuns(t *testing.T) {
	scenarios{
		"is forgotten though no run lasts long": func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "a", 1)...)
			r.remove("a.log")
			for i := range 9 {
				r.wait(lossKeepTime / 6)
				if r.restart(); i == 3 {
					equal(r, "records within the time", r.records(), 1)
				}
			}
			equal(r, "records", r.records(), 0)
		},
		"is forgotten by single passes": func(r *rig) {
			for i := range 10 {
				name := fmt.Sprintf("job%c.log", 'a'+i)
				lines := r.add(name, name, 1)
				r.onceSends(lines...)
				r.remove(name)
				r.wait(2 * lossKeepTime)
			}
			equal(r, "records of the last two", r.records(), 2)
		},
		"does not claim a later file with the same lines": func(r *rig) {
			r.write("job.log", "backup ok\n")
			r.onceSends("backup ok")
			r.remove("job.log")
			r.must(r.once())
			r.wait(10 * time.Second)
			r.write("job.log", "backup ok\n")
			r.onceSends("backup ok")
		},
		"is known in the file that replaced it at once": func(r *rig) {
			r.write("a.log", "one\n")
			r.onceSends("one")
			r.remove("a.log")
			r.must(r.once())
			r.write("a.log", "one\ntwo\n")
			r.wait(time.Hour)
			r.onceSends("two")
		},
		"is known in its replacement after a crash before the two were compared": func(r *rig) {
			r.write("a.log", "one\n")
			r.onceSends("one")
			r.write("spare", "one\n")
			r.rename("spare", "a.log")
			crashed := r.open()
			crashed.publish() // as Run does first
			r.must(crashed.saver.store.Close())
			crashed.closeFiles()
			r.wait(time.Hour)
			r.write("a.log", "two\n")
			r.onceSends("two")
		},
		"waits for a copy that is unfinished at the next start": func(r *rig) {
			sent := r.add("a.log", "sent", 100)
			r.onceSends(sent...)
			rest := r.add("a.log", "rest", 100)
			packed := gzipped(r.read("a.log"))
			r.remove("a.log")
			r.must(r.once())
			r.wait(time.Hour)
			r.Once = false
			r.write("a.log.1.gz", packed[:len(packed)/2])
			r.start()
			r.wait(2 * lossReportTime)
			r.write("a.log.1.gz", packed[len(packed)/2:])
			r.expect(rest...)
		},
	}.run(t)
}
