package javaregex

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"unicode/utf8"
)

// The backtracker's budget for one input, in bytes looked at or choices made.
// Spending it takes about as long as Go's regexp would.
const (
	baseBudget    = 4096
	budgetPerByte = 64
	// renewedBudget is the work between two looks at the context: about a millisecond.
	renewedBudget = 1 << 18
)

// goal is what a search has to tell about a match.
type goal uint8

const (
	whether goal = iota
	where
)

// program finds the leftmost match of one pattern.
type program struct {
	run                 step
	groups, loops, runs int
	anchored            bool
	required            []byte // every match contains it
	opening             opening
	prelude             *prelude // set if the pattern starts with a lookbehind
	leadingRun          *class   // the pattern starts by repeating this without limit
	fallback            fallback
}

// matcher is the state of the searches of one input.
type matcher struct {
	program *program
	ctx     context.Context
	input   []byte
	spans   []int // start and end by group
	starts  []int // where each open group began
	loops   []round
	dead    []stretch // by run
	failed  bitSet    // rounds, by offset and loop
	target  int       // where the innermost lookbehind must end
	end     int       // where the last part that was run alone ended
	depth   int
	budget  int
	stage   stage
	scratch []byte
}

// stage says what has followed from spending the budget.
type stage uint8

const (
	withinBudget stage = iota
	handedOver         // to Go's regexp
	persisting         // the budget is renewed until ctx ends
	givenUp
)

var matchers = sync.Pool{New: func() any { return new(matcher) }}

func newProgram(root *node, s *syntax, want goal) *program {
	c := compiler{remember: !root.hasOp(opBackref)}
	p := &program{
		run:      c.alone(root),
		groups:   s.groups + 1,
		required: longestLiteral(root),
		opening:  newOpening(root),
		fallback: newFallback(root, want),
	}
	p.loops, p.runs = c.loops, c.runs
	if nodes := root.flat(); len(nodes) > 0 {
		switch n := nodes[0]; {
		case n.op == opAnchor:
			p.anchored = n.anchor == textStart
		case n.op == opBehind && !n.negated:
			p.prelude = newPrelude(n.subs[0])
		case n.op == opRepeat && n.max == unbounded && n.subs[0].op == opChar && c.remember:
			p.leadingRun = newClass(n.subs[0].set)
		}
	}
	return p
}

func (p *program) matcher(ctx context.Context, input []byte) *matcher {
	m, _ := matchers.Get().(*matcher)
	m.program, m.ctx = p, ctx
	m.spans, m.starts = resize(m.spans, 2*p.groups), resize(m.starts, p.groups)
	m.loops, m.dead = resize(m.loops, p.loops), resize(m.dead, p.runs)
	clear(m.dead)
	m.start(input)
	return m
}

func resize[T int | round | stretch](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (m *matcher) start(input []byte) {
	m.input, m.budget, m.stage = input, baseBudget+budgetPerByte*len(input), withinBudget
}

func (m *matcher) release() {
	m.input, m.failed = nil, m.failed[:0]
	matchers.Put(m)
}

// spend takes work from the budget, and reports whether the backtracker may go on.
func (m *matcher) spend(work int) bool {
	m.budget -= work
	return m.budget >= 0 || m.renew()
}

func (m *matcher) renew() bool {
	switch {
	case m.stage == handedOver, m.stage == withinBudget && m.program.fallback.suits(m.input):
		m.stage = handedOver
	case m.ctx.Err() != nil && m.stage != withinBudget:
		m.stage = givenUp
	default:
		m.stage, m.budget = persisting, renewedBudget
	}
	return m.stage == persisting
}

func (m *matcher) clearSpans() {
	for i := range m.spans {
		m.spans[i] = -1
	}
}

func (p *program) matches(ctx context.Context, input []byte) (bool, error) {
	m := p.matcher(ctx, input)
	found, err := m.search(0)
	m.release()
	return found, err
}

// search finds the leftmost match at or after from, and leaves it in m.spans.
func (m *matcher) search(from int) (bool, error) {
	p := m.program
	if len(p.required) > 0 && from == 0 && !bytes.Contains(m.input, p.required) {
		return false, nil
	}
	found := p.backtrack(m, from)
	switch m.stage {
	case handedOver:
		if err := m.ctx.Err(); err != nil && from > 0 && len(m.input) > baseBudget {
			return false, err // each search is linear, but a long input has many
		}
		return p.fallback.search(m, from), nil
	case givenUp:
		return false, m.ctx.Err()
	default:
		return found, nil
	}
}

// backtrack's result counts only if the budget has lasted.
func (p *program) backtrack(m *matcher, at int) bool {
	m.clearSpans()
	for m.spend(0) {
		if p.prelude != nil {
			if at = p.prelude.find(m.input, at); at < 0 {
				break
			}
		}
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
