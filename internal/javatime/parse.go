package javatime

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The errors of Parse. They never quote the text.
var (
	ErrMismatch   = errors.New("the text does not fit the date pattern")
	ErrNoSuchTime = errors.New("there is no such date or local time")
)

// unit is a part of a date that a pattern can give.
type unit uint8

const (
	literal unit = iota
	year
	month
	day
	yearDay
	weekday
	halfDay
	hour
	halfDayHour
	minute
	second
	milli
	offset
	units
)

// field is one step of a Parser.
type field struct {
	token
	unit     unit
	digits   int // at most
	min, max int
	names    []string // if given by name; the first is min
}

var fields = map[byte]field{
	'y': {unit: year, digits: 9, max: 292_278_993},
	'Y': {unit: year, digits: 9, min: 1, max: 292_278_993},
	'M': {unit: month, digits: 2, min: 1, max: 12},
	'd': {unit: day, digits: 2, min: 1, max: 31},
	'D': {unit: yearDay, digits: 3, min: 1, max: 366},
	'e': {unit: weekday, digits: 1, min: 1, max: 7},
	'E': {unit: weekday, min: 1, max: 7, names: []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}},
	'a': {unit: halfDay, max: 1, names: []string{"AM", "PM"}},
	'H': {unit: hour, digits: 2, max: 23},
	'k': {unit: hour, digits: 2, min: 1, max: 24},
	'K': {unit: halfDayHour, digits: 2, max: 11},
	'h': {unit: halfDayHour, digits: 2, min: 1, max: 12},
	'm': {unit: minute, digits: 2, max: 59},
	's': {unit: second, digits: 2, max: 59},
	'S': {unit: milli, max: 999},
	'Z': {unit: offset, min: -dayMillis, max: dayMillis},
}

var monthNames = []string{
	"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December",
}

const dayMillis = 24 * 60 * 60 * 1000

// Parser reads dates as Joda-Time does. It is safe for concurrent use.
type Parser struct {
	fields    []field
	has       [units]bool
	zone      *time.Location
	firstYear int // of the hundred that yy can mean
}

// Compile reads a Joda-Time pattern. Dates without an offset are in zone.
func Compile(pattern string, zone *time.Location) (*Parser, error) {
	tokens, err := tokenize(pattern, "yYMdDeEaHkKhmsSZ")
	if err != nil {
		return nil, err
	}
	p := &Parser{zone: zone, firstYear: time.Now().Year() - 80}
	for i, tok := range tokens {
		f := newField(tok)
		if f.unit == year && i+1 < len(tokens) && newField(tokens[i+1]).digits > 0 {
			f.digits = f.count // leaves the next number its digits
		}
		switch {
		case f.unit == offset && f.count > 2:
			return nil, fmt.Errorf("date pattern %q: zone names (ZZZ) are not supported", pattern)
		case f.unit != literal && p.has[f.unit]:
			return nil, fmt.Errorf("date pattern %q: %c gives a field a second time; M is the month and m the minute", pattern, f.letter)
		}
		p.fields, p.has[f.unit] = append(p.fields, f), true
	}
	switch {
	case len(tokens) == 0:
		return nil, errors.New("the date pattern is empty")
	case p.has[yearDay] && (p.has[month] || p.has[day]):
		return nil, fmt.Errorf("date pattern %q: D is the day of the year; the day of the month is d", pattern)
	case p.has[hour] && p.has[halfDayHour], p.has[weekday] && !p.has[day] && !p.has[yearDay]:
		return nil, fmt.Errorf("date pattern %q: two hours, or a weekday without a day, are not supported", pattern)
	}
	return p, nil
}

func newField(tok token) field {
	f := fields[tok.letter]
	f.token = tok
	if f.unit == month && f.count >= 3 {
		f.names, f.digits = monthNames, 0
	}
	if f.digits > 0 || f.unit == milli {
		f.digits = min(max(f.digits, f.count), 18)
	}
	return f
}

// Parse reads all of text, and returns milliseconds since 1970.
func (p *Parser) Parse(text []byte) (int64, error) {
	values := [units]int{year: 1970, month: 1, day: 1}
	if p.has[month] || p.has[day] || p.has[yearDay] {
		values[year] = 2000 // so that 29 February exists
	}
	for i := range p.fields {
		f := &p.fields[i]
		value, width := p.read(f, text)
		if width == 0 {
			return 0, ErrMismatch
		}
		if value < f.min || value > f.max {
			return 0, ErrNoSuchTime
		}
		values[f.unit], text = value, text[width:]
	}
	if len(text) > 0 {
		return 0, ErrMismatch
	}
	return p.resolve(&values)
}

// read returns the value that text starts with and its width, 0 if there is none.
func (p *Parser) read(f *field, text []byte) (value, width int) {
	switch {
	case f.unit == literal:
		if len(text) > 0 && lower(text[0]) == lower(f.text[0]) {
			return 0, 1
		}
		return 0, 0
	case f.names != nil:
		value, width = readName(text, f.names)
		return f.min + value, width
	case f.unit == offset:
		return readOffset(text)
	case f.unit == milli:
		return readFraction(text, f.digits)
	}
	value, width = readNumber(text, f.digits)
	if f.unit == year && f.count == 2 {
		if width == 2 {
			value = p.firstYear + (value+100-p.firstYear%100)%100
		} else if f.digits == 2 {
			width = 0
		}
	}
	return value, width
}

func readNumber(text []byte, limit int) (value, width int) {
	for ; width < min(limit, len(text)) && '0' <= text[width] && text[width] <= '9'; width++ {
		value = value*10 + int(text[width]-'0')
	}
	return value, width
}

func readFraction(text []byte, limit int) (millis, width int) {
	_, width = readNumber(text, limit)
	millis, digits := readNumber(text, min(limit, 3))
	for ; digits < 3; digits++ {
		millis *= 10
	}
	return millis, width
}

// readName reads a name, whole or by its first three letters, in any case.
func readName(text []byte, names []string) (index, width int) {
	for i, name := range names {
		if len(text) == 0 || lower(text[0]) != lower(name[0]) {
			continue
		}
		for _, width := range [...]int{len(name), min(len(name), 3)} {
			if len(text) >= width && strings.EqualFold(string(text[:width]), name[:width]) {
				return i, width
			}
		}
	}
	return 0, 0
}

// readOffset reads Z, or a sign and hours, then perhaps minutes and seconds.
func readOffset(text []byte) (millis, width int) {
	switch {
	case len(text) > 0 && lower(text[0]) == 'z':
		return 0, 1
	case len(text) < 3 || text[0] != '+' && text[0] != '-':
		return 0, 0
	}
	hours, digits := readNumber(text[1:], 2)
	if digits != 2 || hours > 23 {
		return 0, 0
	}
	millis, width = hours*3_600_000, 3
	colons := 0
	if len(text) > width && text[width] == ':' {
		colons = 1
	}
	for _, scale := range [...]int{60_000, 1000} {
		if len(text) == width || colons == 1 && text[width] != ':' {
			break
		}
		value, digits := readNumber(text[width+colons:], 2)
		if digits+colons == 0 {
			break
		}
		if digits != 2 || value > 59 {
			return 0, 0
		}
		millis, width = millis+value*scale, width+colons+2
	}
	if text[0] == '-' {
		millis = -millis
	}
	return millis, width
}

func (p *Parser) resolve(v *[units]int) (int64, error) {
	date := time.Date(v[year], time.Month(v[month]), max(v[day], v[yearDay]), 0, 0, 0, 0, time.UTC)
	if p.has[yearDay] && date.Year() != v[year] || v[day] > 28 && date.Day() != v[day] {
		return 0, ErrNoSuchTime
	}
	wall := date.UnixMilli()
	if p.has[weekday] { // it wins over the day, within the same week
		wall += int64(v[weekday]-isoWeekday(date)) * dayMillis
	}
	hours := v[hour] % 24
	if !p.has[hour] {
		hours = v[halfDay]*12 + v[halfDayHour]%12
	} else if p.has[halfDay] {
		hours = v[halfDay]*12 + hours%12
	}
	wall += int64(((hours*60+v[minute])*60+v[second])*1000 + v[milli])
	if p.has[offset] {
		return wall - int64(v[offset]), nil
	}
	return inZone(wall, p.zone)
}

// inZone returns the first instant at which the zone's clocks show wall.
func inZone(wall int64, zone *time.Location) (int64, error) {
	offsetAt := func(instant int64) int64 {
		_, seconds := time.UnixMilli(instant).In(zone).Zone()
		return int64(seconds) * 1000
	}
	for _, near := range [...]int64{wall - dayMillis, wall + dayMillis} {
		if ahead := offsetAt(near); offsetAt(wall-ahead) == ahead {
			return wall - ahead, nil
		}
	}
	return 0, ErrNoSuchTime
}
