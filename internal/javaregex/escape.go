package javaregex

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	c := p.raw()
	switch c {
	case 'A':
		return anchor(textStart)
	case 'z':
		return anchor(textEnd)
	case 'Z':
		return p.lineAnchor(lastLineEnd, unixLastLineEnd)
	case 'b', 'B':
		if p.flags&unicodeClasses != 0 {
			word := char(shorthand('w', p.flags))
			return boundaryOf(word, c == 'B')
		}
		return &node{op: opAnchor, anchor: wordBoundary, negated: c == 'B'}
	case 'R':
		n := alternate(concat(char(ranges("\r\r")), char(ranges("\n\n"))), char(ranges(verticalSpace)))
		n.newline = true
		return n
	case 'k':
		return p.backref(p.names[p.groupName()])
	case '1', '2', '3', '4', '5', '6', '7', '8', '9':
		group := int(c - '0')
		for isDigit(p.peek()) && group*10+int(p.peek()-'0') <= p.groups {
			group = group*10 + int(p.raw()-'0')
		}
		return p.backref(group)
	}
	if s, ok := p.escapedSet(c); ok {
		return char(s)
	}
	c = p.escapedChar(c)
	return char(folded(c, c, p.flags))
}

func (p *parser) escapedSet(c rune) (s set, ok bool) {
	switch {
	case strings.ContainsRune("dhsvwDHSVW", c):
		s = shorthand(unicode.ToLower(c), p.flags)
	case c == 'p' || c == 'P':
		name := p.propertyName()
		if s = property(name, p.flags); len(s) == 0 {
			p.fail(`\p{%s} is unknown or not supported; list the characters in [ ]`, name)
		}
	default:
		return nil, false
	}
	if unicode.IsUpper(c) {
		s = s.not()
	}
	return s, true
}

func (p *parser) propertyName() string {
	if !p.accept('{') {
		return string(p.raw())
	}
	var name []rune
	for c := p.raw(); c != '}'; c = p.raw() {
		if c == end {
			p.fail(`\p{ is not closed`)
			break
		}
		name = append(name, c)
	}
	return string(name)
}

func (p *parser) escapedChar(c rune) rune {
	if at := strings.IndexRune("aefnrt", c); at >= 0 {
		return rune("\a\x1b\f\n\r\t"[at])
	}
	switch {
	case c == '0':
		limit := 2
		if p.peek() <= '3' {
			limit = 3
		}
		return p.code(8, 1, limit)
	case c == 'x' && p.accept('{'):
		if c = p.code(16, 1, unbounded); !p.accept('}') {
			p.fail(`\x{ is not closed`)
		}
	case c == 'x':
		c = p.code(16, 2, 2)
	case c == 'u':
		if c = p.code(16, 4, 4); utf16.IsSurrogate(c) && p.lookingAt(`\u`) {
			p.rest = p.rest[2:]
			if pair := utf16.DecodeRune(c, p.code(16, 4, 4)); pair != unicode.ReplacementChar {
				c = pair
			}
		}
	case c == 'c' && p.peek() != end && p.peek() != '\\':
		c = p.raw() ^ 64
	case c == end:
		p.fail("it ends in a lone backslash")
	case c == 'G' || c == 'X' || c == 'N':
		p.fail(`\%c is not supported`, c)
	case isLetter(c) || isDigit(c):
		p.fail(`\%c has no meaning here; write \\ for a backslash`, c)
	}
	if utf16.IsSurrogate(c) {
		p.fail(`half a surrogate pair is not supported; write whole characters, as in [\x{10000}-\x{10FFFF}]`)
	}
	return max(c, 0)
}

// code reads the number of a character.
func (p *parser) code(base, least, most int) rune {
	value, digits := p.number(base, most)
	if digits < least || value > unicode.MaxRune {
		p.fail(`\0, \x or \u is not followed by a character's number`)
		return 0
	}
	return rune(value)
}

// class reads what follows a [.
func (p *parser) class() set {
	defer p.descend()()
	negated := p.lookingAt("^") && p.accept('^')
	s := p.members(true)
	for p.lookingAt("&&") {
		p.rest = p.rest[2:]
		if c := p.peek(); c == ']' || c == '&' {
			p.fail("&& needs characters on both sides")
		}
		if !p.accept('[') {
			s = s.and(p.members(false))
			continue
		}
		s = s.and(p.class())
		if p.peek() != ']' && !p.lookingAt("&&") {
			p.fail("characters after &&[ ] are not supported: Java versions disagree on them")
		}
	}
	if !p.accept(']') {
		p.fail("a [ is not closed")
	}
	if negated {
		return s.not()
	}
	return s
}

// members reads up to && or the closing bracket. A leading ] is a member.
func (p *parser) members(leading bool) set {
	var all set
	for ; p.peek() != end && (leading || p.peek() != ']'); leading = false {
		if p.lookingAt("&&") {
			if leading {
				p.fail("&& needs characters on both sides")
			}
			break
		}
		all = append(all, p.member()...)
	}
	return union(all)
}

func (p *parser) member() set {
	if p.accept('[') {
		return p.class()
	}
	if p.lookingAt(`\v-`) {
		p.fail(`\v- in a class is not supported; write \x0B- or \v\-`)
	}
	lo := p.raw()
	if lo == '&' && p.flags&comments != 0 {
		p.fail(`under (?x), write \& in a class`)
	}
	if lo == '\\' {
		lo = p.raw()
		if s, ok := p.escapedSet(lo); ok {
			return s
		}
		lo = p.escapedChar(lo)
	}
	if p.peek() != '-' || p.lookingAt("-]") || p.lookingAt("-[") {
		return folded(lo, lo, p.flags)
	}
	p.raw()
	hi := p.next()
	if hi == '\\' {
		hi = p.escapedChar(p.raw())
	}
	if hi < lo {
		p.fail("a range in [ ] runs backwards or is not closed")
		return nil
	}
	return folded(lo, hi, p.flags)
}
