package config

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"flumetail/internal/suggest"
)

// This file guesses what a person meant. A hint is a clause to end a message with, or "".

const (
	commentHint = "# starts a comment only at the start of a line"
	// longestKey is far above any real key, and bounds the search for one.
	longestKey = 200
)

func (e *entry) hasComment() bool { return strings.Contains(e.written, "#") }

// endsInComment is stricter than hasComment, for a value that is valid with its #.
func (e *entry) endsInComment() bool {
	_, rest, found := strings.Cut(strings.ReplaceAll(e.written, "\t", " "), " #")
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, "#"))
	return found && (next == ' ' || unicode.IsLetter(next))
}

func commaHint(name string) string {
	if strings.ContainsAny(name, ",;") {
		return " (names are separated by spaces)"
	}
	return ""
}

// valueHint names the likely cause of a bad value.
func (s *section) valueHint(e *entry) string {
	switch {
	case s.toml:
	case e.hasComment():
		return " (" + commentHint + ")"
	case strings.IndexAny(e.text, `"'“‘`) == 0:
		return " (quotes are part of the value in a properties file)"
	}
	if strings.Contains(e.text, ".") && strings.Contains(e.text, "$Builder") {
		return " (Java classes cannot be loaded)"
	}
	return ""
}

// keyHint offers the real key that is nearest to key or to an end of it, or else one that extends it.
func (s *section) keyHint(key string) string {
	if len(key) > longestKey {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(s.known), func(known string) bool { return known == key })
	key = strings.ToLower(key)
	if strings.HasPrefix(key, "tls") && slices.Contains(others, "ssl") {
		return suggest.Offer("ssl")
	}
	for rest, more := key, true; more; _, rest, more = strings.Cut(rest, ".") {
		if hint := suggest.Hint(rest, others); hint != "" {
			return hint
		}
	}
	last := key[strings.LastIndexByte(key, '.')+1:]
	for _, known := range others {
		stem, _, perGroup := strings.Cut(known, ".GROUP")
		if lower := strings.ToLower(known); strings.HasSuffix(lower, "."+last) || strings.HasPrefix(lower, key+"-") ||
			perGroup && strings.HasPrefix(key, stem+".") {
			return suggest.Offer(known)
		}
	}
	return ""
}

// looksLikeSeveral reports whether one glob is probably a list with the wrong separator.
func looksLikeSeveral(glob string) bool {
	return strings.Contains(glob, ",") && !strings.Contains(glob, "{") || strings.Contains(glob, " *") || strings.Contains(glob, " /")
}

// shellVariable returns NAME if a path starts with $NAME or %NAME%.
func shellVariable(path string) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(path, `\`, "/"), "/")
	if name := strings.Trim(first, "$%"); isWord(name) && (first == "$"+name || first == "%"+name+"%") {
		return name
	}
	return ""
}
