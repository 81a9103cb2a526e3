package syslog

import (
	"slices"
	"time"
)

const (
	isoShape   = "0000-00-00T00:00:00"
	clockShape = "00:00:00"
)

var months = []string{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"}

// stampLength measures the RFC 5424 or RFC 3164 time that text starts with, if any.
func stampLength(text []byte) int {
	if fits(text, isoShape) {
		n := len(isoShape)
		if fits(text[n:], ".0") {
			n += 1 + digits(text[n+1:], 6)
		}
		switch {
		case fits(text[n:], "Z"):
			n++
		case fits(text[n:], "+00:00"), fits(text[n:], "-00:00"):
			n += len("+00:00")
		}
		return n
	}
	for _, date := range [...]string{"Aaa 00 ", "Aaa  0 ", "Aaa 0 ", "Aaa  00 "} {
		if fits(text, date) && fits(text[len(date):], clockShape) {
			return len(date) + len(clockShape)
		}
	}
	return 0
}

// parseStamp reads what stampLength measured. As in Flume, a field that is out
// of range carries over into the next.
func parseStamp(stamp []byte, now time.Time, zone *time.Location) (time.Time, bool) {
	switch {
	case stamp == nil:
		return time.Time{}, false
	case isDigit(stamp[0]):
		return parseISO(stamp, zone), true
	}
	month := time.Month(1 + slices.Index(months, string(stamp[:3])))
	clock := len(stamp) - len(clockShape)
	day := stamp[clock-3 : clock-1]
	if !isDigit(day[0]) {
		day = day[1:]
	}
	t := at(now.UTC().Year(), month, number(day), stamp[clock:], zone)
	return nearestYear(t, now), month > 0
}

func parseISO(stamp []byte, zone *time.Location) time.Time {
	var shift time.Duration
	rest := stamp[len(isoShape):]
	if fits(rest, ".") {
		n := digits(rest[1:], 6)
		shift = time.Duration(number(rest[1 : 1+n]))
		for range 9 - n {
			shift *= 10
		}
		rest = rest[1+n:]
	}
	if len(rest) > 0 {
		zone = time.UTC
	}
	if len(rest) > 1 {
		offset := time.Duration(number(rest[1:3])*60+number(rest[4:6])) * time.Minute
		if rest[0] == '+' {
			offset = -offset
		}
		shift += offset
	}
	return at(number(stamp[:4]), time.Month(number(stamp[5:7])), number(stamp[8:10]), stamp[11:], zone).Add(shift)
}

func at(year int, month time.Month, day int, clock []byte, zone *time.Location) time.Time {
	return time.Date(year, month, day, number(clock[:2]), number(clock[3:5]), number(clock[6:8]), 0, zone)
}

// nearestYear moves t to between eleven months before now and one month after.
func nearestYear(t, now time.Time) time.Time {
	const shortestMonth = 28 * 24 * time.Hour
	switch ahead := t.Sub(now); {
	case ahead > shortestMonth && t.AddDate(0, -1, 0).After(now):
		return t.AddDate(-1, 0, 0)
	case ahead < -shortestMonth && t.AddDate(0, 11, 0).Before(now):
		return t.AddDate(1, 0, 0)
	}
	return t
}

// fits reports whether text starts with a shape, in which 0 stands for a digit,
// A and a for letters, and a space for white space.
func fits(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		c := text[i]
		ok := c == shape[i]
		switch shape[i] {
		case '0':
			ok = isDigit(c)
		case 'A':
			ok = 'A' <= c && c <= 'Z'
		case 'a':
			ok = isLower(c)
		case ' ':
			ok = ok || '\t' <= c && c <= '\r'
		}
		if !ok {
			return false
		}
	}
	return true
}

// digits counts the leading digits of text, up to limit.
func digits(text []byte, limit int) int {
	n := 0
	for n < min(limit, len(text)) && isDigit(text[n]) {
		n++
	}
	return n
}

func number(digits []byte) int {
	n := 0
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
