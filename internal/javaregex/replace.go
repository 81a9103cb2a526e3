package javaregex

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Replacer replaces every match of a pattern. It is safe for concurrent use.
type Replacer struct {
	re    *Regexp
	parts []part
	tail  []byte
}

// part is literal text, and the group that follows it.
type part struct {
	text  []byte
	group int
}

// Replacer compiles a replacement as Matcher.replaceAll reads it.
func (re *Regexp) Replacer(replacement string) (*Replacer, error) {
	r := &Replacer{re: re}
	for rest := replacement; rest != ""; {
		c := rest[0]
		rest = rest[1:]
		switch {
		case c == '$':
			group, after, err := re.syntax.reference(rest)
			if err == nil {
				err = re.CheckGroup(group)
			}
			if err != nil {
				return nil, fmt.Errorf("replacement `%s`: %w", replacement, err)
			}
			r.parts, r.tail, rest = append(r.parts, part{r.tail, group}), nil, after
		case c != '\\':
			r.tail = append(r.tail, c)
		case rest == "":
			return nil, fmt.Errorf("replacement `%s`: it ends in a lone backslash", replacement)
		default:
			r.tail, rest = append(r.tail, rest[0]), rest[1:]
		}
	}
	return r, nil
}

// reference reads what follows a dollar sign.
func (s *syntax) reference(text string) (group int, rest string, err error) {
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		name, rest, closed := strings.Cut(inner, "}")
		if !closed {
			return 0, "", errors.New("${ is not closed")
		}
		if group, ok = s.names[name]; !ok {
			return 0, "", fmt.Errorf("the regex has no group named %q", name)
		}
		return group, rest, nil
	}
	if text == "" || !isDigit(rune(text[0])) {
		return 0, "", errors.New(`$ must be followed by a group's number or {name}; write \$ for a dollar sign`)
	}
	group, rest = int(text[0]-'0'), text[1:]
	for rest != "" && isDigit(rune(rest[0])) && group*10+int(rest[0]-'0') <= s.groups {
		group, rest = group*10+int(rest[0]-'0'), rest[1:]
	}
	if group > s.groups {
		return 0, "", fmt.Errorf("the regex has no group %d", group)
	}
	return group, rest, nil
}

// Append appends input to dst with every match replaced. If nothing matches, or
// with an error, it appends nothing and returns false.
func (r *Replacer) Append(dst, input []byte) (result []byte, replaced bool, err error) {
	m := r.re.first.matcher(r.re.ctx, input)
	defer m.release()
	result = dst
	copied := 0
	for from := 0; from <= len(input); {
		found, err := m.search(from)
		if err != nil {
			return dst, false, err
		}
		if !found {
			break
		}
		start, end := m.spans[0], m.spans[1]
		result = r.expand(append(result, input[copied:start]...), input, m.spans)
		copied, from, replaced = end, end, true
		if start == end {
			_, width := utf8.DecodeRune(input[end:])
			from += max(width, 1)
		}
	}
	if !replaced {
		return dst, false, nil
	}
	return append(result, input[copied:]...), true, nil
}

func (r *Replacer) expand(dst, input []byte, spans []int) []byte {
	for _, p := range r.parts {
		dst = append(dst, p.text...)
		if start := spans[2*p.group]; start >= 0 {
			dst = append(dst, input[start:spans[2*p.group+1]]...)
		}
	}
	return append(dst, r.tail...)
}
