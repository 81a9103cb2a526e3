// Package javaregex runs Java's regular expressions on bytes. A pattern either
// means what it means in Java 25, or Compile refuses it.
//
// A search first runs on a backtracker with a budget in proportion to the input.
// The rare search that spends it is repeated by Go's regexp, which takes linear
// time. Where that cannot express the pattern, the backtracker goes on for as
// long as it takes. No result ever depends on a clock.
//
// Input is UTF-8. A byte that is not valid there matches as U+FFFD would.
package javaregex

import (
	"context"
	"fmt"
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	source string
	syntax *syntax
	ctx    context.Context

	first    *program // the leftmost match
	anywhere *program // matches the same inputs as first, perhaps at another place
	whole    *program
}

// Compile parses a pattern as java.util.regex.Pattern does.
func Compile(pattern string) (*Regexp, error) {
	s, err := parse(pattern)
	if err != nil {
		return nil, fmt.Errorf("regex `%s`: %w", pattern, err)
	}
	return &Regexp{
		source:   pattern,
		syntax:   s,
		ctx:      context.Background(),
		first:    newProgram(s.root, s, where),
		anywhere: newProgram(trim(s), s, whether),
		whole:    newProgram(concat(anchor(textStart), s.root, anchor(textEnd)), s, whether),
	}, nil
}

// MustCompile is Compile for patterns that are known to be right.
func MustCompile(pattern string) *Regexp {
	re, err := Compile(pattern)
	if err != nil {
		panic(err)
	}
	return re
}

// Until returns a copy of re whose costly searches are given up once ctx has ended,
// with its error. A search has no other error, and a cheap one has none at all.
func (re *Regexp) Until(ctx context.Context) *Regexp {
	bound := *re
	bound.ctx = ctx
	return &bound
}

// String returns the pattern.
func (re *Regexp) String() string { return re.source }

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.syntax.groups }

// CheckGroup returns an error if the text of group n may differ from Java's,
// which in some places keeps what an abandoned attempt captured.
func (re *Regexp) CheckGroup(n int) error { return re.syntax.checkGroup(n) }

// Find reports whether the pattern matches anywhere, as Matcher.find does.
func (re *Regexp) Find(input []byte) (bool, error) { return re.anywhere.matches(re.ctx, input) }

// Matches reports whether the pattern matches all of input, as Matcher.matches does.
func (re *Regexp) Matches(input []byte) (bool, error) { return re.whole.matches(re.ctx, input) }

// MatchesString is Matches for a name. A search that is given up does not match.
func (re *Regexp) MatchesString(name string) bool {
	m := re.whole.matcher(re.ctx, nil)
	defer m.release()
	m.scratch = append(m.scratch[:0], name...)
	m.start(m.scratch)
	found, _ := m.search(0)
	return found
}

// AppendSubmatchIndex appends the start and end of the leftmost match and then
// of each group, -1 for one that took no part. Without a match it appends nothing.
func (re *Regexp) AppendSubmatchIndex(dst []int, input []byte) ([]int, error) {
	m := re.first.matcher(re.ctx, input)
	defer m.release()
	found, err := m.search(0)
	if found {
		dst = append(dst, m.spans...)
	}
	return dst, err
}
