package spooldir

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"flumetail/internal/config"
)

func TestAnOpenWriterIsAwaited(t *testing.T) {
	scenario(t, func(r *rig) {
		r.cfg.DeletePolicy = config.DeleteImmediate
		writer := r.open("a")
		reader, err := os.Open(r.path("a"))
		r.must(err)
		defer reader.Close()
		if writerOf(reader) != present {
			r.Skip("this file system gives no leases")
		}
		_, _ = writer.WriteString("1\nhal")
		r.start(all)
		r.drop("b", "other\n")
		r.pass(2 * idleTime)
		r.expect("1", "other")
		r.expectNames("a")
		_, _ = writer.WriteString("f\nlast")
		r.must(writer.Close())
		r.settle()
		r.expect("1", "other", "half", "last")
		r.expectNames()
	})
}

func TestAHiddenWriterIsFollowedAfterCompletion(t *testing.T) {
	defer func(was func(*os.File) presence) { writerOf = was }(writerOf)
	writerOf = func(*os.File) presence { return unknown }
	for _, policy := range []config.DeletePolicy{config.DeleteNever, config.DeleteImmediate} {
		scenario(t, func(r *rig) {
			r.cfg.DeletePolicy, r.cfg.BasenameHeader = policy, true
			writer := r.open("a")
			defer writer.Close()
			_, _ = writer.WriteString("1\n")
			r.start(all)
			r.settle()
			if _, err := os.Stat(r.path("a")); err == nil {
				r.Fatal("not completed")
			}
			if policy == config.DeleteNever {
				r.stop()
				r.start(all)
			}
			_, _ = writer.WriteString("2\nhal")
			r.pass(time.Minute)
			_, _ = writer.WriteString("f\n")
			r.pass(idleTime + 2*time.Second)
			r.expect("1", "2", "half")
			if name, b := r.events[2].Headers["basename"], r.source.Backlog()[0]; name != "a" || b.OpenFiles != 0 {
				r.Fatalf("basename %q, backlog %+v", name, b)
			}
		})
	}
}

func TestWhatCannotBeReadStopsNoOther(t *testing.T) {
	scenario(t, func(r *rig) {
		r.must(syscall.Mkfifo(r.path("fifo"), 0o600))
		r.must(os.Symlink("nowhere", r.path("dangling")))
		r.must(os.Symlink("loop", r.path("loop")))
		r.drop(".target", "linked\n")
		r.must(os.Symlink(".target", r.path("link")))
		r.start(all)
		r.pass(10 * time.Minute)
		r.expect("linked")
		r.expectLogTimes("cannot read a file", 2)
		r.must(os.Remove(r.path("loop")))
		r.drop("loop", "mended\n")
		r.settle()
		r.expect("linked", "mended")
		r.expectNames(".target", "dangling", "fifo", "link.COMPLETED", "loop.COMPLETED")
	})
}

func TestANameThatIsNotUTF8Resumes(t *testing.T) {
	scenario(t, func(r *rig) {
		r.drop("\xc8\xd5.log", "1\n2\n")
		r.start(1)
		r.stop()
		r.start(all)
		r.expect("1", "2")
	})
}

func TestAFileThatCannotBeRenamedIsSentOnce(t *testing.T) {
	scenario(t, func(r *rig) {
		name := strings.Repeat("x", 250)
		r.drop(name, "1\n")
		r.start(all)
		r.pass(time.Minute)
		r.expectLog("cannot complete a file")
		r.stop()
		r.start(all)
		r.settle()
		r.expect("1")
	})
}
