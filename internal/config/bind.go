package config

import (
	"reflect"
	"strconv"
	"strings"
)

// bind fills the struct that settings points to from the section's keys.
func (s *section) bind(settings any) {
	keys := keysOf(settings)
	for i, k := range keys {
		k.reset()
		_, inert := s.inert[k.name]
		switch {
		case !k.applies(keys[:i]):
			name, values := k.condition()
			why := excuse{"it counts only when " + name + " is " + strings.Join(values, " or "), k.tag.Get("tuning") != ""}
			if k.field.Kind() != reflect.Map {
				s.inert[k.name], s.known = why, append(s.known, k.name)
				continue
			}
			for _, key := range s.keys(k.name + ".") {
				s.inert[key] = why
			}
		case k.field.Kind() == reflect.Map:
			s.bindMap(k)
		case !inert:
			s.bindKey(k)
		}
	}
}

func (s *section) bindKey(k key) {
	e := s.get(k.name)
	switch {
	case e == nil && k.required:
		s.missing(k.name, strings.TrimSuffix("is required: "+strings.ReplaceAll(k.tag.Get("choices"), " ", ", "), ": "))
	case e == nil && k.tag.Get("path") != "" && k.fallback != "":
		k.field.SetString(s.cleanPath(s.at(k.name), k.fallback))
	case e == nil:
	case k.field.Kind() == reflect.Slice:
		s.bindList(k, e)
	case e.items != nil:
		s.fail(e, "takes one value, not a list")
	default:
		s.bindValue(k, e)
	}
}

func (s *section) bindValue(k key, e *entry) {
	unset := k.field.Interface()
	if err := k.parse(e.text, k.field); err != nil {
		message := e.shown() + " " + err.Error() + s.valueHint(e)
		switch {
		case !s.toml && k.field.Kind() == reflect.Bool && k.tag.Get("strict") == "":
			s.warn(e, "%s; Flume reads it as false, and so does flumetail", message)
		case !s.toml && k.tag.Get("lenient") != "":
			s.warn(e, "%s; the default applies, as in Flume", message)
		default:
			s.fail(e, "%s", message)
		}
	}
	switch regex, isRegex := reflect.TypeAssert[Regex](k.field); {
	case isRegex:
		s.checkRegex(e, regex)
	case k.tag.Get("path") != "":
		k.field.SetString(s.cleanPath(e, e.text))
		e.short = quote(e.text)
		return
	}
	if k.field.Interface() != unset || k.required || k.tag.Get("global") != "" {
		e.short = k.short(e)
	}
}

// short returns a value that has been parsed, as TOML.
func (k key) short(e *entry) string {
	switch {
	case k.field.Kind() == reflect.Bool:
		return spell(k.field)
	case k.field.Kind() == reflect.String:
		return quote(k.field.String())
	}
	if n, err := strconv.ParseInt(e.text, 10, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return quote(e.text)
}

func (s *section) bindList(k key, e *entry) {
	words := s.words(e, k.tag.Get("split"))
	if k.tag.Get("choices") != "" {
		words = strings.Fields(strings.ReplaceAll(strings.Join(words, " "), ",", " "))
	}
	e.short = quoteList(words)
	for _, word := range words {
		if k.tag.Get("path") != "" {
			word = s.cleanPath(e, word)
		}
		item := reflect.New(k.field.Type().Elem()).Elem()
		if err := k.parse(word, item); err != nil {
			s.fail(e, "%s %s%s", e.shown(), err, s.valueHint(e))
		}
		k.field.Set(reflect.Append(k.field, item))
	}
}

// bindMap fills a map of lists from the keys k.name.ANYTHING.
func (s *section) bindMap(k key) {
	s.known = append(s.known, k.name+".VALUE")
	for _, key := range s.keys(k.name + ".") {
		e := s.get(key)
		if e == nil {
			continue
		}
		if k.field.IsNil() {
			k.field.Set(reflect.MakeMap(k.field.Type()))
		}
		names := s.names(e)
		e.short = quoteList(names)
		k.field.SetMapIndex(reflect.ValueOf(key[len(k.name)+1:]), reflect.ValueOf(names))
	}
}
