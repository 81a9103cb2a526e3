//go:build soak && linux

package soak

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

// A fault recurs at random, and may last a while. Faults of different kinds overlap.
type fault struct {
	name         string
	every, lasts time.Duration // on average
	begin        func() (end func())

	due   time.Time
	end   func()
	count int
}

func (s *soak) faults() []*fault {
	instant := func(act func()) func() func() { return func() func() { act(); return nil } }
	faults := []*fault{
		{name: "agent kills", every: 6 * time.Second, lasts: time.Second, begin: s.killAgent},
		{name: "collector kills", every: 50 * time.Second, lasts: 4 * time.Second, begin: s.killCollector},
		{name: "stalls", every: 30 * time.Second, lasts: 4 * time.Second, begin: s.stall},
		{name: "cuts", every: 20 * time.Second, begin: instant(s.cut)},
		{name: "reloads", every: 10 * time.Second, begin: instant(s.reload)},
		{name: "rotations", every: 4 * time.Second, begin: instant(func() { s.writers[s.random.IntN(len(s.writers))].rotate() })},
		{name: "samples", every: time.Second, begin: instant(func() { s.collect(); s.sampleUsage() })},
	}
	if s.volume.mounted {
		faults = append(faults, &fault{name: "full volumes", every: 35 * time.Second, lasts: 6 * time.Second, begin: s.fillVolume})
	}
	return faults
}

func (s *soak) inflictFaults(length time.Duration) {
	around := func(d time.Duration) time.Time { return time.Now().Add(d/2 + time.Duration(s.random.Int64N(int64(d)))) }
	faults, start := s.faults(), time.Now()
	for _, f := range faults {
		f.due = around(f.every)
	}
	report := func() {
		text := time.Since(start).Round(time.Second).String()
		for _, f := range faults {
			text += fmt.Sprintf(", %d %s", f.count, f.name)
		}
		s.t.Log(text)
	}
	for reported := start; time.Since(start) < length; {
		f := slices.MinFunc(faults, func(a, b *fault) int { return a.due.Compare(b.due) })
		time.Sleep(time.Until(f.due))
		if f.end != nil {
			f.end()
			f.end = nil
		} else {
			f.end = f.begin()
			f.count++
		}
		if f.due = around(f.every); f.end != nil {
			f.due = around(f.lasts)
		}
		if time.Since(reported) > time.Minute {
			reported = time.Now()
			report()
		}
	}
	for _, f := range faults {
		if f.end != nil {
			f.end()
		}
	}
	report()
	if kills, want := faults[0].count, int(length.Minutes()*200/30); kills < want {
		s.t.Errorf("only %d agent kills, want %d", kills, want)
	}
}

func (s *soak) killAgent() (end func()) {
	a := s.victim
	if !a.Running() {
		s.t.Fatalf("the agent exited by itself with %d", a.Exit())
	}
	unsaved := time.Now().Add(-time.Second)
	if v := s.volume; v.full || v.freed.After(unsaved.Add(-*slack)) {
		unsaved = v.filled.Add(-time.Second)
	}
	a.Kill()
	a.ledger.excuse(unsaved)
	return func() {
		if s.random.IntN(5) == 0 { // once more, in the middle of starting
			a.Start()
			time.Sleep(time.Duration(s.random.IntN(60)) * time.Millisecond)
			now := time.Now()
			a.Kill()
			a.ledger.excuse(now)
		}
		a.up()
	}
}

// lostReplies excuses both agents' repeats of what was in flight from then until now.
func (s *soak) lostReplies(since time.Time) {
	for _, a := range s.agents() {
		a.ledger.excuse(since)
	}
}

func (s *soak) killCollector() (end func()) {
	tier, now := s.tiers[s.random.IntN(len(s.tiers))], time.Now()
	if !tier.Running() {
		s.t.Fatal("a collector exited by itself")
	}
	tier.Kill()
	s.lostReplies(now)
	return func() { tier.Start() }
}

func (s *soak) stall() (end func()) {
	l, now := s.links[s.random.IntN(len(s.links))], time.Now()
	l.flow.Lock()
	return func() {
		l.flow.Unlock()
		s.lostReplies(now)
	}
}

func (s *soak) cut() {
	now := time.Now()
	s.links[s.random.IntN(len(s.links))].cut()
	s.lostReplies(now)
}

// reload changes a sink and the source, and excuses nothing.
func (s *soak) reload() {
	for _, a := range s.agents() {
		a.reloads++
		a.Configure(append(slices.Clone(a.conf),
			fmt.Sprint("a1.sinks.k1.batch-size = ", 100+a.reloads%2*100), fmt.Sprint("a1.sources.r1.headers.f1.reloads = ", a.reloads))...)
		if a.Running() {
			a.Signal(syscall.SIGHUP)
		}
	}
}

// volume holds the agents' state. Where mounting is permitted, it is small and can be filled.
type volume struct {
	dir           string
	mounted, full bool
	filled, freed time.Time
}

const volumeSize = 4 << 20

func newVolume(t *testing.T) *volume {
	v := &volume{dir: t.TempDir()}
	if err := syscall.Mount("tmpfs", v.dir, "tmpfs", 0, fmt.Sprint("size=", volumeSize)); err != nil {
		t.Logf("NOT TESTED: a full state volume, since a tmpfs cannot be mounted: %v", err)
		return v
	}
	v.mounted = true
	t.Cleanup(func() { Must(t, syscall.Unmount(v.dir, syscall.MNT_DETACH)) })
	return v
}

func (s *soak) fillVolume() (end func()) {
	v, ballast := s.volume, filepath.Join(s.volume.dir, "ballast")
	v.full, v.filled = true, time.Now()
	if err := os.WriteFile(ballast, make([]byte, volumeSize), 0o644); !errors.Is(err, syscall.ENOSPC) {
		s.t.Fatalf("filling the volume gave %v", err)
	}
	return func() {
		Must(s.t, os.Remove(ballast))
		v.full, v.freed = false, time.Now()
	}
}
