package javatime

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"flumetail/internal/testkit"
)

const zoneName = "America/New_York"

func zone(t testing.TB) *time.Location {
	location, err := time.LoadLocation(zoneName)
	testkit.Must(t, err)
	return location
}

// dates are Joda-Time's results, in UTC; empty for an error.
var dates = []struct{ pattern, text, want string }{
	{"yyyy-MM-dd HH:mm", "2012-10-18 18:47", "2012-10-18T22:47:00Z"},
	{"yyyy-MM-dd HH:mm:ss,SSS", "2024-01-02 03:04:05,678", "2024-01-02T08:04:05.678Z"},
	{"yyyy-MM-dd HH:mm:ss.SSS", "2024-1-2 3:4:5.6", "2024-01-02T08:04:05.6Z"},
	{"yyyy-MM-dd'T'HH:mm:ss.SSSSSSZZ", "2024-01-02t03:04:05.678999+05:30", "2024-01-01T21:34:05.678Z"},
	{"YYYY-MM-dd'T'HH:mm:ssZ", "2024-01-02T03:04:05Z", "2024-01-02T03:04:05Z"},
	{"dd/MMM/yyyy:HH:mm:ss Z", "10/Oct/2000:13:55:36 -0700", "2000-10-10T20:55:36Z"},
	{"yyyyMMddHHmmssSSS", "20240229235959001", "2024-03-01T04:59:59.001Z"},
	{"yyMMdd HHmmss", "240229 010203", "2024-02-29T06:02:03Z"},
	{"dd.MM.yy", "01.02.99", "1999-02-01T05:00:00Z"},
	{"dd.MM.yy", "01.02.2024", "2024-02-01T05:00:00Z"},
	{"MMM d HH:mm:ss", "feb 29 01:02:03", "2000-02-29T06:02:03Z"},
	{"MMMM d, yyyy h:mm a", "March 5, 2024 12:30 AM", "2024-03-05T05:30:00Z"},
	{"MMM d, yyyy KK:mm a", "SEPTEMBER 5, 2024 00:30 pm", "2024-09-05T16:30:00Z"},
	{"yyyy-MM-dd hh:mm", "2024-01-02 12:00", "2024-01-02T05:00:00Z"},
	{"yyyy-MM-dd HH:mm a", "2024-01-02 15:00 PM", "2024-01-02T20:00:00Z"},
	{"yyyy-MM-dd kk", "2024-01-02 24", "2024-01-02T05:00:00Z"},
	{"EEE MMM dd HH:mm:ss yyyy", "Tue Mar 05 01:02:03 2024", "2024-03-05T06:02:03Z"},
	{"EEEE yyyy-MM-dd", "Sunday 2024-01-30", "2024-02-04T05:00:00Z"},
	{"yyyy-MM-dd e", "2024-01-30 2", "2024-01-30T05:00:00Z"},
	{"yyyy-DDD", "2024-366", "2024-12-31T05:00:00Z"},
	{"HH:mm Z", "01:02 +01", "1970-01-01T00:02:00Z"},
	{"yyyy", "2024", "2024-01-01T05:00:00Z"},
	{"yyyy年MM月dd日", "2024年01月02日", "2024-01-02T05:00:00Z"},
	{"H 'o''clock'", "5 o'clock", "1970-01-01T10:00:00Z"},
	{"yyyy-MM-dd HH:mm", "2024-11-03 01:30", "2024-11-03T05:30:00Z"}, // occurs twice
	{"yyyy-MM-dd HH:mm", "2024-03-10 02:30", ""},                     // never occurs
	{"yyyy-MM-dd", "2023-02-29", ""},
	{"yyyy-MM-dd", "2024-13-01", ""},
	{"yyyy-DDD", "2023-366", ""},
	{"yyyy-MM-dd", "2024-01-02 ", ""},
	{"yyyy-MM-dd", "2024-01", ""},
	{"yyyy-MM-dd", "", ""},
	{"MMM d", "Mar  5", ""},
	{"HH:mm:ss", "23:59:60", ""},
	{"hh:mm", "13:00", ""},
	{"ss.SSS", "01.1234", ""},
	{"HH Z", "01 +1", ""},
}

// formats are SimpleDateFormat's results for the instant formatted.
var formats = []struct{ pattern, want string }{
	{"yyyy-MM-dd", "2024-03-05"},
	{"yyyyMMddHHmmssSSS", "20240305000708009"},
	{"y yy M d D S", "2024 24 3 5 65 9"},
	{"EEE EEEE u MMM MMMM", "Tue Tuesday 2 Mar March"},
	{"H k K h a", "0 24 0 12 AM"},
	{"Z X XX XXX", "-0500 -05 -0500 -05:00"},
	{"'day' d, ''yy", "day 5, '24"},
}

var formatted = time.Date(2024, 3, 5, 5, 7, 8, 9e6, time.UTC)

func TestParse(t *testing.T) {
	for _, c := range dates {
		p, err := Compile(c.pattern, zone(t))
		testkit.Must(t, err)
		got := ""
		if millis, err := p.Parse([]byte(c.text)); err == nil {
			got = time.UnixMilli(millis).UTC().Format(time.RFC3339Nano)
		}
		if got != c.want {
			t.Errorf("%q as %q = %q, want %q", c.text, c.pattern, got, c.want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for pattern, reason := range map[string]string{
		"":                 "empty",
		"yyyy-MM-ddTHH":    "letter T",
		"HH:mm z":          "letter z",
		"xxxx-ww":          "letter x",
		"HH ZZZ":           "zone names",
		"yyyy 'at":         "quote",
		"yyyy-mm-dd HH:mm": "second time",
		"yyyy-MM-DD":       "day of the year",
		"EEE HH":           "weekday",
	} {
		if _, err := Compile(pattern, time.UTC); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%q: got %v, want an error with %q", pattern, err, reason)
		}
	}
}

func TestFormat(t *testing.T) {
	for _, c := range formats {
		if got, err := Format(c.pattern, formatted.In(zone(t))); got != c.want || err != nil {
			t.Errorf("%q = %q, %v; want %q", c.pattern, got, err, c.want)
		}
	}
	for _, pattern := range []string{"YYYY", "XXXX", "'"} {
		if got, err := Format(pattern, formatted); err == nil {
			t.Errorf("%q gave %q", pattern, got)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	for _, c := range dates {
		f.Add(c.pattern, c.text)
	}
	location := zone(f)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		_, _ = Format(pattern, formatted) // must not panic
		p, err := Compile(pattern, location)
		if err != nil {
			return
		}
		if _, err := p.Parse([]byte(text)); err == nil {
			if _, err := p.Parse([]byte(text + "\x00")); err == nil {
				t.Errorf("%q reads %q with more after it", pattern, text)
			}
		}
	})
}
