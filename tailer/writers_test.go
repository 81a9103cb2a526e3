package tailer

import (
	"fmt"
	"testing"
	"time"
)

func TestRotationsOfCommonWriters(t *testing.T) {
	// A rotation takes its steps at once, or slowly enough for each to be seen.
	type rotation func(r *rig, n int, pause func())
	plain := func(format string) rotation {
		return func(r *rig, n int, _ func()) { r.rename("a.log", fmt.Sprintf(format, n+1)) }
	}
	packed := func(format, interim string) rotation {
		return func(r *rig, n int, pause func()) {
			name := fmt.Sprintf(format, n+1)
			r.rename("a.log", name+interim)
			r.write("a.log", "")
			pause()
			r.write(name+".gz", gzipped(r.read(name+interim)))
			pause()
			r.remove(name + interim)
			r.needsGone(name + interim)
		}
	}
	for writer, rotate := range map[string]rotation{
		"logback":         packed("a-2027-01-02.%d.log", "123456789.tmp"),
		"logback archive": packed("old/a.2027-01-02.%d.log", "123456789.tmp"),
		"log4j2":          packed("a-%d.log", ""),
		"log4j2 archive":  packed("old/a-%d.log", ""),
		"log4j2 by month": packed("2027-0%[1]d/a-0%[1]d-02-2027-1.log", ""),
		"lumberjack":      packed("a-2027-01-02T15-04-0%d.000.log", ""),
		"python":          plain("a.log.2027-01-02_15-0%d"),
		"nlog":            plain("archives/a.%05d.log"),
		"kubelet": func(r *rig, n int, pause func()) {
			name := fmt.Sprint("a.log.20270102-15040", n)
			r.rename("a.log", name)
			r.write(name+".tmp", gzipped(r.read(name)))
			pause()
			r.rename(name+".tmp", name+".gz")
			r.remove(name)
			r.needsGone(name)
		},
		"logrotate renamecopy": func(r *rig, n int, pause func()) {
			r.shift("a.log.%d", n)
			r.rename("a.log", "a.log.tmp")
			r.write("a.log", "")
			pause()
			r.write("a.log.1", r.read("a.log.tmp"))
			r.remove("a.log.tmp")
			r.needsGone("a.log.tmp")
		},
	} {
		t.Run(writer+"/live name", scheme{"a.log", func(r *rig, n int) { rotate(r, n, func() {}) }}.run)
		t.Run(writer+"/all match", scheme{"**", func(r *rig, n int) { rotate(r, n, func() { r.wait(time.Second) }) }}.run)
	}
}
