package e2e

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

func TestSources(t *testing.T) {
	const spooldir = "a1.sources.r1.type = spooldir\na1.sources.r1.spoolDir = @DIR/logs"
	scenarios{
		"spooldir": func(t *testing.T) {
			h := NewHost(t, spooldir, Under("a1.sources.r1", "inputCharset = GBK", "basenameHeader = true", "ignorePattern = .*[.]tmp"))
			h.Write("a.txt", "\xc8\xd5\xd6\xbe\nlast")
			h.Write("b.tmp", "ignored\n")
			h.Run()
			h.WaitFor("a.txt.COMPLETED", func() bool { return Exists(h.Path("a.txt.COMPLETED")) })
			stopAfter(t, h, []string{"日志", "last"})
			if got := h.Collector.Events()[0].Headers; got["basename"] != "a.txt" {
				t.Fatalf("headers %v", got)
			}
		},
		"spooldir_deletes_only_after_the_ack": func(t *testing.T) {
			h := NewHost(t, spooldir, "a1.sources.r1.deletePolicy = immediate")
			lines := h.Append("a.txt", Lines("a", 300))
			h.Start()
			h.AwaitMetric("flumetail_read_events_total", 1)
			h.AwaitMetric("flumetail_sink_failures_total", 7) // some seconds: time enough to delete too early
			h.Kill()
			h.Run()
			h.WaitFor("a.txt to be deleted", func() bool { return !Exists(h.Path("a.txt")) })
			stopAfter(t, h, lines)
		},
		"spooldir_survives_a_reused_name": func(t *testing.T) {
			h := NewHost(t, spooldir)
			yesterday := h.Append("a.txt.COMPLETED", Lines("yesterday", 3))
			today := h.Append("a.txt", Lines("today", 5))
			h.Run()
			h.Collector.Await(today)
			later := h.Append(".b", Lines("later", 5))
			h.Rename(".b", "b.txt")
			h.WaitFor("both files to be completed", func() bool { return Exists(h.Path("b.txt.COMPLETED")) && !Exists(h.Path("a.txt")) })
			stopAfter(t, h, today, later)
			if h.Read("a.txt.COMPLETED") != Text(yesterday) {
				t.Fatal("overwrote the earlier a.txt.COMPLETED")
			}
		},
		"exec": func(t *testing.T) {
			needsUnix(t)
			h := NewHost(t, "a1.sources.r1.type = exec", "a1.sources.r1.command = tail -F @DIR/logs/a.log")
			first := h.Append("a.log", Lines("first", 5))
			h.Run()
			h.Collector.Await(first)
			stopAfter(t, h, first, h.Append("a.log", Lines("more", 50)))
		},
		"exec_output_survives_an_outage_and_a_restart": func(t *testing.T) {
			needsUnix(t)
			h := NewHost(t, Under("a1.sources.r1", "type = exec", "shell = /bin/sh -c", "command = cat @DIR/logs/once && rm @DIR/logs/once"))
			lines := h.Append("once", Lines("a", 300))
			h.Start()
			h.WaitFor("the command to finish", func() bool { return !Exists(h.Path("once")) })
			h.Stop()
			h.Run()
			stopAfter(t, h, lines)
		},
		"scribe": func(t *testing.T) {
			port := FreePort(t)
			h := NewHost(t, Under("a1.sources.r1", "type = org.apache.flume.source.scribe.ScribeSource", "bind = 127.0.0.1", fmt.Sprint("port = ", port)))
			h.Run()
			conn := Dial(t, port)
			Must(t, conn.SetDeadline(time.Now().Add(Patience)))
			const call = "\x80\x01\x00\x01\x00\x00\x00\x03Log\x00\x00\x00\x07" + "\x0f\x00\x01\x0c\x00\x00\x00\x01" +
				"\x0b\x00\x01\x00\x00\x00\x03web" + "\x0b\x00\x02\x00\x00\x00\x05hello" + "\x00\x00"
			_, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(call))), call...))
			Must(t, err)
			var size uint32
			Must(t, binary.Read(conn, binary.BigEndian, &size))
			reply, err := io.ReadAll(io.LimitReader(conn, int64(size)))
			Must(t, err)
			if !strings.HasSuffix(string(reply), "\x00\x00\x00\x07"+"\x08\x00\x00\x00\x00\x00\x00\x00") {
				t.Fatalf("reply %q is not OK", reply)
			}
			h.Kill() // an OK is a promise
			h.Start()
			h.Collector.AtLeastOnce([]string{"hello"})
			if got := h.Collector.Events()[0].Headers; got["category"] != "web" {
				t.Fatalf("headers %v", got)
			}
		},
	}.run(t)
}
