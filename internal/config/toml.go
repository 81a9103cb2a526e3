package config

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
)

// tomlFile is a parsed TOML file.
type tomlFile struct {
	meta toml.MetaData
	root map[string]toml.Primitive
}

// readTOML flattens a file into the keys that a properties file would have, less the agent's name.
func (l *loader) readTOML(file, text string) []*entry {
	var (
		f    tomlFile
		tree map[string]any
		err  error
	)
	if f.meta, err = toml.Decode(text, &f.root); err != nil {
		l.errors = append(l.errors, syntaxProblem(file, err))
		return nil
	}
	_, _ = toml.Decode(text, &tree) // it has just been parsed
	var entries []*entry
	for _, path := range f.meta.Keys() {
		e := &entry{key: strings.Join(path, "."), file: file, line: func() int { return f.line(path) }}
		value := valueAt(tree, path)
		if len(path) > 2 && strings.Contains(path[1], ".") {
			l.fail(e, "the name %q must not contain a dot", path[1])
			continue
		}
		switch value := value.(type) {
		case nil:
			continue
		case map[string]any:
			if len(value) > 0 || len(path) != 2 {
				continue
			}
			e.key += ".type" // an empty table still declares its component
		case []map[string]any:
			l.fail(e, "arrays of tables are not used; give each table a name, as in [%s.NAME]", e.key)
		case []any:
			e.items = make([]string, len(value))
			for i, item := range value {
				e.items[i] = l.scalar(e, item)
			}
			e.written = strings.Join(e.items, " ")
		default:
			e.written = l.scalar(e, value)
		}
		entries = append(entries, e)
	}
	return entries
}

func valueAt(tree map[string]any, path toml.Key) any {
	for _, name := range path[:len(path)-1] {
		tree, _ = tree[name].(map[string]any)
	}
	return tree[path[len(path)-1]]
}

func (l *loader) scalar(e *entry, value any) string {
	switch value.(type) {
	case string, bool, int64:
		return fmt.Sprint(value)
	case float64, time.Time:
		l.fail(e, `a fraction or a date needs quotes, and a time its unit, as in "1.5s"`)
	default:
		l.fail(e, "a list holds only strings")
	}
	return ""
}

func syntaxProblem(file string, err error) Problem {
	parse, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return Problem{File: file, Message: err.Error()}
	}
	message := parse.Message
	switch {
	case isSecret(parse.LastKey):
		message = "is not valid TOML; put the value in single quotes"
	case strings.Contains(message, `\u00a0`):
		message += "; that is a no-break space, so type a plain one"
	case strings.Contains(message, "escape"), strings.Contains(message, "hexadecimal digits"):
		message += "; put a value with backslashes in single quotes"
	case strings.ContainsAny(message, "“”‘’"):
		message += "; that is a curly quote, so type a plain one"
	case strings.Contains(message, "expected value"):
		message += "; in TOML, text needs quotes, and true and false are in lower case"
	}
	return Problem{File: file, Line: parse.Position.Line, Key: parse.LastKey, Message: message}
}

// line finds a key's line. The library tells positions only in errors, so this provokes one.
func (f *tomlFile) line(path toml.Key) int {
	table := f.root
	for _, name := range path[:len(path)-1] {
		var inner map[string]toml.Primitive
		if f.meta.PrimitiveDecode(table[name], &inner) != nil {
			return 0
		}
		table = inner
	}
	parse, _ := errors.AsType[toml.ParseError](f.meta.PrimitiveDecode(table[path[len(path)-1]], &refusal{}))
	return parse.Position.Line
}

type refusal struct{}

func (*refusal) UnmarshalTOML(any) error { return errors.ErrUnsupported }
