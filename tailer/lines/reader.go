package lines

import (
	"bytes"
	"io"
	"slices"
)

// Reader cuts a stream into lines. Its buffer starts small, grows while reads
// fill it, and goes beyond 256 KiB only to hold one long line.
type Reader struct {
	source   io.Reader
	splitter *Splitter
	buffer   []byte
	used     int // bytes of buffer already returned as lines
	searched int // bytes after those that are known to end no line
	filled   bool
	err      error
}

// NewReader returns a Reader that cuts source with splitter.
func NewReader(source io.Reader, splitter *Splitter) *Reader {
	return &Reader{source: source, splitter: splitter}
}

// Next waits for a line, and returns it with all that have arrived, up to limit.
// When the source ends or fails, its unterminated rest is the last line, and the
// call after that returns the error. The lines are valid until the next call.
func (r *Reader) Next(limit int) (*Lines, error) {
	for {
		if rest := r.buffer[r.used:]; r.mayHoldLine(rest) {
			if lines := r.splitter.Split(rest, limit, r.err != nil); len(lines.Bodies) > 0 {
				r.used, r.searched = r.used+lines.Used(), 0
				return lines, nil
			}
		}
		if r.err != nil {
			return nil, r.err
		}
		r.fill()
	}
}

// Err returns the error that ended the source, as soon as it has been met.
func (r *Reader) Err() error { return r.err }

// mayHoldLine looks only at new bytes, so that a long line that trickles in is searched once.
func (r *Reader) mayHoldLine(rest []byte) bool {
	s := r.splitter
	fresh := rest[max(0, r.searched-2*s.Unit()):]
	r.searched = len(rest)
	return r.err != nil || len(rest) >= s.Enough() ||
		bytes.Contains(fresh, s.lf) || s.options.LoneCR && bytes.Contains(fresh, s.cr)
}

func (r *Reader) fill() {
	const smallest, largest = 4 << 10, 256 << 10
	if r.used > 0 {
		r.buffer, r.used = append(recycle(r.buffer), r.buffer[r.used:]...), 0
	}
	room := smallest
	if r.filled {
		room = max(room, min(2*cap(r.buffer), largest)-len(r.buffer))
	}
	r.buffer = slices.Grow(r.buffer, room)
	var n int
	n, r.err = r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
	r.filled = len(r.buffer) == cap(r.buffer)
}
