package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Convert returns the shortest TOML that loads to the same model as a properties
// configuration. References to variables, properties and dates stay references.
func Convert(in Input) ([]byte, []Problem, error) {
	l := newLoader(in, time.Now())
	text, err := l.convert(readText)
	return []byte(text), l.allWarnings(), err
}

func (l *loader) convert(read func(path string) (string, error)) (string, error) {
	cfg, err := l.load(read)
	if err != nil {
		return "", err
	}
	if l.toml {
		return "", errors.New(l.in.Files[0] + " is TOML already")
	}
	text := writeTOML(l.shortSettings())

	in := l.in
	in.Agent, in.Files = cfg.Agent, []string{"converted.toml"}
	again, err := newLoader(in, l.subs.now).load(func(string) (string, error) { return text, nil })
	if err != nil {
		return "", fmt.Errorf("this configuration has no equivalent in TOML; put its warnings right first:\n%w", err)
	}
	if !reflect.DeepEqual(cfg, again) {
		return "", errors.New("this configuration has no equivalent in TOML; put its warnings right first, and take ${…} out of lists of names")
	}
	return text, nil
}

// setting is a line of TOML.
type setting struct{ table, key, value string }

func (l *loader) shortSettings() []setting {
	var settings []setting
	l.subs.symbolic, l.subs.work = true, 0
	for _, e := range l.taken {
		parts := strings.SplitN(strings.TrimPrefix(cmp.Or(e.modernKey, e.key), l.root.prefix), ".", 3)
		if e.leftOut || len(parts) < 3 || parts[0] == "configfilters" {
			continue
		}
		s := setting{parts[0] + "." + quoteKey(parts[1]), parts[2], e.short}
		// The text has been expanded once, so it cannot fail now.
		if symbolic, _ := l.subs.expand(e.written, 0); strings.Contains(symbolic, "${") {
			s.value = quote(trim(symbolic))
		} else if s.value != "" && isSecret(e.key) {
			l.warn(e, "the output holds this password; ${env:NAME} would keep it out of the file")
		}
		if s.value != "" {
			settings = append(settings, s)
		}
	}
	return settings
}

func writeTOML(settings []setting) string {
	var tables []string
	byTable, taken := map[string][]setting{}, map[setting]bool{}
	for _, s := range settings {
		if byTable[s.table] == nil {
			tables = append(tables, s.table)
		}
		at := len(byTable[s.table])
		if s.key == "type" {
			at = 0
		}
		byTable[s.table] = slices.Insert(byTable[s.table], at, s)
		taken[setting{table: s.table, key: s.key}] = true
	}
	var out strings.Builder
	for _, table := range tables {
		fmt.Fprintf(&out, "\n[%s]\n", table)
		for _, s := range byTable[table] {
			// Dots make tables, so a key that extends another is quoted.
			key, parts := s.key, strings.Split(s.key, ".")
			for i, part := range parts {
				if quoteKey(part) != part || taken[setting{table: table, key: strings.Join(parts[:i], ".")}] {
					key = quote(s.key)
					break
				}
			}
			fmt.Fprintf(&out, "%s = %s\n", key, s.value)
		}
	}
	return strings.TrimPrefix(out.String(), "\n")
}

func quoteKey(key string) string {
	if isWord(strings.ReplaceAll(key, "-", "_")) {
		return key
	}
	return quote(key)
}

// quote returns a TOML string, in single quotes if that saves escapes.
func quote(text string) string {
	if strings.ContainsAny(text, `\"`) && !strings.Contains(text, "'") && !strings.ContainsFunc(text, unicode.IsControl) {
		return "'" + text + "'"
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\u%04X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

// quoteList returns a TOML list, or "" for an empty one.
func quoteList(items []string) string {
	if len(items) == 0 {
		return ""
	}
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
