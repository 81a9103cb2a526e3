package source

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

type chunks struct {
	io.Reader
	size int
}

func (c chunks) Read(p []byte) (int, error) { return c.Reader.Read(p[:min(len(p), c.size)]) }

// FuzzCommandOutput checks that lines and pieces add up to the input, however it arrives.
func FuzzCommandOutput(f *testing.F) {
	f.Add([]byte("a\r\nb\r\r\nlonger line\n\nlast"), uint16(0), uint16(3), uint8(0))
	f.Add([]byte("a\n"+strings.Repeat("日", 900)), uint16(5000), uint16(2000), uint8(40))
	f.Add([]byte(strings.Repeat("\r\n", 99)), uint16(65535), uint16(0), uint8(200))
	lineEnd := regexp.MustCompile("\r\n?")
	f.Fuzz(func(t *testing.T, text []byte, chunk, limit uint16, repeats uint8) {
		text = bytes.Repeat(text, 1+int(repeats))
		in := newLineReader(t.Context(), &lineFeeds{in: chunks{bytes.NewReader(text), 1 + int(chunk)}}, 4+int(limit), nil)
		var got []byte
		for in.fill() {
			for line, cut := range in.lines() {
				if len(line) > in.limit || bytes.ContainsAny(line, "\r\n") {
					t.Fatalf("line %q", line)
				}
				if got = append(got, line...); !cut {
					got = append(got, '\n')
				}
			}
		}
		want := lineEnd.ReplaceAll(text, []byte("\n"))
		if len(want) > 0 && !bytes.HasSuffix(want, []byte("\n")) {
			want = append(want, '\n')
		}
		if !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestLongLineIsCutWhenMemoryIsShort(t *testing.T) {
	l, _ := startEcho(t, loopback(t))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	testkit.Must(t, l.reserve(ended, memoryBudget-2*smallRequest))
	in := newLineReader(ended, strings.NewReader(strings.Repeat("x", 3*smallRequest)), maxLineBytes, l)
	var sizes []int
	for in.fill() {
		for line := range in.lines() {
			sizes = append(sizes, len(line))
		}
	}
	in.close()
	if !slices.Equal(sizes, []int{2 * smallRequest, smallRequest}) || l.reserve(ended, 2*smallRequest) != nil {
		t.Errorf("lines of %v bytes, or the memory was not returned", sizes)
	}
}
