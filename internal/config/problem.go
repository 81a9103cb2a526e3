package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Input is everything that a configuration depends on, besides its files' content.
type Input struct {
	// Agent may be empty for TOML, and for properties that define one agent.
	Agent string
	// Files are merged, and later ones win. A name that ends in .toml is TOML.
	Files []string
	// Properties holds the -D settings.
	Properties map[string]string
	Env        map[string]string
}

// Problem is an error or a warning about a configuration. It never holds a secret.
type Problem struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	Key  string `json:"key,omitempty"`
	// NoEffect marks a warning about a key that changes nothing.
	NoEffect bool `json:"noEffect,omitempty"`
	// Harmless marks such a key if it suggests no mistake.
	Harmless bool   `json:"harmless,omitempty"`
	Message  string `json:"message"`
}

// String returns "file:line: key: message" on one line.
func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place += ":" + strconv.Itoa(p.Line)
	}
	parts := slices.DeleteFunc([]string{place, p.Key, p.Message}, func(s string) bool { return s == "" })
	for i, part := range parts {
		if strings.ContainsFunc(part, unicode.IsControl) {
			parts[i] = strconv.Quote(part)
		}
	}
	return strings.Join(parts, ": ")
}

// Problems is the error that Load returns: all that is wrong, a line each.
type Problems []Problem //nolint:errname // it holds warnings too

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func (ps Problems) sorted() Problems {
	slices.SortFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}
