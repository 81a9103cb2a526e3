// Package javatime reads and writes dates by Java's patterns, with English names.
package javatime

import (
	"fmt"
	"strings"
)

// token is a run of one pattern letter, or literal text if letter is 0.
type token struct {
	letter byte
	count  int
	text   string
}

// tokenize splits a pattern, and refuses letters other than the supported ones.
func tokenize(pattern, supported string) ([]token, error) {
	var tokens []token
	quoted := false
	for rest := pattern; rest != ""; {
		c, width := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			tokens, width = append(tokens, token{text: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || !isLetter(c):
			tokens = append(tokens, token{text: rest[:1]})
		case strings.IndexByte(supported, c) < 0:
			return nil, fmt.Errorf("date pattern %q: the letter %c is not supported (these are: %s); put literal text in single quotes",
				pattern, c, supported)
		default:
			width = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			tokens = append(tokens, token{letter: c, count: width})
		}
		rest = rest[width:]
	}
	if quoted {
		return nil, fmt.Errorf("date pattern %q: a quote is not closed", pattern)
	}
	return tokens, nil
}

func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
