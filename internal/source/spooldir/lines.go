package spooldir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flumetail/internal/config"
	"flumetail/tailer/lines"
)

const (
	longestBOM  = 4
	replacement = string(utf8.RuneError)
)

// textLines makes an event of each line.
type textLines struct {
	cfg       *config.Spooldir
	input     encoding.Encoding
	output    *encoding.Encoder // nil for UTF-8
	splitters map[encoding.Encoding]*lines.Splitter
	encoded   []byte
}

func newTextLines(cfg *config.Spooldir) *textLines {
	t := &textLines{cfg: cfg, input: cfg.InputCharset.Encoding(), splitters: map[encoding.Encoding]*lines.Splitter{}}
	if cfg.OutputCharset != config.UTF8 {
		t.output = cfg.OutputCharset.Encoding().NewEncoder()
	}
	return t
}

// charset returns how to decode a file, nil if its bytes pass unchanged, and its BOM's length.
func (t *textLines) charset(f *file) (encoding.Encoding, int64, error) {
	head := make([]byte, longestBOM)
	n, err := f.handle.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	charset, bom := lines.Detect(head[:n], t.input)
	if charset == nil && (t.output != nil || t.cfg.DecodeErrorPolicy != config.DecodeFail) {
		charset = unicode.UTF8
	}
	return charset, int64(bom), nil
}

func (t *textLines) splitter(charset encoding.Encoding) *lines.Splitter {
	if t.splitters[charset] == nil {
		limit := max(lines.DefaultMax, min(t.cfg.MaxLineLength, 1<<28)*utf8.UTFMax)
		t.splitters[charset] = lines.NewSplitter(lines.Options{Max: limit, Charset: charset})
	}
	return t.splitters[charset]
}

func (t *textLines) cut(f *file, final bool, out *outbox) (position, error) {
	charset, bom, err := t.charset(f)
	if err != nil {
		return f.read, err
	}
	start, splitter := max(f.read.Offset, bom), t.splitter(charset)
	rest := f.info.Size - start
	if rest <= 0 && final {
		return position{Offset: f.info.Size}, nil
	}
	for size := int64(out.free()); rest > 0; size = min(4*size, int64(splitter.Enough())) {
		data, err := readAt(f, start, min(size, rest), out)
		if err != nil {
			return f.read, err
		}
		found := splitter.Split(data, out.room(), final && int64(len(data)) == rest)
		if len(found.Bodies) > 0 {
			return t.add(found, data, position{start, f.read.Skip}, charset, out)
		}
		if size >= rest || int64(len(data)) < size {
			break
		}
	}
	return f.read, nil
}

// add makes events of the lines that were found in data, which starts at the given position.
func (t *textLines) add(found *lines.Lines, data []byte, at position, charset encoding.Encoding, out *outbox) (position, error) {
	start := at.Offset
	for i, text := range found.Bodies {
		if charset != nil && t.cfg.DecodeErrorPolicy != config.DecodeReplace && bytes.Contains(text, []byte(replacement)) {
			sound := withoutBadBytes(text, data[found.Start(i):found.Ends[i]], charset)
			if len(sound) < len(text) && t.cfg.DecodeErrorPolicy == config.DecodeFail {
				return at, contentError{fmt.Errorf("the line at byte %d is not valid %v; correct inputCharset, or set decodeErrorPolicy to REPLACE or IGNORE", at.Offset, charset)}
			}
			text = sound
		}
		text = text[min(at.Skip, int64(len(text))):]
		for n := t.piece(text); n < len(text); n = t.piece(text) {
			at.Skip += int64(n)
			out.batch.MarkContinued(out.add(t.body(text[:n], charset, out), at))
			if text = text[n:]; out.full() {
				return at, nil
			}
		}
		at = position{Offset: start + int64(found.Ends[i])}
		if index := out.add(t.body(text, charset, out), at); slices.Contains(found.Continued, i) {
			out.batch.MarkContinued(index)
		}
	}
	return at, nil
}

// piece returns how many bytes of text fit in maxLineLength, which Flume counts in
// UTF-16 units. That is whole characters, and at least one.
func (t *textLines) piece(text []byte) (size int) {
	room := t.cfg.MaxLineLength
	if room == 0 || len(text) <= room {
		return len(text)
	}
	for size < len(text) {
		char, n := utf8.DecodeRune(text[size:])
		if room -= utf16.RuneLen(char); room < 0 && size > 0 {
			break
		}
		size += n
	}
	return size
}

// body returns text in the output charset, in memory that lasts until the batch is sent.
func (t *textLines) body(text []byte, charset encoding.Encoding, out *outbox) []byte {
	switch {
	case charset == nil || len(text) == 0:
		return text
	case t.output != nil:
		t.encoded = encode(t.encoded[:0], text, t.output)
		text = t.encoded
	}
	return out.batch.Copy(text)
}

// encode appends text. Like Java, it writes ? for a character that the charset lacks.
func encode(dst, text []byte, encoder *encoding.Encoder) []byte {
	for {
		var used int
		var err error
		if dst, used, err = transform.Append(encoder, dst, text); err == nil || used == len(text) {
			return dst
		}
		_, n := utf8.DecodeRune(text[used:])
		dst, text = append(dst, '?'), text[used+n:]
	}
}

// withoutBadBytes removes from the text decoded from raw each U+FFFD that stands
// for bad bytes, and keeps those that raw itself holds.
func withoutBadBytes(text, raw []byte, charset encoding.Encoding) []byte {
	genuine, _ := charset.NewEncoder().Bytes([]byte(replacement)) // perhaps after a BOM; empty if it has none
	decoder := charset.NewDecoder()
	var char [utf8.UTFMax]byte
	// nextIsGenuine decodes up to the next U+FFFD. One fills the room that it is given.
	nextIsGenuine := func() bool {
		for room := len(replacement); len(raw) > 0 && room <= len(char); {
			wrote, read, _ := decoder.Transform(char[:room], raw, true)
			source := raw[:read]
			if raw = raw[read:]; read == 0 {
				room++
				continue
			}
			if room = len(replacement); bytes.Contains(char[:wrote], []byte(replacement)) {
				return read > 1 && bytes.HasSuffix(genuine, source)
			}
		}
		return false
	}
	sound := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte(replacement))
		if sound, text = append(sound, before...), after; !found {
			return sound
		} else if nextIsGenuine() {
			sound = append(sound, replacement...)
		}
	}
}
