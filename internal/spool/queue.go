package spool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A segment's name is its start in hexadecimal, this suffix, and the format's version.
const segmentSuffix = ".spool"

// place is a point between records.
type place struct {
	offset int64
	event  int64 // the number of the next event
}

// lease is a record that has been read and is not yet delivered.
type lease struct {
	place
	count int
}

// queue is what is known of a spool's folder.
type queue struct {
	dir        string
	segments   []segment
	read, tail place
	leases     []lease
	delivered  map[ID]int // leading events, of records from the head on
	reader     reader
}

// findings is what load saw that is worth repairing or telling.
type findings struct {
	badCursor bool
	torn      struct {
		segment  int64
		at, size int64
	}
}

// head is the first record that is not wholly delivered.
func (q *queue) head() place {
	if len(q.leases) > 0 {
		return q.leases[0].place
	}
	return q.read
}

// Size returns what has not been delivered.
func (q *queue) Size() Size {
	head := q.head()
	if head.offset == q.tail.offset {
		return Size{}
	}
	events := q.tail.event - head.event
	for _, count := range q.delivered {
		events -= int64(count)
	}
	return Size{Bytes: q.tail.offset - head.offset, Events: max(events, 0)}
}

func (q *queue) path(start int64) string {
	return filepath.Join(q.dir, fmt.Sprintf("%016x%s%d", start, segmentSuffix, version))
}

// load reads the cursor, the last segment and one record at the head, however
// large the spool is. It changes no file.
func (q *queue) load() (f findings, err error) {
	defer q.reader.close()
	saved, err := readCursor(q.dir)
	f.badCursor = errors.Is(err, errBadCursor)
	if err != nil && !f.badCursor {
		return f, err
	}
	if err := q.list(); err != nil {
		return f, err
	}
	if err := q.findTail(&f); err != nil {
		return f, err
	}

	// Segments are removed before the cursor is saved, so it may be behind them.
	// New records must never get offsets of which it speaks.
	q.tail.offset = max(q.tail.offset, saved.Head)
	q.delivered = map[ID]int{}
	for id, count := range saved.Delivered {
		q.tail.offset = max(q.tail.offset, int64(id)+1)
		q.delivered[id] = count
	}
	q.read = q.tail
	if at := slices.IndexFunc(q.segments, func(s segment) bool { return s.end > saved.Head }); at >= 0 {
		q.read.offset = max(saved.Head, q.segments[at].start)
		if err := q.findHeadEvent(q.segments[at:]); err != nil {
			return f, err
		}
	}
	q.forgetPassed()
	return f, nil
}

func (q *queue) list() error {
	entries, err := os.ReadDir(q.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		digits, format, ok := strings.Cut(entry.Name(), segmentSuffix)
		start, startErr := strconv.ParseUint(digits, 16, 62)
		v, versionErr := strconv.Atoi(format)
		if !ok || len(digits) != 16 || startErr != nil || versionErr != nil {
			continue
		}
		if v != version {
			return unknownVersion(v)
		}
		info, err := os.Stat(q.path(int64(start))) // on Windows a listing lags behind an open file
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if n := len(q.segments); n > 0 {
			// A failed write that could not be cut off lies under the next segment.
			q.segments[n-1].end = min(q.segments[n-1].end, int64(start))
		}
		if info.Size() > 0 {
			q.segments = append(q.segments, segment{q.path(int64(start)), int64(start), int64(start) + info.Size()})
		}
	}
	return nil
}

func (q *queue) findTail(f *findings) error {
	if len(q.segments) == 0 {
		return nil
	}
	last := &q.segments[len(q.segments)-1]
	intactEnd, err := q.scan(*last)
	if err != nil {
		return err
	}
	torn, err := q.reader.torn(*last, intactEnd)
	if torn {
		f.torn.segment, f.torn.at, f.torn.size = last.start, intactEnd-last.start, last.end-intactEnd
		last.end = intactEnd
	}
	q.tail.offset = last.end
	for i := len(q.segments) - 2; i >= 0 && q.tail.event == 0 && err == nil; i-- {
		_, err = q.scan(q.segments[i])
	}
	if last.start == last.end {
		q.segments = q.segments[:len(q.segments)-1]
	}
	return err
}

// scan returns where a segment's last intact record ends, and numbers new events from there.
func (q *queue) scan(seg segment) (end int64, err error) {
	buffer := reusedBuffer()
	for end = seg.start; ; {
		record, err := q.reader.find(seg, end, buffer)
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return end, err
		}
		end, q.tail.event = record.offset+record.size(), record.firstEvent+int64(record.count)
	}
}

func (q *queue) findHeadEvent(segments []segment) error {
	for _, seg := range segments {
		record, err := q.reader.find(seg, max(seg.start, q.read.offset), reusedBuffer())
		if !errors.Is(err, io.EOF) {
			q.read.event = record.firstEvent
			return err
		}
	}
	return nil
}

func (q *queue) forgetPassed() {
	head := q.head().offset
	maps.DeleteFunc(q.delivered, func(id ID, _ int) bool { return int64(id) < head })
}

func reusedBuffer() func(size int) []byte {
	var buffer []byte
	return func(size int) []byte {
		buffer = slices.Grow(buffer[:0], size)[:size]
		return buffer
	}
}
