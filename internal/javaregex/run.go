package javaregex

import "bytes"

// A run repeats one class, without recursion.

// stretch is the offsets from one up to, but without, another. A run's dead stretch
// ends where its class does, and what follows the run fails throughout it.
type stretch struct{ from, to int }

// newRun returns the index of a run's dead stretch, or -1 if it keeps none.
func (c *compiler) newRun(most int) int {
	if !c.remember || most != unbounded {
		return -1
	}
	c.runs++
	return c.runs - 1
}

func runStart(s set, least int, next continuation) *byteSet {
	if least == 0 {
		return firstBytes(s).or(next.first)
	}
	return firstBytes(s)
}

func (c *compiler) greedyRun(s set, least, most int, next continuation) continuation {
	chars, rest, first := newClass(s), giveBack(s, next), runStart(s, least, next)
	if rest != nil {
		if id := c.newRun(most); id >= 0 {
			return continuation{first: first, run: rememberingRun(id, chars, least, rest)}
		}
	}
	return continuation{first: first, run: func(m *matcher, start int) bool {
		input := m.input
		floor, count := chars.take(input, start, least)
		at := floor
		switch {
		case count < least:
			m.budget -= count
			return false
		case most == unbounded:
			at = chars.skip(input, at)
		case most > least:
			at, _ = chars.take(input, at, most-least)
		}
		if !m.spend(at - start) {
			return false
		}
		if rest == nil || at == floor {
			return next.run(m, at)
		}
		return rest(m, floor, at)
	}}
}

// rememberingRun is a greedy run without limit that never goes into its dead stretch.
func rememberingRun(id int, chars *class, least int, rest func(m *matcher, floor, at int) bool) step {
	return func(m *matcher, start int) bool {
		floor, count := chars.take(m.input, start, least)
		reach, dead := m.input, m.dead[id]
		ahead := floor < dead.to
		if !m.spend(count+1) || count < least || ahead && floor >= dead.from {
			return false
		}
		if ahead {
			reach = reach[:dead.from]
		}
		at := chars.skip(reach, floor)
		if !ahead || at < dead.from {
			dead.to = at + 1
		}
		if m.spend(at-floor) && rest(m, floor, at) {
			return true
		}
		m.dead[id] = stretch{floor, dead.to}
		return false
	}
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
				for at > floor+1 && !first[input[at-1]] {
					at--
				}
			} else if matched := next.run(m, at); matched || !m.spend(0) {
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
		for at := start; m.spend(0); at += chars.width(m.input, at) {
			if at = opening.find(reach, at); at < 0 || at >= end {
				break
			}
			if stops(m, at) {
				end = at
				break
			}
		}
		if !m.spend(0) {
			return false
		}
		if rest == nil {
			return next.run(m, end)
		}
		return rest(m, start, end)
	}}
}

func (c *compiler) lazyRun(s set, least, most int, next continuation) continuation {
	chars, id := newClass(s), c.newRun(most)
	return continuation{first: runStart(s, least, next), run: func(m *matcher, start int) bool {
		input := m.input
		floor, count := chars.take(input, start, least)
		if m.budget -= count; count < least {
			return false
		}
		var dead stretch
		if id >= 0 {
			dead = m.dead[id]
		}
		at := floor
		for ; at < dead.from || at >= dead.to; count++ {
			if next.first.admits(input, at) && next.run(m, at) {
				return true
			}
			width := 1
			if at == len(input) || !chars.ascii[input[at]] {
				width = chars.width(input, at)
			}
			if !m.spend(1) || count == most || width == 0 {
				dead = stretch{floor, at + 1}
				break
			}
			at += width
		}
		if id >= 0 {
			m.dead[id] = stretch{min(floor, dead.from), dead.to}
		}
		return false
	}}
}
