package javaregex

import (
	"cmp"
	"slices"
	"unicode"
)

// set is a set of characters: sorted ranges that neither overlap nor touch.
type set []charRange

type charRange struct{ lo, hi rune }

// ranges returns the set of the given pairs of first and last characters.
func ranges(pairs string) set {
	var s set
	for pair := range slices.Chunk([]rune(pairs), 2) {
		s = append(s, charRange{pair[0], pair[1]})
	}
	return union(s)
}

func tables(list ...*unicode.RangeTable) set {
	var s set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, charRange{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, charRange{r, r})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b charRange) int { return cmp.Compare(a.lo, b.lo) })
	merged := all[:0]
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && r.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s set) not() set {
	var others set
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			others = append(others, charRange{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, charRange{next, unicode.MaxRune})
	}
	return others
}

func (s set) and(other set) set { return union(s.not(), other.not()).not() }

func (s set) contains(c rune) bool {
	for len(s) > 1 { // a library's search would cost a call for each step
		if half := len(s) / 2; c < s[half].lo {
			s = s[:half]
		} else {
			s = s[half:]
		}
	}
	return len(s) == 1 && s[0].lo <= c && c <= s[0].hi
}

// beyondASCII reports whether s has any character that takes several bytes.
func (s set) beyondASCII() bool { return len(s) > 0 && s[len(s)-1].hi > unicode.MaxASCII }

// folded returns the characters that lo to hi match under the flags.
func folded(lo, hi rune, f flags) set {
	s := set{{lo, hi}}
	if f&ignoreCase == 0 {
		return s
	}
	fold := func(c rune) rune { return unicode.ToLower(unicode.ToUpper(c)) }
	if f&unicodeCase != 0 && lo == hi {
		lo, hi = fold(lo), fold(hi)
	}
	for _, cased := range unicode.CaseRanges {
		if f&unicodeCase == 0 && cased.Lo > unicode.MaxASCII {
			break
		}
		for c := rune(cased.Lo); c <= rune(cased.Hi); c++ {
			if upper, lower := unicode.ToUpper(c), fold(c); lo <= upper && upper <= hi || lo <= lower && lower <= hi {
				s = append(s, charRange{c, c})
			}
		}
	}
	return union(s)
}
