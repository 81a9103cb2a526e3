package spool

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"

	"flumetail/checkpoint"
)

const writeBufferBytes = 32 << 10

// Append stores the records with one fsync, and sets their IDs. After an error
// none of them is in the queue, and Append may be tried again.
func (s *Spool) Append(records []Record) error {
	if n := len(s.segments); n > 0 && s.segments[n-1].end-s.segments[n-1].start >= s.options.SegmentBytes {
		s.endSegment()
	}
	seg := segment{path: s.path(s.tail.offset), start: s.tail.offset}
	fresh := s.active == nil
	if !fresh {
		seg = s.segments[len(s.segments)-1]
	}
	tail, err := s.write(seg, records)
	if err != nil {
		s.undo(seg)
		return fmt.Errorf("cannot write the spool: %w", err)
	}
	if fresh {
		s.segments = append(s.segments, seg)
	}
	s.tail, s.segments[len(s.segments)-1].end = tail, tail.offset
	return nil
}

func (s *Spool) write(seg segment, records []Record) (tail place, err error) {
	if s.active == nil {
		if err := s.beginSegment(seg); err != nil {
			return tail, err
		}
	}
	if s.writer == nil {
		s.writer = bufio.NewWriterSize(nil, writeBufferBytes)
	}
	s.writer.Reset(stepWriter{s})
	tail = s.tail
	for i, record := range records {
		data := record.Events.Data
		h := header{
			length: uint32(len(data)), count: uint32(record.Events.Count), payloadSum: checksum(data),
			firstEvent: tail.event, unixNano: record.Since.UnixNano(),
		}
		// Flush returns the first error of these writes.
		_, _ = s.writer.Write(h.append(s.writer.AvailableBuffer(), tail.offset))
		_, _ = s.writer.Write(data)
		records[i].ID = ID(tail.offset)
		tail = place{tail.offset + h.size(), tail.event + int64(h.count)}
	}
	if err := s.writer.Flush(); err != nil {
		return tail, err
	}
	return tail, s.step(StepSync, s.active.Sync)
}

func (s *Spool) beginSegment(seg segment) error {
	err := s.step(StepCreate, func() (err error) {
		s.active, err = os.OpenFile(seg.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		return err
	})
	if err != nil {
		return err
	}
	return s.step(StepSyncFolder, func() error {
		if len(s.segments) == 0 {
			// The folder itself may be new. Its parent need not be ours to open.
			_ = checkpoint.SyncDir(filepath.Dir(s.dir))
		}
		return checkpoint.SyncDir(s.dir)
	})
}

// undo gives up a segment after a failed write, since nothing is known of a file
// whose fsync has failed. Bytes that it cannot cut off are at worst a repeat.
func (s *Spool) undo(seg segment) {
	if s.active == nil {
		return
	}
	s.endSegment()
	if keep := s.tail.offset - seg.start; keep > 0 {
		_ = s.step(StepTruncate, func() error { return os.Truncate(seg.path, keep) })
	} else {
		_ = s.step(StepRemove, func() error { return os.Remove(seg.path) })
	}
}

func (s *Spool) endSegment() {
	if s.active != nil {
		_ = s.active.Close() // what counts has been synced
		s.active = nil
	}
}

type stepWriter struct{ *Spool }

func (w stepWriter) Write(data []byte) (written int, err error) {
	if w.options.BeforeStep == nil {
		return w.active.Write(data)
	}
	for _, half := range [][]byte{data[:len(data)/2], data[len(data)/2:]} {
		err = w.step(StepWrite, func() error {
			n, err := w.active.Write(half)
			written += n
			return err
		})
		if err != nil {
			break
		}
	}
	return written, err
}
