package testkit

import (
	"slices"
)

// Bodies returns the stored bodies in commit order.
func (c *Collector) Bodies() []string {
	events := c.Events()
	bodies := make([]string, len(events))
	for i, e := range events {
		bodies[i] = e.Body
	}
	return bodies
}

// whileArriving is Eventually for a large job on a slow machine: it goes on while events
// keep arriving, up to ten times as long.
func (c *Collector) whileArriving(ok func() bool) bool {
	for range 10 {
		before := c.Count.Load()
		if Eventually(ok) {
			return true
		}
		if c.Count.Load() == before {
			break
		}
	}
	return false
}

// AwaitCount waits until at least n events have arrived.
func (c *Collector) AwaitCount(n int) {
	c.t.Helper()
	if !c.whileArriving(func() bool { return c.Count.Load() >= int64(n) }) {
		c.t.Fatalf("only %d of %d events arrived", c.Count.Load(), n)
	}
}

// Await waits until every wanted line has arrived, as many times as it is wanted.
func (c *Collector) Await(want ...[]string) {
	c.t.Helper()
	all, seen := slices.Concat(want...), 0
	missing := tally(all)
	if !c.whileArriving(func() bool {
		for _, e := range c.Events()[seen:] {
			if missing[e.Body]--; missing[e.Body] <= 0 {
				delete(missing, e.Body)
			}
			seen++
		}
		return len(missing) == 0
	}) {
		first := all[slices.IndexFunc(all, func(line string) bool { return missing[line] > 0 })]
		c.t.Fatalf("LOST %d of %d lines, first %.80q, after %d events", len(missing), len(all), first, seen)
	}
}

// AtLeastOnce awaits the wanted lines, allows no other, and returns the number of
// repeats. It judges what has arrived by then: stop the agent first to rule out more.
func (c *Collector) AtLeastOnce(want ...[]string) (repeats int) {
	c.t.Helper()
	c.Await(want...)
	all, got := slices.Concat(want...), c.Bodies()
	wanted := tally(all)
	for _, body := range got {
		if wanted[body] == 0 {
			c.t.Fatalf("UNEXPECTED event %.80q", body)
		}
	}
	return len(got) - len(all)
}

// ExactlyOnce is AtLeastOnce without repeats.
func (c *Collector) ExactlyOnce(want ...[]string) {
	c.t.Helper()
	if n := c.AtLeastOnce(want...); n != 0 {
		c.t.Fatalf("REPEATED %d lines", n)
	}
}

// InOrder is ExactlyOnce in the given order.
func (c *Collector) InOrder(want ...[]string) {
	c.t.Helper()
	c.ExactlyOnce(want...)
	got := c.Bodies()
	for i, line := range slices.Concat(want...) {
		if got[i] != line {
			c.t.Fatalf("REORDERED: event %d is %.80q, want %.80q", i, got[i], line)
		}
	}
}

func tally(lines []string) map[string]int {
	counts := make(map[string]int, len(lines))
	for _, line := range lines {
		counts[line]++
	}
	return counts
}
