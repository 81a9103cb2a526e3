package lines

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/simplifiedchinese"
)

func TestLastEndIgnoresBytesAstrideCharacters(t *testing.T) {
	if got := NewSplitter(Options{Charset: utf16LE}).LastEnd([]byte("a\x00\n\x00\x01\n\x00\x01")); got != 4 {
		t.Fatalf("got %d", got)
	}
}

func TestReaderReturnsTheRestBeforeTheError(t *testing.T) {
	broken := errors.New("broken")
	reader := NewReader(io.MultiReader(strings.NewReader("rest"), iotest.ErrReader(broken)), NewSplitter(Options{}))
	if found, err := reader.Next(9); err != nil || string(found.Bodies[0]) != "rest" || !errors.Is(reader.Err(), broken) {
		t.Fatalf("got %v, %v", found, err)
	}
	if _, err := reader.Next(9); !errors.Is(err, broken) {
		t.Fatalf("got %v", err)
	}
}

var loads = map[string]struct {
	options Options
	line    string
}{
	"LF":     {Options{}, strings.Repeat("x", 127) + "\n"},
	"CRLF":   {Options{}, strings.Repeat("x", 126) + "\r\n"},
	"UTF-16": {Options{Charset: utf16LE}, strings.Repeat("x\x00", 63) + "\n\x00"},
	"GBK":    {Options{Charset: simplifiedchinese.GBK}, strings.Repeat("\xc8\xd5", 63) + "x\n"},
}

func TestWarmSplitterAllocatesNothing(t *testing.T) {
	for name, load := range loads {
		s, data := NewSplitter(load.options), []byte(strings.Repeat(load.line, 100))
		if n := testing.AllocsPerRun(10, func() { s.Split(data, math.MaxInt, false) }); n > 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	for name, load := range loads {
		b.Run(name, func(b *testing.B) {
			s, data := NewSplitter(load.options), []byte(strings.Repeat(load.line, 2048))
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				s.Split(data, math.MaxInt, false)
			}
		})
	}
}
