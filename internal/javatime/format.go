package javatime

import (
	"fmt"
	"strings"
	"time"
)

// Format writes t as Java's SimpleDateFormat does.
func Format(pattern string, t time.Time) (string, error) {
	tokens, err := tokenize(pattern, "yMdDEuaHkKhmsSZX")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, tok := range tokens {
		if tok.letter == 'X' && tok.count > 3 {
			return "", fmt.Errorf("date pattern %q: X may be repeated at most three times", pattern)
		}
		out.WriteString(tok.format(t))
	}
	return out.String(), nil
}

func (tok token) format(t time.Time) string {
	switch {
	case tok.letter == 0:
		return tok.text
	case tok.letter == 'y' && tok.count == 2:
		return t.Format("06")
	case tok.letter == 'M' && tok.count >= 3:
		return tok.name(t.Month().String())
	case tok.letter == 'E':
		return tok.name(t.Weekday().String())
	case tok.letter == 'a':
		return t.Format("PM")
	case tok.letter == 'Z':
		return t.Format("-0700")
	case tok.letter == 'X':
		return t.Format([]string{"Z07", "Z0700", "Z07:00"}[tok.count-1])
	}
	numbers := map[byte]int{
		'y': t.Year(), 'M': int(t.Month()), 'd': t.Day(), 'D': t.YearDay(), 'u': isoWeekday(t),
		'H': t.Hour(), 'k': (t.Hour()+23)%24 + 1, 'K': t.Hour() % 12, 'h': (t.Hour()+11)%12 + 1,
		'm': t.Minute(), 's': t.Second(), 'S': t.Nanosecond() / 1e6,
	}
	return fmt.Sprintf("%0*d", tok.count, numbers[tok.letter])
}

func (tok token) name(full string) string {
	if tok.count < 4 {
		return full[:3]
	}
	return full
}

// isoWeekday counts from Monday as 1.
func isoWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }
