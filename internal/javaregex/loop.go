package javaregex

// maxDepth bounds the stack. Further rounds of a loop are kept on the heap.
var maxDepth = 1000

// round is the progress of a loop.
type round struct {
	count, start int
	// stops is set if the round is run alone, and is to match in its stops-th way.
	stops int
}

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
		return c.lazyRun(sub.set, n.min, n.max, next)
	case sub.op == opChar:
		return c.greedyRun(sub.set, n.min, n.max, next)
	case isRunUntil(n):
		return c.runUntil(sub.subs[0].subs[0], sub.subs[1].set, next)
	case n.min == 0 && n.max == 1 && n.lazy:
		return either(next, c.compile(sub, next))
	case n.min == 0 && n.max == 1:
		return either(c.compile(sub, next), next)
	}
	if plain := unrolled(n); plain != nil {
		return c.compile(plain, next)
	}
	return c.loop(n, next)
}

// unrolled turns (?:[^"\\]|\\.)* into [^"\\]*(?:\\.[^"\\]*)*, which tries the same
// places in the same order with far fewer rounds. For other loops it returns nil.
func unrolled(n *node) *node {
	if n.lazy || n.min > 0 || n.max != unbounded || n.subs[0].op != opAlternate {
		return nil
	}
	var chars set
	var others []*node
	for _, branch := range n.subs[0].subs {
		if branch.op == opChar {
			chars = union(chars, branch.set)
		} else {
			others = append(others, branch)
		}
	}
	run := repeat(char(chars), 0, unbounded, false)
	if len(others) == 0 {
		return run
	}
	rest := alternate(others...)
	if opening := newOpening(rest); len(chars) == 0 || opening.admitsAny(firstBytes(chars)) {
		return nil
	}
	return concat(run, repeat(concat(rest, run), 0, unbounded, false))
}

// loop repeats a group.
type loop struct {
	*node
	id         int
	remember   bool
	captures   bool
	body, next step
}

func (c *compiler) loop(n *node, next continuation) continuation {
	l := &loop{node: n, id: c.loops, remember: c.remember && n.max == unbounded, captures: n.hasOp(opCapture), next: next.run}
	c.loops++
	body := c.dependent(n.subs[0], continuation{run: l.endRound})
	l.body = body.run
	return continuation{first: body.first.or(next.first), run: func(m *matcher, at int) bool { return l.choose(m, at, 0) }}
}

// choose goes on after count rounds.
func (l *loop) choose(m *matcher, at, count int) bool {
	switch {
	case m.depth >= maxDepth:
		return l.iterate(m, at, count)
	case count < l.min:
		return l.again(m, at, count)
	case l.lazy:
		return l.next(m, at) || l.again(m, at, count)
	}
	return l.again(m, at, count) || m.spend(0) && l.next(m, at)
}

func (l *loop) again(m *matcher, at, count int) bool {
	if !l.mayRepeat(m, at, count) {
		return false
	}
	matched := l.runRound(m, round{count: count + 1, start: at})
	if !matched {
		l.noteFailure(m, at, count)
	}
	return matched
}

func (l *loop) runRound(m *matcher, r round) bool {
	earlier := m.loops[l.id]
	m.loops[l.id] = r
	m.depth++
	matched := l.body(m, r.start)
	m.depth--
	m.loops[l.id] = earlier
	return matched
}

func (l *loop) endRound(m *matcher, at int) bool {
	switch r := &m.loops[l.id]; {
	case r.stops > 0:
		if r.stops == 1 {
			m.end = at
			return true
		}
		r.stops--
		return false
	case at > r.start:
		return l.choose(m, at, r.count)
	}
	return l.next(m, at) // a round that matched no text is the last
}

func (l *loop) remembers(m *matcher, count int) bool {
	return m.stage == persisting && l.remember && count >= l.min
}

func (l *loop) mayRepeat(m *matcher, at, count int) bool {
	return m.spend(1) && count < l.max && (!l.remembers(m, count) || !m.failed.has(at*len(m.loops)+l.id))
}

func (l *loop) noteFailure(m *matcher, at, count int) {
	if l.remembers(m, count) {
		m.failed.add(at*len(m.loops) + l.id)
	}
}

// iterate is choose without recursion. It goes back into a round by running it
// again, to its next way of matching.
func (l *loop) iterate(m *matcher, start, before int) bool {
	type place struct{ at, tried int32 }
	path := []place{{at: int32(start)}}
	var spans []int // at each place, if the rounds change them
	if l.captures {
		spans = append(spans, m.spans...)
	}
	width := len(spans)
	for len(path) > 0 && m.spend(1) {
		last := len(path) - 1
		path[last].tried++
		at, way, count := int(path[last].at), int(path[last].tried), before+last
		copy(m.spans, spans[last*width:])
		if l.lazy && way == 1 && count >= l.min && l.next(m, at) {
			return true
		}
		switch {
		case !l.mayRepeat(m, at, count) || !l.runRound(m, round{start: at, stops: way}):
			l.noteFailure(m, at, count)
			if !l.lazy && count >= l.min && l.next(m, at) {
				return true
			}
			path, spans = path[:last], spans[:last*width]
		case m.end > at:
			path, spans = append(path, place{at: int32(m.end)}), append(spans, m.spans[:width]...)
		case l.next(m, at):
			return true
		}
	}
	return false
}
