package tailer

import (
	"cmp"
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// stamp is the kind of suffix that rotation gives a name.
type stamp uint8

const (
	unstamped stamp = iota // a.log.gz
	dated                  // a.log-20270102, a-2027-01-02.log
	numbered               // a.log.1, a.1.log
	dubious                // a-1.log, which is as often another writer's live file
)

const (
	digits     = "0123456789"
	separators = "._-"
)

var date = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^((19|20)\d\d[._-]?(0[1-9]|1[0-2])|\d\d-\d\d-(19|20)\d\d)`)
})

// liveNames yields the names that name may be a generation of, the longest suffix first.
func liveNames(name string) iter.Seq2[string, stamp] {
	return func(yield func(string, stamp) bool) {
		plain, compressed := strings.CutSuffix(name, ".gz")
		stem, extension := plain, filepath.Ext(plain)
		if extension == "" || strings.Contains(digits, plain[len(plain)-1:]) {
			extension = ""
		}
		stem = strings.TrimSuffix(stem, extension)
		for at := max(1, len(strings.TrimRight(stem, digits+separators+"T:"))); at < len(stem)-1; at++ {
			if !strings.Contains(separators, stem[at:at+1]) {
				continue
			}
			kind := numbered
			switch suffix := stem[at+1:]; {
			case len(suffix) >= 6 && date().MatchString(suffix):
				kind = dated
			case strings.Trim(suffix, digits) != "":
				continue
			case extension != "" && stem[at] != '.':
				kind = dubious
			}
			if !yield(stem[:at]+extension, kind) {
				return
			}
		}
		if compressed && plain != "" {
			yield(plain, unstamped)
		}
	}
}

// stampOf returns the kind of suffix with which a rotation may have made one name of another.
func stampOf(name, live string) (stamp, bool) {
	if stem := len(live) - len(filepath.Ext(live)); len(name) <= len(live) || name[:stem] != live[:stem] {
		return 0, false // saves parsing most names in a large folder
	}
	for candidate, kind := range liveNames(name) {
		if candidate == live {
			return kind, true
		}
	}
	return 0, false
}

func derivesFrom(name, live string) bool {
	_, ok := stampOf(name, live)
	return ok
}

// seriesOf returns the name that all generations of a log have in common. A date
// always makes a generation; a number only of a name that is live.
func seriesOf(name string, isLive func(string) bool) string {
	for live, kind := range liveNames(name) {
		if kind == dated || kind == unstamped || isLive(live) {
			return seriesOf(live, isLive)
		}
	}
	return name
}

// compareSuffixes orders two generations of the same age: a.log.10 is older than
// a.log.9, an earlier date than a later one, and a file than its compressed copy.
func compareSuffixes(a, b string) int {
	for _, kind := range liveNames(a) {
		plainA, plainB := strings.TrimSuffix(a, ".gz"), strings.TrimSuffix(b, ".gz")
		if kind == numbered && plainA != plainB {
			return cmp.Or(cmp.Compare(len(plainB), len(plainA)), cmp.Compare(plainB, plainA))
		}
		break
	}
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	number := func(s string) int { return len(s) - len(strings.TrimLeft(s, digits)) } // a counter after a date: 9 before 10
	return cmp.Or(cmp.Compare(number(a[same:]), number(b[same:])), cmp.Compare(a, b))
}
