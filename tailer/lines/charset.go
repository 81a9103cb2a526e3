package lines

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// Detect returns the charset of a file that starts with head, and the length of
// its BOM. A BOM overrides the configured charset. nil stands for UTF-8 and for
// raw bytes, neither of which is converted.
func Detect(head []byte, configured encoding.Encoding) (charset encoding.Encoding, bom int) {
	if configured == unicode.UTF8 {
		configured = nil
	}
	if configured != nil {
		// GB18030 and UTF-32 have BOMs of their own, of four bytes.
		if own := encode(configured, "\ufeff"); len(own) == 4 && bytes.HasPrefix(head, own) {
			return configured, len(own)
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\ufeff")):
		return nil, 3
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}):
		return utf16LE, 2
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}):
		return utf16BE, 2
	}
	return configured, 0
}

// encode returns one character's bytes, without the BOM that an encoder may put first.
func encode(charset encoding.Encoding, char string) []byte {
	once, errOnce := charset.NewEncoder().String(char)
	twice, errTwice := charset.NewEncoder().String(char + char)
	if errOnce != nil || errTwice != nil {
		return []byte(char)
	}
	return []byte(twice[len(once):])
}

// decoder converts lines to UTF-8. A nil decoder passes them through.
type decoder struct {
	transformer transform.Transformer
	text        []byte // the bodies of the current split
}

func newDecoder(charset encoding.Encoding) *decoder {
	return &decoder{transformer: charset.NewDecoder().Transformer}
}

func (d *decoder) reset() {
	if d != nil {
		d.text = recycle(d.text)
	}
}

// recycle empties a buffer, and lets it go if a rare long line has made it large.
func recycle(buffer []byte) []byte {
	if cap(buffer) > 2<<20 {
		return nil
	}
	return buffer[:0]
}

func (d *decoder) line(raw []byte) []byte {
	if d == nil {
		return raw
	}
	body, _ := d.convert(raw, true)
	return body
}

// piece returns the characters that fit in the first limit bytes of raw, and at least one.
func (d *decoder) piece(raw []byte, limit int) (body []byte, used int) {
	if d == nil {
		for back := limit; back > max(0, limit-utf8.UTFMax); back-- {
			if utf8.RuneStart(raw[back]) {
				return raw[:back:back], back
			}
		}
		return raw[:limit:limit], limit
	}
	for ; used == 0; limit++ {
		body, used = d.convert(raw[:limit], limit == len(raw))
	}
	return body, used
}

func (d *decoder) convert(raw []byte, whole bool) (body []byte, used int) {
	start := len(d.text)
	d.transformer.Reset()
	for {
		d.text = slices.Grow(d.text, len(raw)-used+2*utf8.UTFMax)
		wrote, read, err := d.transformer.Transform(d.text[len(d.text):cap(d.text)], raw[used:], whole)
		d.text, used = d.text[:len(d.text)+wrote], used+read
		if errors.Is(err, transform.ErrShortDst) {
			continue
		}
		if whole && used < len(raw) {
			d.text, used = utf8.AppendRune(d.text, utf8.RuneError), len(raw)
		}
		return d.text[start:len(d.text):len(d.text)], used
	}
}
