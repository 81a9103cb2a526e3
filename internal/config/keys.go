package config

import (
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Default returns settings with every default in place, as in Default[Taildir]().
// Required keys are left unset, and paths are not expanded.
func Default[T any]() *T {
	settings := new(T)
	setDefaults(reflect.ValueOf(settings).Elem(), "")
	return settings
}

func setDefaults(v reflect.Value, overrides string) {
	for field, value := range v.Fields() {
		if field.Type.Kind() == reflect.Struct {
			setDefaults(value, field.Tag.Get("defaults"))
			continue
		}
		text := field.Tag.Get("default")
		for pair := range strings.FieldsSeq(overrides) {
			if rest, ok := strings.CutPrefix(pair, field.Tag.Get("key")+"="); ok {
				text = rest
			}
		}
		n, _ := strconv.ParseInt(text, 10, 64)
		switch unit := field.Tag.Get("unit"); {
		case value.Kind() == reflect.String:
			value.SetString(text)
		case value.Kind() == reflect.Bool:
			value.SetBool(text == "true")
		case unit == "ms":
			value.SetInt(n * int64(time.Millisecond))
		case unit == "s":
			value.SetInt(n * int64(time.Second))
		case value.CanInt():
			value.SetInt(n)
		}
	}
}
