package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 4 << 20

// ReadProperties reads a Java properties file, without trimming or substitution.
func ReadProperties(path string) (map[string]string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	properties := map[string]string{}
	for _, p := range parseProperties(text) {
		if p.malformed {
			return nil, Problems{{File: path, Line: p.line, Message: malformedEscape}}
		}
		properties[p.key] = p.value
	}
	return properties, nil
}

// readText reads a file, and decodes it if it starts with a byte order mark.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", cannotRead(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, textunicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return "", cannotRead(err)
	case len(data) > maxFileBytes:
		return "", fmt.Errorf("is larger than %d MiB, the limit for a configuration file", maxFileBytes>>20)
	case bytes.IndexByte(data, 0) >= 0:
		return "", errors.New("holds NUL bytes: it is damaged, half written or not text; save it as UTF-8")
	}
	return string(data), nil
}

func cannotRead(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read the file: %w", err)
}

// property is one logical line of a properties file.
type property struct {
	key, value string
	line       int
	malformed  bool
	// lostEscape is a letter whose backslash vanished from the value.
	lostEscape rune
}

const (
	blanks          = " \t\f"
	malformedEscape = `\u must be followed by four hexadecimal digits; write a backslash as \\`
)

// parseProperties follows java.util.Properties.load. A line that is not UTF-8 is Latin-1.
func parseProperties(text string) []property {
	var (
		properties []property
		logical    strings.Builder
		first      int
	)
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	for i, line := range lines {
		line = strings.TrimLeft(line, blanks)
		if logical.Len() == 0 {
			if line == "" || line[0] == '#' || line[0] == '!' {
				continue
			}
			first = i + 1
		}
		if !utf8.ValidString(line) {
			line, _ = charmap.ISO8859_1.NewDecoder().String(line) // every byte is valid
		}
		continues := (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
		if continues {
			line = line[:len(line)-1]
		}
		logical.WriteString(line)
		if !continues || i == len(lines)-1 {
			properties = append(properties, splitProperty(logical.String(), first))
			logical.Reset()
		}
	}
	return properties
}

func splitProperty(line string, number int) property {
	end := 0
	for ; end < len(line) && strings.IndexByte("=:"+blanks, line[end]) < 0; end++ {
		if line[end] == '\\' && end+1 < len(line) {
			end++
		}
	}
	value := strings.TrimLeft(line[end:], blanks)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = strings.TrimLeft(value[1:], blanks)
	}
	p := property{line: number}
	p.key = p.unescape(line[:end])
	p.lostEscape = 0
	p.value = p.unescape(value)
	return p
}

func (p *property) unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var units []uint16 // two \u escapes may make one character
	for runes := []rune(text); len(runes) > 0; runes = runes[1:] {
		r := runes[0]
		if r == '\\' && len(runes) > 1 {
			runes = runes[1:]
			r = runes[0]
			switch at := strings.IndexRune("tnrf", r); {
			case at >= 0:
				r = rune("\t\n\r\f"[at])
			case r == 'u':
				unit, err := strconv.ParseUint(string(runes[1:min(5, len(runes))]), 16, 16)
				if err != nil || len(runes) < 5 {
					p.malformed = true
					return ""
				}
				units, runes = append(units, uint16(unit)), runes[4:]
				continue
			case unicode.IsLetter(r) && p.lostEscape == 0:
				p.lostEscape = r
			}
		}
		units = utf16.AppendRune(units, r)
	}
	return string(utf16.Decode(units))
}

// trim is Java's String.trim, and also drops the invisible characters that pasting leaves.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\u00a0\u3000\u200b\ufeff", r) })
}
