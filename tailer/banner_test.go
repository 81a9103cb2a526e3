package tailer

import (
	"slices"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

// Generations that begin with one banner are the hardest to tell apart.

func TestBannerOnlyGenerationIsNoCopyOfATruncatedFile(t *testing.T) {
	writtenLate := func(name, twin string) scenario {
		return func(r *rig) {
			r.start()
			r.expect(r.add("a.log", "banner", 1)...)
			r.rename("a.log", "a.log.1")
			r.expect(slices.Concat(r.add("a.log", "banner", 1), r.add("a.log", "live", 50))...)
			r.stop()
			late := r.add("a.log.1", "late", 1)
			r.setTime("a.log.1", r.stat("a.log").ModTime)
			if name != "a.log.1" {
				r.rename("a.log.1", name)
			}
			r.truncate("a.log", 0)
			if twin != "" { // which has a banner too, and nothing else
				r.add(twin, "banner", 1)
				r.setTime(twin, r.stat(name).ModTime)
			}
			r.start()
			r.expect(late...)
		}
	}
	scenarios{
		"where it was":  writtenLate("a.log.1", ""),
		"moved on":      writtenLate("a.log.2", ""),
		"beside a twin": writtenLate("a.log.1", "a.log.2"),
	}.run(t)
}

func TestGenerationWithTheIDOfAnIgnoredCopyKeepsItsTurn(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.expect(r.add("a.log", "banner", 1)...)
		r.copyTruncate("a.log", "a.log.1")
		r.add("a.log", "banner", 1) // so the truncation does not show
		r.expect()
		r.setDown(true)
		backlog := r.add("a.log", "backlog", 100000)
		r.settle()
		r.rename("a.log.1", "a.log.2")
		r.rename("a.log", "a.log.1")
		banner := r.add("a.log", "banner", 1)
		r.settle()
		r.rename("a.log.1", "a.log.3")
		newer := r.add("a.log.2", "newer", 3) // as a new file with the same id, on any file system
		r.settle()
		r.setDown(false)
		r.expect(slices.Concat(backlog, banner, newer, banner)...)
	}).run(t)
}

func TestShortCopyGoesToTheFileThatItIsKnownToRepeat(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.expect(slices.Concat(r.add("a.log", "banner", 1), r.add("a.log", "sent", 5))...)
		r.setDown(true)
		rest := r.add("a.log", "rest", 2)
		r.rename("a.log", "a.log.1")
		r.add("a.log", "banner", 1)
		r.add("a.log", "unread", 100)
		r.settle()
		r.stop()
		rest = append(rest, r.add("a.log.1", "late", 2)...)
		lost := len(r.read("a.log"))
		r.compress("a.log.1")
		r.remove("a.log")
		r.start()
		r.expect(rest...)
		r.wait(lossReportTime)
		r.expectLoss(lost)
	}).run(t)
}

func TestLiveFileThatContinuesARescuedOneWaitsItsTurn(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.setDown(true)
		banner := r.add("a.log", "banner", 50)
		r.settle()
		r.truncate("a.log", 0)
		r.expect(banner...) // into the spool, as nothing else has it
		backlog := r.add("a.log", "backlog", 100000)
		r.settle()
		r.rename("a.log", "a.log.1")
		r.add("a.log", "banner", 50)
		newer := r.add("a.log", "newer", 3)
		r.settle()
		r.restart()
		r.expect(slices.Concat(backlog, newer)...)
	}).run(t)
}

func TestLaterGzipIsNoCopyOfAFileThatWentLongBefore(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		banner := r.add("a.log", "banner", 1)
		r.expect(banner...)
		r.setDown(true)
		r.add("a.log", "unsent", 5)
		r.settle()
		r.kill()
		lost := len(r.read("a.log")) - len(banner[0]+"\n")
		r.truncate("a.log", 0)
		backlog := r.add("a.log", "backlog", 100000)
		r.setDown(true)
		r.start()
		r.settle()
		r.rename("a.log", "a.log.2")
		newer := slices.Concat(r.add("a.log.1", "banner", 1), r.add("a.log.1", "newer", 1))
		r.compress("a.log.1")
		r.settle()
		r.setDown(false)
		r.expect(slices.Concat(backlog, newer)...)
		r.expectLoss(lost)
	}).run(t)
}

func TestAnotherLogsGenerationWithAReusedIDIsNotFollowed(t *testing.T) {
	scenario(func(r *rig) {
		banners := slices.Concat(r.add("../targets/a", "banner", 1), r.add("../targets/b", "banner", 1))
		r.link("a.log", "../targets/a")
		r.link("b.log", "../targets/b")
		r.start()
		r.expect(banners...)
		r.expect(r.add("../targets/a", "sent", 3)...)
		r.stop()
		r.rename("../targets/b", "../targets/a.1") // as a copy with the same id, on any file system
		r.add("../targets/a.1", "sent", 3)
		r.remove("a.log")
		r.start()
		r.expect()
	}).run(t)
}

func TestGenerationAsOldAsTheBannerThatHidItsRotationIsFollowed(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		banner := r.add("a.log", "banner", 1)
		r.expect(banner...)
		r.wait(time.Hour)
		r.stop()
		written := r.stat("a.log").ModTime
		r.copyTruncate("a.log", "a.log.1")
		r.setTime("a.log.1", written)
		r.add("a.log", "banner", 1)
		r.start()
		r.expect()
		r.expect(slices.Concat(banner, r.add("a.log.1", "late", 1))...)
	}).run(t)
}

func TestUnsentLinesTellWhichCopyIsTheirsAfterAStop(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		banner := r.add("a.log", "banner", 50)
		r.expect(banner...)
		r.setDown(true)
		r.add("a.log", "unsent", 2)
		r.settle()
		r.stop()
		lost := len(r.read("a.log")) - len(testkit.Text(banner))
		r.truncate("a.log", 0)
		other := slices.Concat(r.add("a.log.1", "banner", 50), r.add("a.log.1", "another generation", 3))
		r.start()
		r.expect(other...)
		r.wait(lossReportTime)
		r.expectLoss(lost)
	}).run(t)
}

func TestGzipBesideItsInputIsNoCopyOfATruncatedFile(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.expect(slices.Concat(r.add("a.log", "banner", 1), r.add("a.log", "sent", 3))...)
		r.rename("a.log", "a.log.1")
		r.expect(r.add("a.log", "banner", 1)...)
		r.truncate("a.log", 0)
		r.write("a.log.1.gz", gzipped(r.read("a.log.1")))
		r.expect()
		r.remove("a.log.1")
		r.expect()
	}).run(t)
}

func TestOldGenerationsIDUnderANewerOnesNameIsNotFollowed(t *testing.T) {
	scenario(func(r *rig) {
		banner := r.add("../targets/x", "banner", 1)
		r.link("a.log", "../targets/x")
		r.start()
		r.expect(banner...)
		r.rename("../targets/x", "../targets/x.1")
		r.touch(r.dir) // stands for the notification
		r.expect(slices.Concat(r.add("../targets/x", "banner", 1), r.add("../targets/x", "sent", 3))...)
		r.stop()
		r.add("../targets/x.1", "sent", 3)
		r.rename("../targets/x.1", "../targets/x") // as a restore with the same id, on any file system
		newer := r.add("../targets/y", "newer", 3)
		r.link("a.log", "../targets/y")
		r.start()
		r.expect(newer...)
	}).run(t)
}

func TestShortGzipThatPassesForALostFilesCopyKeepsItsTurn(t *testing.T) {
	scenario(func(r *rig) {
		r.start()
		r.expect(r.add("a.log", "banner", 1)...)
		r.setDown(true)
		r.add("a.log", "unsent", 100)
		r.settle()
		r.stop()
		lost := len(r.read("a.log"))
		r.remove("a.log")
		older := slices.Concat(r.add("a.log.2", "banner", 1), r.add("a.log.2", "older", 100))
		r.add("a.log.1", "banner", 1)
		newer := r.add("a.log.1", "newer", 1)
		lost -= len(r.read("a.log.1"))
		r.compress("a.log.2")
		r.compress("a.log.1")
		r.start()
		r.expect(slices.Concat(older, newer)...)
		r.expectLoss(lost)
	}).run(t)
}
