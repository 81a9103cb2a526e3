package config

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"flumetail/internal/suggest"
)

// entry is one key of a file, in either syntax.
type entry struct {
	key   string // in full
	file  string
	line  func() int
	order int

	written string // before substitution
	text    string
	// items is non-nil for a TOML list.
	items      []string
	lostEscape rune

	expanded   bool
	referenced bool // by another value's ${…}
	failed     bool
	warned     bool
	used       bool
	leftOut    bool // with its whole component
	// short is the value as Convert writes it; "" if the key can be left out.
	short string
	// modernKey is set if key is an older spelling.
	modernKey string
}

// shown quotes the value for a message, as written: what ${…} stands for may be secret.
func (e *entry) shown() string {
	if isSecret(e.key) {
		return "the value"
	}
	if runes := []rune(e.written); len(runes) > 80 {
		return strconv.Quote(string(runes[:80]) + "…")
	}
	return strconv.Quote(e.written)
}

func isSecret(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "passw") || strings.Contains(key, "secret")
}

// section is the keys under one prefix, such as those of a source.
type section struct {
	*loader
	prefix string // in full, with its final dot
	name   string
	// what describes a component in messages; "" if its type is bad.
	what    string
	entries map[string]*entry // by what follows the prefix
	// origin is where a key that is missing gets reported.
	origin *entry
	// known lists the keys that were asked for.
	known []string
	// inert gives the reasons why keys that exist have no effect here.
	inert map[string]excuse
}

func (s *section) child(prefix, name string) *section {
	return &section{
		loader: s.loader, prefix: s.prefix + prefix, name: name, origin: s.origin,
		entries: map[string]*entry{}, inert: map[string]excuse{},
	}
}

// keys returns the keys with a prefix, in the order of the files.
func (s *section) keys(prefix string) []string {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(s.entries)), func(k string) bool { return !strings.HasPrefix(k, prefix) })
	slices.SortFunc(keys, func(a, b string) int { return cmp.Compare(s.entries[a].order, s.entries[b].order) })
	return keys
}

// sub moves the keys under name to a section of their own.
func (s *section) sub(name string) *section {
	sub := s.child(name+".", name)
	for _, key := range s.keys(name + ".") {
		sub.entries[key[len(name)+1:]] = s.entries[key]
		delete(s.entries, key)
	}
	s.known = append(s.known, name+".type")
	return sub
}

// split moves each kind.NAME.key to a section for NAME, in the order of the files.
func (s *section) split(kind string) []*section {
	var sections []*section
	byName := map[string]*section{}
	for _, key := range s.keys(kind + ".") {
		name, rest, ok := strings.Cut(key[len(kind)+1:], ".")
		if !ok {
			continue
		}
		if byName[name] == nil {
			byName[name] = s.child(kind+"."+name+".", name)
			byName[name].origin = s.entries[key]
			sections = append(sections, byName[name])
		}
		byName[name].entries[rest] = s.entries[key]
		delete(s.entries, key)
	}
	return sections
}

// listed returns the sections that the key kind names, in its order. TOML needs no such list.
func (s *section) listed(kind string) []*section {
	defined := s.split(kind)
	list := s.get(kind)
	if list == nil && s.toml {
		return defined
	}
	unlisted := map[string]*section{}
	for _, d := range defined {
		unlisted[d.name] = d
	}
	var (
		sections []*section
		empty    []string
	)
	for _, name := range s.names(list) {
		if d := unlisted[name]; d != nil {
			sections = append(sections, d)
			delete(unlisted, name)
		} else {
			empty = append(empty, name)
		}
	}
	spare := slices.Sorted(maps.Keys(unlisted))
	for _, name := range spare {
		s.dead(unlisted[name].origin, "%s is not listed in %s, so none of its keys has an effect", name, s.prefix+kind)
	}
	vital := s == s.root && len(sections) == 0 && slices.Contains(kinds[:3], kind)
	if vital && len(empty) == 0 && len(spare) > 0 {
		s.missing(kind, "is required; it lists the names in use, such as "+spare[0])
	}
	for _, name := range empty {
		// With a misspelt name Flume runs the rest. Without one, the file may be cut short.
		report, outcome := s.fail, "define it or remove it from the list"
		if s == s.root && !vital && (len(spare) > 0 || kind == "channels") {
			report, outcome = s.warn, "it is left out"
		}
		if !s.full() {
			outcome += cmp.Or(commaHint(name), s.valueHint(list), suggest.Hint(name, spare))
		}
		report(list, "%q has no keys such as %s%s.%s.type; %s", name, s.prefix, kind, name, outcome)
	}
	return sections
}

// get returns a key with its value expanded, or nil if it is unset or empty.
func (s *section) get(key string) *entry {
	s.known = append(s.known, key)
	e := s.entries[key]
	if e == nil {
		return nil
	}
	if !e.used {
		e.used = true
		s.taken = append(s.taken, e)
	}
	if s.expand(e); e.text == "" {
		return nil
	}
	return e
}

// text returns a key's value, or "".
func (s *section) text(key string) string {
	e := s.get(key)
	if e == nil {
		return ""
	}
	e.short = quote(e.text)
	return e.text
}

// need is get for a required key.
func (s *section) need(key string) *entry {
	e := s.get(key)
	if e == nil {
		s.missing(key, "is required")
	}
	return e
}

func (s *section) missing(key, message string) {
	s.entries[key] = s.at(key) // kept, so that it gets one error
	s.entries[key].used = true
	s.fail(s.entries[key], "%s", message)
}

// at returns a key to report on, even if it is not in the file.
func (s *section) at(key string) *entry {
	if e := s.entries[key]; e != nil {
		return e
	}
	return &entry{key: s.prefix + key, file: s.origin.file, line: s.origin.line}
}

// alias makes an older spelling stand for key, unless that is set too.
func (s *section) alias(old, key string) {
	if e := s.entries[old]; e != nil && s.entries[key] == nil {
		s.entries[key], e.modernKey = e, s.prefix+key
		delete(s.entries, old)
	}
}

// names returns a list of names without repeats. e may be nil.
func (s *section) names(e *entry) []string {
	if e == nil {
		return nil
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(s.words(e, ""), func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

// words splits a list: on commas, on whitespace, or on whitespace outside double quotes.
func (s *section) words(e *entry, split string) []string {
	var words []string
	switch {
	case e.items != nil:
		words = slices.Clone(e.items)
	case split == ",":
		for word := range strings.SplitSeq(e.text, ",") {
			words = append(words, strings.TrimSpace(word))
		}
	case split == "quoted" && s.toml:
		words = []string{e.text}
	default:
		quoted := false
		words = strings.FieldsFunc(e.text, func(r rune) bool {
			quoted = quoted != (r == '"' && split == "quoted")
			return !quoted && unicode.IsSpace(r)
		})
		if at := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' }); at >= 0 {
			s.warn(e, "%s; the rest of this one is ignored", commentHint)
			words, quoted = words[:at], false
		}
		if quoted {
			s.fail(e, "a double quote is not closed")
		}
		for i := 0; split == "quoted" && i < len(words); i++ {
			words[i] = strings.ReplaceAll(strings.TrimSuffix(words[i], ","), `"`, "")
		}
	}
	return slices.DeleteFunc(words, func(w string) bool { return w == "" })
}

// finish reports the keys that nothing has asked for.
func (s *section) finish(what string) {
	for key, e := range s.entries {
		why, inert := s.inert[key]
		switch {
		case e.used, e.referenced, s.full():
		case inert:
			s.excuse(e, why)
		case s.toml:
			s.fail(e, "is not a key of %s%s", what, s.keyHint(key))
		default:
			s.dead(e, "has no effect: it is not a key of %s%s", what, s.keyHint(key))
		}
	}
}
