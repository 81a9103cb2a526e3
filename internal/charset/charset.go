// Package charset finds character sets by the names that Java knows them by.
package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

// javaNames maps Java's own aliases, in lower case and without - and _, to IANA names.
var javaNames = map[string]string{
	"utf8": "UTF-8", "utf16": "UTF-16", "utf16le": "UTF-16LE", "utf16be": "UTF-16BE",
	"unicode": "UTF-16", "unicodebig": "UTF-16",
	"unicodebigunmarked": "UTF-16BE", "unicodelittleunmarked": "UTF-16LE",
	"ascii": "US-ASCII", "latin1": "ISO-8859-1", "88591": "ISO-8859-1",
	"gb2312": "GBK", "euccn": "GBK", "mswin936": "GBK", // GBK is a superset of GB2312
	"sjis": "Shift_JIS", "shiftjis": "Shift_JIS", "ms932": "Shift_JIS", "cp932": "Shift_JIS", "windows31j": "Shift_JIS",
	"eucjp": "EUC-JP", "iso2022jp": "ISO-2022-JP",
	"euckr": "EUC-KR", "ms949": "EUC-KR", "cp949": "EUC-KR", "ksc5601": "EUC-KR",
	"ms950": "Big5", "cp950": "Big5", "big5hkscs": "Big5",
	"koi8r": "KOI8-R", "koi8u": "KOI8-U", "ms874": "windows-874", "tis620": "windows-874", "macroman": "macintosh",
}

// Lookup returns the encoding with a Java or IANA name, in any letter case.
func Lookup(name string) (encoding.Encoding, error) {
	enc, err := ianaindex.IANA.Encoding(ianaName(name))
	if err != nil || enc == nil {
		return nil, fmt.Errorf("character set %q is not supported; some that are: UTF-8, UTF-16, ISO-8859-1, windows-1252, GBK, GB18030, Big5, Shift_JIS, EUC-KR", name)
	}
	return enc, nil
}

// Canonical returns the usual name of a character set, as in "UTF-8" for "utf8".
func Canonical(name string) (string, error) {
	enc, err := Lookup(name)
	if err != nil {
		return "", err
	}
	return ianaindex.MIME.Name(enc)
}

func ianaName(name string) string {
	bare := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	if iana, ok := javaNames[bare]; ok {
		return iana
	}
	if part, ok := strings.CutPrefix(bare, "iso8859"); ok && len(part) <= 2 {
		return "ISO-8859-" + part
	}
	if digit, ok := strings.CutPrefix(bare, "cp125"); ok {
		return "windows-125" + digit
	}
	return name
}
