// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import "strings"

// Nearest returns the candidate closest to word, or "" if none is close.
// Letter case and the separators - _ . do not count.
func Nearest(word string, candidates []string) string {
	word = fold(word)
	best, least := "", min(len(word)/4+1, 4)+1
	for _, candidate := range candidates {
		folded := fold(candidate)
		if max(len(word)-len(folded), len(folded)-len(word)) >= least {
			continue
		}
		if d := distance(word, folded); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// Hint returns a clause that offers the nearest candidate, or "".
func Hint(word string, candidates []string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return Offer(nearest)
	}
	return ""
}

// Offer returns a clause that offers word.
func Offer(word string) string { return "; did you mean " + word + "?" }

func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_.", r) {
			return -1
		}
		return r
	}, strings.ToLower(word))
}

// distance is the Levenshtein distance.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j+1]+1, row[j]+1)
		}
	}
	return row[len(b)]
}
