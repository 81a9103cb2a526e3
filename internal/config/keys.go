package config

import (
	"reflect"
	"slices"
	"strings"
)

// key is a field of a settings struct, as its tags describe it:
//
//	key       its name, in both syntaxes
//	default   its value when unset, as a file would have it
//	required  it must be set
//	unit      of a bare number: ms, s or bytes
//	min, max  its range, in that unit
//	choices   the words that it may be, in any letter case
//	split     how a list is separated: "," or "quoted"; by whitespace otherwise
//	path      it is made absolute
//	when      it counts only if an earlier key has one of these values, as in "type=a|b"
//	tuning    it is harmless to set it when it does not count
//	lenient   as in Flume, a bad value in a properties file means the default
//	global    a global SSL setting may stand in for it, so even its default is worth writing
//	strict    a word other than true and false is an error, and not false as in Flume
//
// A struct field's keys belong to the struct around it, which may adjust them
// with the tags rename, defaults and require.
type key struct {
	name     string
	fallback string
	required bool
	tag      reflect.StructTag
	field    reflect.Value
}

// keysOf lists the keys of the struct that settings points to.
func keysOf(settings any) []key {
	return structKeys(reflect.ValueOf(settings).Elem(), "")
}

func structKeys(v reflect.Value, outer reflect.StructTag) []key {
	var keys []key
	for info, field := range v.Fields() {
		k := key{info.Tag.Get("key"), info.Tag.Get("default"), info.Tag.Get("required") != "", info.Tag, field}
		if field.Kind() == reflect.Struct {
			keys = append(keys, structKeys(field, info.Tag)...)
		}
		if k.name == "" {
			continue
		}
		k.required = k.required || outer.Get("require") == k.name
		if fallback, ok := adjustment(outer.Get("defaults"), k.name); ok {
			k.fallback, k.required = fallback, false
		}
		if name, ok := adjustment(outer.Get("rename"), k.name); ok {
			k.name = name
		}
		keys = append(keys, k)
	}
	return keys
}

func adjustment(pairs, name string) (string, bool) {
	for pair := range strings.FieldsSeq(pairs) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// Default returns settings with every default in place, as in Default[Taildir]().
// Required keys are left unset, and paths are not expanded.
func Default[T any]() *T {
	settings := new(T)
	for _, k := range keysOf(settings) {
		k.reset()
	}
	return settings
}

func (k key) reset() {
	k.field.SetZero()
	if k.fallback == "" {
		return
	}
	if err := k.parse(k.fallback, k.field); err != nil {
		panic("config: the default of " + k.name + " " + err.Error())
	}
}

// condition returns the key that k depends on, and the values that make k count.
func (k key) condition() (name string, values []string) {
	name, list, _ := strings.Cut(k.tag.Get("when"), "=")
	return name, strings.Split(list, "|")
}

// applies reports whether k's condition holds, given the keys before it.
func (k key) applies(earlier []key) bool {
	name, values := k.condition()
	at := slices.IndexFunc(earlier, func(other key) bool { return other.name == name })
	return at < 0 || slices.Contains(values, spell(earlier[at].field))
}
