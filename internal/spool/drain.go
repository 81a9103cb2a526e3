package spool

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"time"

	"flumetail/avrorpc"
)

// Next returns the undelivered events of the next intact record, or io.EOF if all
// have been read. It asks buffer for their memory, perhaps more than once.
func (s *Spool) Next(buffer func(size int) []byte) (Record, error) {
	for s.read.offset < s.tail.offset {
		at := sort.Search(len(s.segments), func(i int) bool { return s.segments[i].end > s.read.offset })
		if at == len(s.segments) {
			s.passOver(s.tail.offset, s.path(s.read.offset), s.read.offset)
			break
		}
		seg := s.segments[at]
		s.passOver(seg.start, s.path(s.read.offset), s.read.offset)
		record, err := s.reader.find(seg, s.read.offset, buffer)
		if errors.Is(err, io.EOF) {
			s.passOver(seg.end, seg.path, seg.start)
			continue
		} else if err != nil {
			return Record{}, fmt.Errorf("cannot read the spool: %w", err)
		}
		s.passOver(record.offset, seg.path, seg.start)

		id, count := ID(record.offset), int(record.count)
		s.leases = append(s.leases, lease{place{record.offset, record.firstEvent}, count})
		s.read = place{record.offset + record.size(), record.firstEvent + int64(count)}
		_, rest, err := avrorpc.Span{Data: record.data, Count: count}.Split(s.delivered[id])
		if err == nil && rest.Count > 0 {
			return Record{ID: id, Events: rest, Since: time.Unix(0, record.unixNano)}, nil
		}
		s.Ack(id, count)
	}
	s.read = s.tail
	return Record{}, io.EOF
}

// passOver moves on to offset, and reports any bytes before it as lost.
func (s *Spool) passOver(offset int64, path string, fileStart int64) {
	lost := offset - s.read.offset
	if lost <= 0 {
		return
	}
	s.options.Log.Error("part of the spool is damaged or missing and its events are lost; the rest is delivered",
		"file", path, "from", s.read.offset-fileStart, "to", offset-fileStart)
	if s.options.Lost != nil {
		s.options.Lost(lost)
	}
	s.read.offset, s.unsaved = offset, true
	s.forgetPassed()
}

// Ack notes that the next events of a record have been delivered. The record
// need not have been read: Next then leaves those events out.
func (s *Spool) Ack(id ID, events int) {
	s.delivered[id] += events
	s.unsaved = true
	for len(s.leases) > 0 {
		first := ID(s.leases[0].offset)
		if s.delivered[first] < s.leases[0].count {
			break
		}
		delete(s.delivered, first)
		s.leases = s.leases[1:]
	}
}
