package config

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

type pairs = map[string]string

// oddities is checked against java.util.Properties too. nil means that the file is refused.
var oddities = map[string]pairs{
	"a=b":                        {"a": "b"},
	"a:b":                        {"a": "b"},
	"a b":                        {"a": "b"},
	"a\fb":                       {"a": "b"},
	" \t a \t = \t b ":           {"a": "b "},
	"a":                          {"a": ""},
	"=b":                         {"": "b"},
	"a==b":                       {"a": "=b"},
	"a = : b":                    {"a": ": b"},
	"a b=c":                      {"a": "b=c"},
	`a\ b\=c\:d=e`:               {"a b=c:d": "e"},
	`a\\=b`:                      {`a\`: "b"},
	`a=\ b`:                      {"a": " b"},
	"a=b # c":                    {"a": "b # c"},
	" #a=b\n\t!c=d":              {},
	`\#a=b`:                      {"#a": "b"},
	"#c\\\na=b":                  {"a": "b"},
	"a=1\rb=2\r\nc=3\n":          {"a": "1", "b": "2", "c": "3"},
	"a=1\na=2":                   {"a": "2"},
	"a=b\\\n   c":                {"a": "bc"},
	"a=b\\\r\n\tc":               {"a": "bc"},
	"a=b\\\n#c":                  {"a": "b#c"},
	"a=b\\\n\nc=d":               {"a": "b", "c": "d"},
	"a=b\\ \nc=d":                {"a": "b ", "c": "d"},
	"a=b\\\\\nc=d":               {"a": `b\`, "c": "d"},
	"a=b\\\\\\\nc":               {"a": `b\c`},
	"a\\\n  b=c":                 {"ab": "c"},
	"\\\n#a=b":                   {},
	`a=b\`:                       {"a": "b"},
	`a=\t\n\r\f\b\d\.`:           {"a": "\t\n\r\fbd."},
	`a=\u00e9\u65E5\ud83d\ude00`: {"a": "é日😀"},
	"a=\\u00\\\n41":              {"a": "A"},
	`a=\u005cn`:                  {"a": `\n`},
	`a="b"`:                      {"a": `"b"`},
	"日志=é":                       {"日志": "é"},
	"a=b\u2028c\u0085d":          {"a": "b\u2028c\u0085d"},
	`a=E:\\tmp\\.*\.txt`:         {"a": `E:\tmp\.*.txt`},
	`a=C:\users`:                 nil,
	`a=\u12`:                     nil,
	`a=\u+123`:                   nil,
}

func propertiesOf(text string) pairs {
	got := pairs{}
	for _, p := range parseProperties(text) {
		if p.malformed {
			return nil
		}
		got[p.key] = p.value
	}
	return got
}

func TestPropertiesOddities(t *testing.T) {
	for text, want := range oddities {
		t.Run(text, func(t *testing.T) { equal(t, propertiesOf(text), want) })
	}
}

func TestReadProperties(t *testing.T) {
	got, err := ReadProperties(input(t, "a = ${b} ").Files[0])
	equal(t, err, nil)
	equal(t, got, pairs{"a": "${b} "})
	if _, err := ReadProperties(input(t, "", `a = \u`).Files[0]); err == nil || !strings.Contains(err.Error(), ":2: ") {
		t.Errorf("got %v, want an error on line 2", err)
	}
}

func TestWaysOfSavingAFile(t *testing.T) {
	const properties = seq + "a1.sources.r1.interceptors = i\nI.type = static\nI.value = café\n"
	const table = baseTOML + "hosts = ['h:1']\n[sources.app.interceptors.i]\ntype = 'static'\nvalue = 'café'\n"
	for _, text := range []string{longhand.Replace(properties), table} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		variants := []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", " \r\n\t"), utf16, strings.TrimSpace(text)}
		if text != table {
			variants = append(variants, strings.ReplaceAll(text, "é", "\xe9"), "# \xc8\xd5\xd6\xbe\n"+text,
				strings.ReplaceAll(text, "\n", "\r"), strings.ReplaceAll(text, "\na1", "\n\u00a0\u200ba1"),
				strings.ReplaceAll(text, " = ", "\u00a0=\u00a0"))
		}
		in := input(t, text)
		want, _ := mustLoad(t, in)
		for _, variant := range variants {
			equal(t, os.WriteFile(in.Files[0], []byte(variant), 0o600), nil)
			got, _ := mustLoad(t, in)
			equal(t, got, want)
		}
	}
}

func FuzzProperties(f *testing.F) {
	for text := range oddities {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		last := 0
		for _, p := range parseProperties(text) {
			if p.line <= last || !utf8.ValidString(p.key+p.value) {
				t.Fatalf("got %+v after line %d", p, last)
			}
			last = p.line
		}
	})
}
