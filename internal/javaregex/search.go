package javaregex

import (
	"bytes"
	"slices"
	"sync"
	"unicode/utf8"
)

// The backtracker's budget for one input, in bytes looked at or choices made.
// Spending it takes about as long as Go's regexp would.
const (
	baseBudget    = 4096
	budgetPerByte = 64
	// Where Go's regexp cannot take over, regexp2 would do the same work more slowly.
	lastResortBudget = 1 << 22
)

// goal is what a search has to tell about a match.
type goal uint8

const (
	whether goal = iota
	where
)

// program finds the leftmost match of one pattern.
type program struct {
	run           step
	groups, loops int
	anchored      bool
	budget        int
	required      []byte // every match contains it
	opening       opening
	leadingRun    *class // the pattern starts by repeating this without limit
	fallback      fallback
}

// matcher is the state of the searches of one input.
type matcher struct {
	input   []byte
	spans   []int // start and end by group
	starts  []int // where each open group began
	loops   []round
	failed  bitSet // rounds, by offset and loop
	target  int    // where the innermost lookbehind must end
	end     int    // where the last part that was run alone ended
	budget  int
	depth   int
	slow    *slowSearch
	scratch []byte
}

var matchers = sync.Pool{New: func() any { return new(matcher) }}

func newProgram(root *node, s *syntax, want goal) *program {
	inGo := suitsGo(root, want)
	c := compiler{remember: !inGo && !root.hasOp(opBackref)}
	p := &program{
		run:      c.alone(root),
		groups:   s.groups + 1,
		required: longestLiteral(root),
		opening:  newOpening(root),
		fallback: newFallback(root, inGo),
		budget:   baseBudget,
	}
	p.loops = c.loops
	if !inGo {
		p.budget = lastResortBudget
	}
	if nodes := root.flat(); len(nodes) > 0 {
		n := nodes[0]
		p.anchored = n.op == opAnchor && n.anchor == textStart
		if n.op == opRepeat && n.max == unbounded && n.subs[0].op == opChar && !root.hasOp(opBackref) {
			p.leadingRun = newClass(n.subs[0].set)
		}
	}
	return p
}

func (p *program) matcher(input []byte) *matcher {
	m, _ := matchers.Get().(*matcher)
	m.spans, m.starts, m.loops = resize(m.spans, 2*p.groups), resize(m.starts, p.groups), resize(m.loops, p.loops)
	p.start(m, input)
	return m
}

func resize[T int | round](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (p *program) start(m *matcher, input []byte) {
	m.input, m.budget = input, p.budget+budgetPerByte*len(input)
}

func (m *matcher) release() {
	m.input, m.slow, m.failed = nil, nil, m.failed[:0]
	matchers.Put(m)
}

func (m *matcher) clearSpans() {
	for i := range m.spans {
		m.spans[i] = -1
	}
}

func (p *program) matches(input []byte) (bool, error) {
	m := p.matcher(input)
	found, err := p.search(m, 0)
	m.release()
	return found, err
}

// search finds the leftmost match at or after from, and leaves it in m.spans.
func (p *program) search(m *matcher, from int) (bool, error) {
	if len(p.required) > 0 && from == 0 && !bytes.Contains(m.input, p.required) {
		return false, nil
	}
	if found := p.backtrack(m, from); m.budget >= 0 {
		return found, nil
	}
	return p.fallback.search(m, from)
}

// backtrack's result counts only if the budget has lasted.
func (p *program) backtrack(m *matcher, at int) bool {
	m.clearSpans()
	for m.budget >= 0 {
		if !p.anchored {
			if at = p.opening.find(m.input, at); at < 0 {
				break
			}
		}
		if p.run(m, at) {
			m.spans[0], m.spans[1] = at, m.end
			return true
		}
		if p.anchored {
			break
		}
		if p.leadingRun != nil {
			at = p.leadingRun.skip(m.input, at) // a later start within the run has fewer choices
		}
		if at == len(m.input) {
			break
		}
		_, width := utf8.DecodeRune(m.input[at:])
		at += width
	}
	return false
}
