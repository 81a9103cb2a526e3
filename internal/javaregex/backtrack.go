package javaregex

import (
	"slices"
	"unicode/utf8"
)

// step reports whether the rest of a pattern matches at an offset. A step that
// can try more than one way spends budget, and fails once that is gone.
type step func(m *matcher, at int) bool

// continuation is the rest of a pattern, and the bytes that it can start with.
type continuation struct {
	run   step
	first *byteSet
	text  []byte // if not empty, it must start with this
}

type compiler struct {
	loops, runs int
	// remember lets a repeat note where it has failed, which keeps (a+)+ from taking
	// exponential time, and .*,.*,.* cubic. It is off where that also depends on earlier choices.
	remember bool
}

// dependent compiles a part whose failure depends on more than the offset.
func (c *compiler) dependent(n *node, next continuation) continuation {
	defer func(outer bool) { c.remember = outer }(c.remember)
	c.remember = false
	return c.compile(n, next)
}

// alone compiles n to match with nothing after it, and leave its end in m.end.
func (c *compiler) alone(n *node) step {
	return c.compile(n, continuation{run: func(m *matcher, at int) bool {
		m.end = at
		return true
	}}).run
}

func (c *compiler) compile(n *node, next continuation) continuation {
	switch n.op {
	case opConcat:
		return c.sequence(n.subs, next)
	case opAlternate:
		return c.alternate(n, next)
	case opChar:
		return c.greedyRun(n.set, 1, 1, next)
	case opRepeat:
		return c.repeat(n, next)
	case opCapture:
		return c.capture(n, next)
	case opAtomic:
		sub := c.alone(n.subs[0])
		return continuation{run: func(m *matcher, at int) bool { return sub(m, at) && next.run(m, m.end) }}
	case opBackref:
		return backref(n.group, next)
	case opAhead:
		return guard(c.alone(n.subs[0]), n.negated, next)
	case opBehind:
		return guard(c.behind(n.subs[0]), n.negated, next)
	default:
		return guard(func(m *matcher, at int) bool { return m.holds(n.anchor, at) }, n.negated, next)
	}
}

func guard(test step, negated bool, next continuation) continuation {
	return continuation{first: next.first, text: next.text, run: func(m *matcher, at int) bool {
		return test(m, at) != negated && next.run(m, at)
	}}
}

// sequence joins neighbouring literal characters into one step.
func (c *compiler) sequence(nodes []*node, next continuation) continuation {
	var reversed []rune
	flush := func() {
		if len(reversed) > 0 {
			slices.Reverse(reversed)
			next, reversed = literal(string(reversed), next), nil
		}
	}
	for _, n := range slices.Backward(nodes) {
		if r, ok := n.literal(); ok {
			reversed = append(reversed, r)
			continue
		}
		flush()
		next = c.compile(n, next)
	}
	flush()
	return next
}

func literal(text string, next continuation) continuation {
	var first byteSet
	first[text[0]] = true
	if b := text[0]; len(text) == 1 {
		return continuation{first: &first, text: []byte(text), run: func(m *matcher, at int) bool {
			return at < len(m.input) && m.input[at] == b && next.run(m, at+1)
		}}
	}
	return continuation{first: &first, text: []byte(text), run: func(m *matcher, at int) bool {
		end := at + len(text)
		return end <= len(m.input) && string(m.input[at:end]) == text && next.run(m, end)
	}}
}

func (c *compiler) alternate(n *node, next continuation) continuation {
	branches := make([]continuation, len(n.subs))
	for i, sub := range n.subs {
		branches[i] = c.compile(sub, next)
	}
	return either(branches...)
}

func either(branches ...continuation) continuation {
	first := new(byteSet)
	for _, branch := range branches {
		first = first.or(branch.first)
	}
	return continuation{first: first, run: func(m *matcher, at int) bool {
		if !m.spend(1) {
			return false
		}
		for _, branch := range branches {
			if branch.first.admits(m.input, at) && branch.run(m, at) {
				return true
			}
		}
		return false
	}}
}

func (c *compiler) capture(n *node, next continuation) continuation {
	group := n.group
	body := c.compile(n.subs[0], continuation{first: next.first, text: next.text, run: func(m *matcher, at int) bool {
		span := m.spans[2*group : 2*group+2]
		start, end := span[0], span[1]
		span[0], span[1] = m.starts[group], at
		if next.run(m, at) {
			return true
		}
		span[0], span[1] = start, end
		return false
	}})
	return continuation{first: body.first, text: body.text, run: func(m *matcher, at int) bool {
		earlier := m.starts[group]
		m.starts[group] = at
		matched := body.run(m, at)
		m.starts[group] = earlier
		return matched
	}}
}

func backref(group int, next continuation) continuation {
	return continuation{run: func(m *matcher, at int) bool {
		start, end := m.spans[2*group], m.spans[2*group+1]
		if start < 0 || !m.spend(end-start) {
			return false
		}
		for text := m.input[start:end]; len(text) > 0; {
			want, skip := utf8.DecodeRune(text)
			got, width := utf8.DecodeRune(m.input[at:])
			if got != want || width == 0 {
				return false
			}
			text, at = text[skip:], at+width
		}
		return next.run(m, at)
	}}
}

// behind tries each start from which n could end at the current offset.
func (c *compiler) behind(n *node) step {
	sub := c.dependent(n, continuation{run: func(m *matcher, at int) bool { return at == m.target }}).run
	return func(m *matcher, at int) bool {
		outer, matched := m.target, false
		m.target = at
		for length := 0; length <= n.longest && m.spend(1); length++ {
			if matched = length >= n.shortest && sub(m, at); matched || at == 0 {
				break
			}
			at = stepBack(m.input, at)
		}
		m.target = outer
		return matched
	}
}

func stepBack(input []byte, at int) int {
	if input[at-1] < utf8.RuneSelf {
		return at - 1
	}
	_, width := utf8.DecodeLastRune(input[:at])
	return at - width
}
