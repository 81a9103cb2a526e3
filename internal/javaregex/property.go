package javaregex

import (
	"strings"
	"unicode"
)

// Sets are written as pairs of first and last characters.
const (
	terminators     = "\n\n\r\r\u0085\u0085\u2028\u2029"
	verticalSpace   = "\n\r\u0085\u0085\u2028\u2029"
	horizontalSpace = "\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000"
)

var posixClasses = map[string]string{
	"ASCII": "\x00\x7f", "Alnum": "09AZaz", "Alpha": "AZaz", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
	"Digit": "09", "Graph": "!~", "Lower": "az", "Print": " ~", "Punct": "!/:@[`{~", "Space": "\t\r  ",
	"Upper": "AZ", "XDigit": "09AFaf",
}

// blocks has the Unicode blocks that log patterns name; Go has no table of them.
var blocks = map[string]string{
	"BASICLATIN": "\x00\x7f", "LATIN1SUPPLEMENT": "\u0080\u00ff", "GREEK": "\u0370\u03ff", "CYRILLIC": "\u0400\u04ff",
	"HEBREW": "\u0590\u05ff", "ARABIC": "\u0600\u06ff", "THAI": "\u0e00\u0e7f", "HIRAGANA": "\u3040\u309f",
	"KATAKANA": "\u30a0\u30ff", "CJKUNIFIEDIDEOGRAPHS": "\u4e00\u9fff", "HANGULSYLLABLES": "\uac00\ud7af",
	"COMBININGDIACRITICALMARKS": "\u0300\u036f", "CJKSYMBOLSANDPUNCTUATION": "\u3000\u303f",
	"HALFWIDTHANDFULLWIDTHFORMS": "\uff00\uffef",
}

// shorthand returns the set of \d, \h, \s, \v or \w.
func shorthand(letter rune, f flags) set {
	wide := f&unicodeClasses != 0
	switch {
	case letter == 'h':
		return ranges(horizontalSpace)
	case letter == 'v':
		return ranges(verticalSpace)
	case letter == 'd':
		return posixClass("Digit", f)
	case letter == 's':
		return posixClass("Space", f)
	case wide:
		return union(binaryProperty("ALNUM", f), tables(unicode.M, unicode.Pc, unicode.Join_Control))
	}
	return ranges("09AZ__az")
}

// property returns the set of \p{name}, or nil.
func property(name string, f flags) set {
	if key, value, ok := strings.Cut(name, "="); ok {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return block(value)
		case "gc", "general_category":
			return category(value, f)
		}
		return nil
	}
	if rest, ok := strings.CutPrefix(name, "In"); ok {
		return block(rest)
	}
	if rest, ok := strings.CutPrefix(name, "Is"); ok {
		return union(binaryProperty(strings.ToUpper(rest), f), category(rest, f), script(rest))
	}
	if _, ok := posixClasses[name]; ok {
		return posixClass(name, f)
	}
	return category(name, f)
}

func posixClass(name string, f flags) set {
	switch {
	case f&unicodeClasses != 0:
		return binaryProperty(strings.ToUpper(name), f)
	case f&ignoreCase != 0 && (name == "Lower" || name == "Upper"):
		name = "Alpha"
	}
	return ranges(posixClasses[name])
}

func category(name string, f flags) set {
	switch name {
	case "Lu", "Ll", "Lt":
		if f&ignoreCase != 0 {
			name = "LC"
		}
	case "LD", "javaLetterOrDigit":
		return tables(unicode.L, unicode.Nd)
	case "javaLowerCase", "javaUpperCase", "javaAlphabetic", "javaIdeographic", "javaLetter", "javaDigit":
		return binaryProperty(strings.ToUpper(strings.TrimPrefix(name, "java")), f)
	case "javaWhitespace":
		return union(tables(unicode.Z), ranges("\t\r\x1c\x1f")).and(ranges("\u00a0\u00a0\u2007\u2007\u202f\u202f").not())
	case "javaSpaceChar":
		name = "Z"
	case "javaISOControl":
		name = "Cc"
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table)
	}
	return nil
}

func binaryProperty(name string, f flags) set {
	lower := []*unicode.RangeTable{unicode.Ll, unicode.Other_Lowercase}
	upper := []*unicode.RangeTable{unicode.Lu, unicode.Other_Uppercase}
	if f&ignoreCase != 0 {
		lower = append(append(lower, upper...), unicode.Lt)
		upper = lower
	}
	switch name {
	case "ALPHA", "ALPHABETIC":
		return tables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "ALNUM":
		return union(binaryProperty("ALPHA", f), tables(unicode.Nd))
	case "ASCII":
		return ranges(posixClasses[name])
	case "CNTRL", "CONTROL":
		return tables(unicode.Cc)
	case "DIGIT":
		return tables(unicode.Nd)
	case "IDEOGRAPHIC":
		return tables(unicode.Ideographic)
	case "LETTER":
		return tables(unicode.L)
	case "LOWER", "LOWERCASE":
		return tables(lower...)
	case "UPPER", "UPPERCASE":
		return tables(upper...)
	case "PUNCT", "PUNCTUATION":
		return tables(unicode.P)
	case "SPACE", "WHITESPACE", "WHITE_SPACE":
		return tables(unicode.White_Space)
	}
	return nil
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return tables(table)
		}
	}
	return nil
}

func block(name string) set {
	return ranges(blocks[strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToUpper(name))])
}
