package spooldir

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"flumetail/internal/event"
)

const (
	// settleTime is how long a file must be unchanged before it is completed.
	settleTime = 2 * time.Second
	// tailTime is how long it must be unchanged before its end counts as an event's end.
	tailTime = 5 * time.Second
	// idleTime is the longest pause expected of a writer that cannot be asked about.
	idleTime = 2 * time.Minute
)

// lastResort is the weight of unsafe events up to which a stop reads deleted files.
var lastResort = 64 << 20

// fill sends one batch, and reports whether another could follow at once.
func (s *spooler) fill(ctx context.Context) (more bool) {
	defer s.out.send()
	for steps := 0; s.out.open() && ctx.Err() == nil; steps++ {
		if s.out.full() || steps == maxBatchFiles {
			return true
		}
		if len(s.turns) == 0 {
			if len(s.listing.queue) == 0 {
				return false
			}
			s.enqueue(s.begin(s.listing.pop()))
		}
		switch f := s.turns[0]; s.turn(f) {
		case wait:
			return false
		case yield:
			s.turns[0], s.turns, f.queued = nil, s.turns[1:], false
			s.park(f)
		case carryOn:
		}
	}
	return false
}

// rescue hands on, beyond the window, what closing a handle would destroy.
func (s *spooler) rescue() {
	for _, f := range s.files {
		if f.handle == nil || s.look(f) != nil || !f.info.Deleted {
			continue
		}
		if f.pending > 0 {
			s.out.markUnrepeatable()
		}
		for more := true; more && f.read.Offset < f.info.Size && s.out.weight < lastResort; {
			from := f.read
			more = s.cut(f, true) == nil && f.read != from
			s.out.send()
		}
		s.countLoss(f, "a file was deleted before all of it was read")
	}
}

func (s *spooler) enqueue(f *file) {
	if !f.queued {
		s.turns, f.queued, f.until = append(s.turns, f), true, f.info.Size
	}
}

// outcome is what follows a turn.
type outcome int

const (
	carryOn outcome = iota // with the same file
	yield                  // to the next file
	wait                   // keep the order: the file's end is about to be sent
)

// turn cuts the next events of a file into the batch.
func (s *spooler) turn(f *file) outcome {
	if f.phase == forgotten {
		return yield
	}
	if err := s.look(f); err != nil {
		s.fail(f, "read", err)
		return yield
	}
	if !f.unread() {
		s.settle(f)
		return yield
	}
	if f.starved && !s.finished(f) {
		if f.grew || f.held || f.phase != active {
			return yield
		}
		return wait
	}
	from := f.read
	if err := s.cut(f, f.starved); err != nil {
		reason := "read"
		if f.stuck = errors.As(err, new(contentError)); f.stuck {
			reason = "decode"
		}
		s.fail(f, reason, err)
		return yield
	}
	f.failure = nil
	if !f.unread() || f.grew && f.read.Offset >= f.until && f.read != from {
		return yield
	}
	if f.read == from && f.starved {
		return yield // it shrank while it was read
	}
	f.starved = f.read == from
	return carryOn
}

// finished reports whether the end of a file may be taken for the end of an event.
func (s *spooler) finished(f *file) bool {
	writer := writerOf(f.handle)
	f.held = writer == present
	if writer == unknown && f.grew {
		return f.quietFor(idleTime)
	}
	return !f.held && f.quietFor(tailTime)
}

func (s *spooler) cut(f *file, final bool) (err error) {
	s.out.start(f, s.headers(f))
	defer s.out.finish()
	f.read, err = s.format.cut(f, final, s.out)
	if err == nil && final && !f.begun && f.read.Offset >= f.info.Size {
		s.out.add(nil, f.read) // as in Flume, a file without events gives an empty one
	}
	return err
}

func (s *spooler) headers(f *file) (headers []event.Header) {
	sameKey := s.cfg.BasenameHeader && s.cfg.BasenameHeaderKey == s.cfg.FileHeaderKey
	if s.cfg.FileHeader && !sameKey {
		headers = append(headers, event.Header{Key: s.cfg.FileHeaderKey, Value: []byte(s.folder.headerPrefix + s.folder.relative(f.name))})
	}
	if s.cfg.BasenameHeader {
		headers = append(headers, event.Header{Key: s.cfg.BasenameHeaderKey, Value: []byte(filepath.Base(f.name))})
	}
	return headers
}
