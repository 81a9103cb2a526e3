package lines

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode/utf32"
)

var charsets = []struct {
	encoding encoding.Encoding
	lf, cr   string
}{
	{nil, "\n", "\r"},
	{utf16LE, "\n\x00", "\r\x00"},
	{utf16BE, "\x00\n", "\x00\r"},
	{utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), "\n\x00\x00\x00", "\r\x00\x00\x00"},
	{simplifiedchinese.GBK, "\n", "\r"},
	{simplifiedchinese.GB18030, "\n", "\r"},
	{japanese.ShiftJIS, "\n", "\r"},
	{charmap.ISO8859_1, "\n", "\r"},
}

// line is a line or a piece of one.
type line struct {
	body      string
	end       int
	continued bool
}

func collect(found *Lines, offset int) (all []line) {
	for i, body := range found.Bodies {
		all = append(all, line{string(body), offset + found.Ends[i], slices.Contains(found.Continued, i)})
	}
	return all
}

// naive splits one code unit at a time, and knows no longest line.
func naive(data, lf, cr string, options Options) (all []line) {
	start := 0
	add := func(end, next int) {
		body := data[start:end]
		if options.Charset != nil {
			body, _ = options.Charset.NewDecoder().String(body)
		}
		all, start = append(all, line{body: body, end: next}), next
	}
	for at := 0; at < len(data); at = max(start, at+len(lf)) {
		switch rest := data[at:]; {
		case strings.HasPrefix(rest, cr+lf):
			if options.KeepCR {
				add(at+len(cr), at+2*len(lf))
			} else {
				add(at, at+2*len(lf))
			}
		case strings.HasPrefix(rest, lf), options.LoneCR && strings.HasPrefix(rest, cr):
			add(at, at+len(lf))
		}
	}
	if start < len(data) {
		add(len(data), len(data))
	}
	return all
}

func rejoin(pieces []line) (all []line) {
	var body strings.Builder
	for _, piece := range pieces {
		if body.WriteString(piece.body); !piece.continued {
			all = append(all, line{body: body.String(), end: piece.end})
			body.Reset()
		}
	}
	return all
}

func addSeeds(f *testing.F) {
	for i, text := range []string{
		"", "\n", "a\r\nb\rc\n\r", "one\n\ntwo", "\r\r\n\r\n", "日本語\nਊ\u0a00\u0100\u0d00\n😀😀", "a\xff\xfe\n\x81",
		strings.Repeat("x", 255) + "\r\n" + strings.Repeat("é", 600) + "\rz",
	} {
		for charset := range charsets {
			for _, longest := range []uint16{0, 1, 5} {
				f.Add([]byte(text), uint8(charset), uint8(i+charset), longest, uint8(i))
			}
		}
	}
}

// fuzzed makes a case of fuzzed values. Half the cases are valid text in their charset.
func fuzzed(data []byte, charset, flags uint8, longest uint16) (input []byte, options Options, want []line) {
	c := charsets[int(charset)%len(charsets)]
	options = Options{Max: int(longest), Charset: c.encoding, KeepCR: flags&1 != 0, LoneCR: flags&2 != 0}
	if c.encoding != nil && flags&4 != 0 {
		data, _ = encoding.ReplaceUnsupported(c.encoding.NewEncoder()).Bytes(bytes.ToValidUTF8(data, nil))
	}
	return data, options, naive(string(data), c.lf, c.cr, options)
}

func FuzzSplit(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte, charset, flags uint8, longest uint16, cut uint8) {
		data, options, want := fuzzed(data, charset, flags, longest)
		s := NewSplitter(options)
		pieces := collect(s.Split(data, math.MaxInt, true), 0)
		if got := rejoin(pieces); !slices.Equal(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
		start := 0
		for _, piece := range pieces {
			const longestCharacter = 4
			if longest > 0 && (options.Charset == nil && len(piece.body) > options.Max ||
				piece.end-start > max(options.Max, 2*longestCharacter)+2*s.Unit()) {
				t.Fatalf("%#v from %d is longer than %d", piece, start, longest)
			}
			start = piece.end
		}
		// What is cut from a file that is still growing must never prove wrong.
		early := collect(s.Split(data[:min(len(data), int(cut))], math.MaxInt, false), 0)
		if len(early) > len(pieces) || !slices.Equal(early, pieces[:len(early)]) {
			t.Fatalf("the first %d bytes give %#v, all give %#v", cut, early, pieces)
		}
	})
}

type chunks struct {
	io.Reader
	size int
}

func (c chunks) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

func FuzzReader(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte, charset, flags uint8, longest uint16, chunk uint8) {
		data, options, _ := fuzzed(data, charset, flags, longest)
		want := collect(NewSplitter(options).Split(data, math.MaxInt, true), 0)
		reader := NewReader(chunks{bytes.NewReader(data), 1 + int(chunk)}, NewSplitter(options))
		var got []line
		for offset, limit := 0, 1+int(flags>>3); ; {
			found, err := reader.Next(limit)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil || len(found.Bodies) == 0 || len(found.Bodies) > limit {
				t.Fatalf("Next(%d) = %v, %v", limit, found, err)
			}
			got, offset = append(got, collect(found, offset)...), offset+found.Used()
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %#v, want %#v", got, want)
		}
	})
}
