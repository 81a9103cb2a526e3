package javaregex

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

type op uint8

const (
	opConcat op = iota
	opAlternate
	opChar
	opRepeat
	opCapture
	opAtomic
	opAhead
	opBehind
	opAnchor
	opBackref
)

const unbounded = math.MaxInt32

// node is part of a pattern, with all flags already applied.
type node struct {
	op       op
	subs     []*node
	set      set        // opChar
	min, max int        // opRepeat
	lazy     bool       // opRepeat
	group    int        // opCapture, opBackref
	negated  bool       // opAhead, opBehind, opAnchor
	anchor   anchorKind // opAnchor
	enclosed bool       // opCapture that is all of a group without a number
	newline  bool       // the node is \R

	shortest, longest int // characters that a match can have
}

// syntax is a parsed pattern.
type syntax struct {
	root     *node
	groups   int
	names    map[string]int
	unstable map[int]bool // groups whose text may differ from Java's
}

func char(s set) *node { return &node{op: opChar, set: s, shortest: 1, longest: 1} }

func anchor(kind anchorKind) *node { return &node{op: opAnchor, anchor: kind} }

func wrap(o op, sub *node) *node {
	n := &node{op: o, subs: []*node{sub}}
	if o != opAhead && o != opBehind {
		n.shortest, n.longest = sub.shortest, sub.longest
	}
	return n
}

func repeat(sub *node, least, most int, lazy bool) *node {
	n := wrap(opRepeat, sub)
	n.min, n.max, n.lazy = least, most, lazy
	n.shortest, n.longest = bounded(int64(sub.shortest)*int64(least)), bounded(int64(sub.longest)*int64(most))
	return n
}

func concat(subs ...*node) *node {
	n := &node{op: opConcat}
	for _, sub := range subs {
		n.subs = append(n.subs, sub.sequence()...)
		n.shortest, n.longest = bounded(int64(n.shortest)+int64(sub.shortest)), bounded(int64(n.longest)+int64(sub.longest))
	}
	if len(n.subs) == 1 {
		return n.subs[0]
	}
	return n
}

func alternate(subs ...*node) *node {
	if len(subs) == 1 {
		return subs[0]
	}
	n := &node{op: opAlternate, subs: subs, shortest: unbounded}
	for _, sub := range subs {
		n.shortest, n.longest = min(n.shortest, sub.shortest), max(n.longest, sub.longest)
	}
	return n
}

func bounded(n int64) int { return int(min(n, unbounded)) }

// sequence returns the nodes that n matches one after another.
func (n *node) sequence() []*node {
	if n.op == opConcat {
		return n.subs
	}
	return []*node{n}
}

// flat is sequence with capturing groups opened up.
func (n *node) flat() []*node {
	if n.op != opConcat && n.op != opCapture {
		return []*node{n}
	}
	var nodes []*node
	for _, sub := range n.subs {
		nodes = append(nodes, sub.flat()...)
	}
	return nodes
}

// has reports whether n or a node below it passes the test.
func (n *node) has(test func(*node) bool) bool {
	return test(n) || slices.ContainsFunc(n.subs, func(sub *node) bool { return sub.has(test) })
}

func (n *node) hasOp(o op) bool { return n.has(func(n *node) bool { return n.op == o }) }

// literal returns the only character that n matches. U+FFFD is none, since it
// also stands for every invalid byte.
func (n *node) literal() (r rune, ok bool) {
	if n.op != opChar || len(n.set) != 1 {
		return 0, false
	}
	r = n.set[0].lo
	return r, r == n.set[0].hi && r != utf8.RuneError && utf8.ValidRune(r)
}

// rigid reports whether n leaves no choice of how to match. Java repeats such a
// node by other means than the rest, with other effects on its groups.
func (n *node) rigid() bool {
	switch {
	case n.op == opAhead, n.op == opBehind:
		return true
	case n.op == opAlternate, n.op == opBackref, n.op == opRepeat && n.min != n.max:
		return false
	}
	return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !sub.rigid() })
}

func (s *syntax) checkGroup(n int) error {
	if s.unstable[n] {
		return fmt.Errorf("reading group %d is not supported: inside a lookaround, an atomic group or a repeated group, "+
			"Java may fill it from an attempt that failed; capture the text outside", n)
	}
	return nil
}

// place describes what surrounds a node.
type place struct {
	sticky   bool // Java does not undo captures here when it backtracks
	skipped  bool // a match may go round this place, or back out of it
	repeated bool
}

func (s *syntax) markUnstable(n *node, at place) {
	switch n.op {
	case opCapture:
		s.unstable[n.group] = s.unstable[n.group] || at.sticky && at.skipped
	case opAlternate:
		at.skipped = true
	case opAtomic, opAhead, opBehind:
		sub := n.subs[0]
		at.sticky = true
		at.skipped = at.skipped || n.negated || n.op == opBehind && (!sub.rigid() || sub.has(repeatsCapture))
	case opRepeat:
		sub := n.subs[0]
		at.skipped = at.skipped || n.min != n.max || n.max == 0
		if sub.rigid() && (n.min != 0 || n.max != 1) {
			if sub.op == opCapture && !sub.enclosed && !at.repeated && !at.sticky {
				n = sub // the repeated group itself is kept right
			}
			at.sticky = true
		}
		at.repeated = at.repeated || n.max > 1
	default:
	}
	for _, sub := range n.subs {
		s.markUnstable(sub, at)
	}
}

func repeatsCapture(n *node) bool { return n.op == opRepeat && n.hasOp(opCapture) }

// trim removes what cannot change whether a pattern is found, such as the ends
// of .*ERROR.*, and with it the cost of running it.
func trim(s *syntax) *node {
	if s.root.hasOp(opBackref) {
		return s.root
	}
	return trimEnds(withoutGroups(s.root))
}

func withoutGroups(n *node) *node {
	if n.op == opCapture {
		return withoutGroups(n.subs[0])
	}
	bare := *n
	bare.subs = nil
	for _, sub := range n.subs {
		bare.subs = append(bare.subs, withoutGroups(sub))
	}
	if n.op == opConcat {
		return concat(bare.subs...)
	}
	return &bare
}

func trimEnds(n *node) *node {
	optional := func(n *node) bool { return n.op == opRepeat && n.min == 0 }
	nodes := n.sequence()
	for len(nodes) > 0 && optional(nodes[0]) {
		nodes = nodes[1:]
	}
	for len(nodes) > 0 && optional(nodes[len(nodes)-1]) {
		nodes = nodes[:len(nodes)-1]
	}
	if len(nodes) != 1 || nodes[0].op != opAlternate {
		return concat(nodes...)
	}
	var branches []*node
	for _, branch := range nodes[0].subs {
		branches = append(branches, trimEnds(branch))
	}
	return alternate(branches...)
}
