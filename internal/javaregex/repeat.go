package javaregex

import (
	"bytes"
	"unicode/utf8"
)

// maxDepth bounds the stack. A loop of more rounds is left to the fallback.
const maxDepth = 1000

// round is the progress of a loop.
type round struct{ count, start int }

type bitSet []byte

func (s *bitSet) has(n int) bool { return n/8 < len(*s) && (*s)[n/8]&(1<<(n%8)) != 0 }

func (s *bitSet) add(n int) {
	for len(*s) <= n/8 {
		*s = append(*s, 0)
	}
	(*s)[n/8] |= 1 << (n % 8)
}

func (c *compiler) repeat(n *node, next continuation) continuation {
	sub := n.subs[0]
	switch {
	case sub.op == opChar && n.lazy:
		return lazyRun(sub.set, n.min, n.max, next)
	case sub.op == opChar:
		return greedyRun(sub.set, n.min, n.max, next)
	case isRunUntil(n):
		return c.runUntil(sub.subs[0].subs[0], sub.subs[1].set, next)
	case n.min == 0 && n.max == 1 && n.lazy:
		return either(next, c.compile(sub, next))
	case n.min == 0 && n.max == 1:
		return either(c.compile(sub, next), next)
	}
	return c.loop(n, next)
}

func (c *compiler) loop(n *node, next continuation) continuation {
	id, remember := c.loops, c.remember && n.max == unbounded
	c.loops++
	var body continuation
	again := func(m *matcher, at, count int) bool {
		if m.budget--; m.depth >= maxDepth {
			m.budget = -1
		}
		if count >= n.max || m.budget < 0 {
			return false
		}
		costly := remember && count >= n.min && m.budget < lastResortBudget
		if costly && m.failed.has(at*len(m.loops)+id) {
			return false
		}
		earlier := m.loops[id]
		m.loops[id] = round{count + 1, at}
		m.depth++
		matched := body.run(m, at)
		m.depth--
		m.loops[id] = earlier
		if costly && !matched {
			m.failed.add(at*len(m.loops) + id)
		}
		return matched
	}
	choose := func(m *matcher, at, count int) bool {
		switch {
		case count < n.min:
			return again(m, at, count)
		case n.lazy:
			return next.run(m, at) || again(m, at, count)
		}
		return again(m, at, count) || m.budget >= 0 && next.run(m, at)
	}
	body = c.dependent(n.subs[0], continuation{run: func(m *matcher, at int) bool {
		if r := m.loops[id]; at > r.start {
			return choose(m, at, r.count)
		}
		return next.run(m, at) // a round that matched no text is the last
	}})
	return continuation{first: body.first.or(next.first), run: func(m *matcher, at int) bool { return choose(m, at, 0) }}
}

func runStart(s set, least int, next continuation) *byteSet {
	if least == 0 {
		return firstBytes(s).or(next.first)
	}
	return firstBytes(s)
}

// greedyRun repeats one class without recursion.
func greedyRun(s set, least, most int, next continuation) continuation {
	c, rest := newClass(s), giveBack(s, next)
	return continuation{first: runStart(s, least, next), run: func(m *matcher, start int) bool {
		input := m.input
		floor, count := c.take(input, start, least)
		at := floor
		switch {
		case count < least:
			m.budget -= count
			return false
		case most == unbounded:
			at = c.skip(input, at)
		case most > least:
			at, _ = c.take(input, at, most-least)
		}
		if m.budget -= at - start; m.budget < 0 {
			return false
		}
		if rest == nil || at == floor {
			return next.run(m, at)
		}
		return rest(m, floor, at)
	}}
}

// giveBack returns a function that tries next at each character from at down to
// floor, or nil if next cannot start within a run of s.
func giveBack(s set, next continuation) func(m *matcher, floor, at int) bool {
	const longRun = 16
	if !firstBytes(s).overlaps(next.first) {
		return nil
	}
	return func(m *matcher, floor, at int) bool {
		input := m.input
		if len(next.text) > 0 && at-floor > longRun { // a forward search is many times faster
			skip := bytes.Index(input[floor:min(at+len(next.text), len(input))], next.text)
			if skip < 0 {
				return false
			}
			floor += skip
		}
		for first := next.first; at > floor; at = stepBack(input, at) {
			if !first.admits(input, at) {
				for at > floor+1 && input[at-1] < utf8.RuneSelf && !first[input[at-1]] {
					at--
				}
			} else if matched := next.run(m, at); matched || m.budget < 0 {
				return matched
			}
		}
		return next.run(m, at)
	}
}

// isRunUntil recognises (?:(?!text).)*, the usual way to say "does not contain".
func isRunUntil(n *node) bool {
	parts := n.subs[0].sequence()
	return !n.lazy && n.min == 0 && n.max == unbounded && len(parts) == 2 &&
		parts[0].op == opAhead && parts[0].negated && parts[1].op == opChar
}

func (c *compiler) runUntil(stop *node, s set, next continuation) continuation {
	chars, rest := newClass(s), giveBack(s, next)
	stops, opening := c.alone(stop), newOpening(stop)
	return continuation{first: runStart(s, 0, next), run: func(m *matcher, start int) bool {
		end := chars.skip(m.input, start)
		m.budget -= end - start
		reach := m.input[:min(end+maxOpening+len(opening.literal), len(m.input))]
		for at := start; m.budget >= 0; at += chars.width(m.input, at) {
			if at = opening.find(reach, at); at < 0 || at >= end {
				break
			}
			if stops(m, at) {
				end = at
				break
			}
		}
		if m.budget < 0 {
			return false
		}
		if rest == nil {
			return next.run(m, end)
		}
		return rest(m, start, end)
	}}
}

func lazyRun(s set, least, most int, next continuation) continuation {
	c := newClass(s)
	return continuation{first: runStart(s, least, next), run: func(m *matcher, at int) bool {
		input := m.input
		at, count := c.take(input, at, least)
		if m.budget -= count; count < least {
			return false
		}
		for ; m.budget >= 0; count++ {
			if next.first.admits(input, at) && next.run(m, at) {
				return true
			}
			m.budget--
			if count == most || at == len(input) {
				break
			}
			if c.ascii[input[at]] {
				at++
			} else if width := c.width(input, at); width > 0 {
				at += width
			} else {
				break
			}
		}
		return false
	}}
}
