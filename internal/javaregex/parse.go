package javaregex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

type flags uint8

const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses

	flagLetters = "idmsuxU" // in the order above
)

const (
	maxPatternBytes = 64 << 10
	maxNesting      = 100
	end             = rune(-1)
)

// parser reads a pattern. After the first error it sees only the pattern's end,
// so that every loop stops without checking.
type parser struct {
	syntax
	rest       []rune
	flags      flags
	depth      int
	open       []int // groups not yet closed
	referenced []int
	err        error
}

func parse(pattern string) (*syntax, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternBytes)
	}
	if !utf8.ValidString(pattern) {
		return nil, errors.New("it is not valid UTF-8")
	}
	p := &parser{names: map[string]int{}, unstable: map[int]bool{}, rest: unquote([]rune(pattern))}
	p.root = p.alternatives()
	if p.peek() != end {
		p.fail("a ) has no (")
	}
	if p.err == nil && p.root.has(boundsOtherScript) {
		p.fail(`Java versions disagree on \b beside a letter that is not ASCII; write (?U:\b) for the edge of a word in any script`)
	}
	p.markUnstable(p.root, place{})
	for _, group := range p.referenced {
		if p.err == nil {
			p.err = p.checkGroup(group)
		}
	}
	return &p.syntax, p.err
}

// unquote turns the text between \Q and \E into escapes.
func unquote(pattern []rune) []rune {
	var out []rune
	quoting := false
	for i := 0; i < len(pattern); i++ {
		pair := string(pattern[i:min(i+2, len(pattern))])
		switch {
		case quoting && pair == `\E`, !quoting && pair == `\Q`:
			quoting = !quoting
			i++
		case quoting && (isLetter(pattern[i]) || isDigit(pattern[i])):
			out = append(out, []rune(fmt.Sprintf(`\x%x`, pattern[i]))...)
		case quoting:
			out = append(out, '\\', pattern[i])
		case pattern[i] == '\\':
			out = append(out, []rune(pair)...)
			i++
		default:
			out = append(out, pattern[i])
		}
	}
	return out
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = nil
}

// raw takes the next character, even a space under (?x).
func (p *parser) raw() rune {
	if len(p.rest) == 0 {
		return end
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

// lookingAt reports whether text comes next, with nothing between its characters.
func (p *parser) lookingAt(text string) bool {
	return len(p.rest) >= len(text) && string(p.rest[:len(text)]) == text
}

func (p *parser) peek() rune {
	for inComment := false; len(p.rest) > 0; p.raw() {
		c := p.rest[0]
		if p.flags&comments == 0 {
			return c
		}
		inComment = c == '#' || inComment && !isTerminator(c, p.flags&unixLines != 0)
		if !inComment && !strings.ContainsRune(" \t\n\v\f\r", c) {
			return c
		}
	}
	return end
}

func (p *parser) next() rune {
	p.peek()
	return p.raw()
}

func (p *parser) accept(c rune) bool {
	return p.peek() == c && p.raw() == c
}

func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > maxNesting {
		p.fail("it is nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

func (p *parser) alternatives() *node {
	var branches []*node
	for more := true; more; more = p.accept('|') {
		var items []*node
		for c := p.peek(); c != end && c != '|' && c != ')'; c = p.peek() {
			if item := p.atom(); item != nil {
				items = append(items, p.quantified(item, c == '('))
			}
		}
		branches = append(branches, concat(items...))
	}
	return alternate(branches...)
}

// atom returns nil for a group that only sets flags.
func (p *parser) atom() *node {
	switch c := p.next(); c {
	case '(':
		return p.group()
	case '[':
		return char(p.class())
	case '\\':
		return p.escape()
	case '.':
		return char(p.notInDot().not())
	case '^':
		if p.flags&multiline == 0 {
			return anchor(textStart)
		}
		return p.lineAnchor(lineStart, unixLineStart)
	case '$':
		if p.flags&multiline == 0 {
			return p.lineAnchor(lastLineEnd, unixLastLineEnd)
		}
		return p.lineAnchor(lineEnd, unixLineEnd)
	case '*', '+', '?', '{':
		p.fail(`%c has nothing to repeat; write \%[1]c for the character, or .* for any text`, c)
		return nil
	default:
		return char(folded(c, c, p.flags))
	}
}

func (p *parser) notInDot() set {
	switch {
	case p.flags&dotAll != 0:
		return nil
	case p.flags&unixLines != 0:
		return ranges("\n\n")
	}
	return ranges(terminators)
}

func (p *parser) lineAnchor(usual, unix anchorKind) *node {
	if p.flags&unixLines != 0 {
		return anchor(unix)
	}
	return anchor(usual)
}

func (p *parser) quantified(n *node, grouped bool) *node {
	least, most := 0, unbounded
	switch {
	case p.accept('*'):
	case p.accept('+'):
		least = 1
	case p.accept('?'):
		most = 1
	case p.accept('{'):
		least, most = p.counts()
	default:
		return n
	}
	switch {
	case n.longest == 0 && (most != 1 || !grouped):
		p.fail("repeating what matches no text, such as an anchor, is not supported")
	case n.shortest == 0 && least > 1:
		p.fail("{%d} on what may match no text is not supported", least)
	case n.newline && !grouped:
		n = wrap(opAtomic, n) // Java does not split a repeated CRLF
	case (least != 0 || most != 1) && n.has(func(n *node) bool { return n.newline }):
		p.fail(`\R in a repeated group is not supported; write \r?\n`)
	}
	if !p.accept('+') {
		return repeat(n, least, most, p.accept('?'))
	}
	if n.op != opChar {
		n = wrap(opAtomic, n) // nor does Java go back into an earlier round
	}
	return wrap(opAtomic, repeat(n, least, most, false))
}

func (p *parser) counts() (least, most int) {
	valid := len(p.rest) > 0 && isDigit(p.rest[0])
	least, _ = p.number(10, unbounded)
	most = least
	if p.accept(',') {
		most = unbounded
		if isDigit(p.peek()) {
			most, _ = p.number(10, unbounded)
		}
	}
	if !valid || !p.accept('}') || most < least {
		p.fail(`{ must start a count such as {2} or {2,5}; write \{ for the character`)
	}
	return least, most
}

// number reads at most limit digits.
func (p *parser) number(base, limit int) (value, digits int) {
	for ; digits < limit; digits++ {
		digit := strings.IndexRune("0123456789abcdefABCDEF", p.peek())
		if digit >= 16 {
			digit -= 6
		}
		if digit < 0 || digit >= base {
			break
		}
		p.raw()
		if value > (unbounded-digit)/base {
			p.fail("a number is too large")
			return 0, digits
		}
		value = value*base + digit
	}
	return value, digits
}

func (p *parser) group() *node {
	defer p.descend()()
	outer := p.flags
	var n *node
	switch {
	case !p.accept('?'):
		n = p.capture()
	case p.lookingAt("="), p.lookingAt("!"):
		n = p.look(opAhead)
	case p.lookingAt("<="), p.lookingAt("<!"):
		p.raw()
		n = p.look(opBehind)
	case p.lookingAt("<"):
		name := p.groupName()
		if p.names[name] != 0 {
			p.fail("two groups are named %q", name)
		}
		p.names[name] = p.groups + 1
		n = p.capture()
	case p.lookingAt(">"):
		p.raw()
		n = wrap(opAtomic, p.alternatives())
	default:
		if p.setFlags(); p.accept(')') {
			return nil // the flags hold to the end of the enclosing group
		}
		if !p.accept(':') {
			p.fail("(? must be followed by :, =, !, >, <=, <!, <name> or flags among %s", flagLetters)
		}
		n = p.alternatives()
		n.enclosed = true
	}
	if !p.accept(')') {
		p.fail("a ( is not closed")
	}
	p.flags = outer
	return n
}

func (p *parser) capture() *node {
	p.groups++
	number := p.groups
	p.open = append(p.open, number)
	n := wrap(opCapture, p.alternatives())
	n.group, p.open = number, p.open[:len(p.open)-1]
	return n
}

func (p *parser) look(o op) *node {
	negated := p.raw() == '!'
	sub := p.alternatives()
	loose := func(n *node) bool {
		return n.op == opAtomic || n.op == opRepeat && (n.min != 0 || n.max != 1) && !n.subs[0].rigid()
	}
	switch {
	case o == opAhead:
	case sub.longest == unbounded:
		p.fail("a lookbehind needs a longest length; write {0,100} for *")
	case sub.has(loose):
		p.fail("a lookbehind with an atomic group, a possessive count or a repeated group of varying length is not supported")
	}
	n := wrap(o, sub)
	n.negated = negated
	return n
}

func (p *parser) groupName() string {
	var name []rune
	opened := p.accept('<')
	for isLetter(p.peek()) || len(name) > 0 && isDigit(p.peek()) {
		name = append(name, p.raw())
	}
	if !opened || len(name) == 0 || !p.accept('>') {
		p.fail("a group's name goes between < and >, starts with a letter, and has only letters and digits")
	}
	return string(name)
}

func (p *parser) setFlags() {
	for on := true; ; p.raw() {
		if on && p.peek() == '-' {
			on = false
			continue
		}
		at := strings.IndexRune(flagLetters, p.peek())
		if at < 0 {
			return
		}
		f := flags(1) << at
		if f == unicodeClasses {
			f |= unicodeCase
		}
		if p.flags &^= f; on {
			p.flags |= f
		}
	}
}

func (p *parser) backref(group int) *node {
	switch {
	case group == 0 || group > p.groups || slices.Contains(p.open, group):
		p.fail("a backreference must come after the group that it names")
	case p.flags&ignoreCase != 0:
		p.fail(`a backreference under (?i) is not supported; write (?-i:\%d)`, group)
	}
	p.referenced = append(p.referenced, group)
	return &node{op: opBackref, group: group, longest: unbounded}
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
