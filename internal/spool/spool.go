// Package spool is a queue of encoded events on disk, for what a source cannot
// produce again.
//
// The queue is one long run of records, cut into segment files that are named by
// the offset at which they start. A cursor file says what has been delivered.
package spool

import (
	"bufio"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"flumetail/avrorpc"
	"flumetail/checkpoint"
)

const (
	lockName            = "lock"
	defaultSegmentBytes = 8 << 20
)

// ErrLocked means that another agent has the spool open.
var ErrLocked = checkpoint.ErrLocked

// ID names a record. It is the record's offset in the queue.
type ID int64

// Record is consecutive events that are stored, and checked, as one.
type Record struct {
	ID     ID
	Events avrorpc.Span
	// Since is when the events entered their channel.
	Since time.Time
}

// Size is what a spool holds that has not been delivered.
type Size struct {
	Bytes  int64 `json:"bytes"`
	Events int64 `json:"events"`
}

// Step is one kind of change to a spool's files.
type Step string

// The steps. Each write is taken in two halves, so that a test can tear it.
const (
	StepCreate     Step = "create"
	StepWrite      Step = "write"
	StepSync       Step = "sync"
	StepSyncFolder Step = "sync folder"
	StepTruncate   Step = "truncate"
	StepRemove     Step = "remove"
	StepCursor     Step = "cursor"
)

// Options are a spool's surroundings. Only Log is required.
type Options struct {
	Log *slog.Logger
	// Lost is told how many bytes were passed over as damaged or missing.
	Lost func(bytes int64)
	// SegmentBytes is the size at which the next file is begun.
	SegmentBytes int64
	// BeforeStep lets a test see each step before it is taken, or fail it.
	BeforeStep func(Step) error
}

// Spool is an open queue. It is for one goroutine at a time.
type Spool struct {
	queue
	options Options
	unlock  func() error
	active  *os.File // the last segment, if this process began it and may add to it
	writer  *bufio.Writer
	unsaved bool
}

// Open creates the folder if need be, locks it, and cuts off a torn last record.
func Open(dir string, options Options) (*Spool, error) {
	if options.SegmentBytes == 0 {
		options.SegmentBytes = defaultSegmentBytes
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the spool: %w", err)
	}
	unlock, err := checkpoint.Lock(filepath.Join(dir, lockName))
	if err != nil {
		return nil, fmt.Errorf("cannot lock the spool %q: %w", dir, err)
	}
	s := &Spool{dir: dir, options: options, unlock: unlock}
	if err := s.recover(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open the spool %q: %w", dir, err), unlock())
	}
	return s, nil
}

func (s *Spool) recover() error {
	found, err := s.load()
	if err != nil {
		return err
	}
	if found.badCursor {
		s.options.Log.Warn("the spool's cursor is damaged, so events that were already delivered may be repeated",
			"file", filepath.Join(s.dir, cursorName))
	}
	if found.torn.size == 0 {
		return nil
	}
	path := s.path(found.torn.segment)
	s.options.Log.Warn("the spool's last record was cut short by a crash and is dropped; it had not been reported as safe",
		"file", path, "bytes", found.torn.size)
	return s.step(StepTruncate, func() error { return os.Truncate(path, found.torn.at) })
}

// Inspect returns the size of the spool in dir, which may be open elsewhere or
// not exist. It changes nothing.
func Inspect(dir string) (Size, error) {
	q := queue{dir: dir}
	if _, err := q.load(); err != nil {
		return Size{}, fmt.Errorf("cannot read the spool %q: %w", dir, err)
	}
	return q.Size(), nil
}

// InUse reports whether an agent has the spool in dir open.
func InUse(dir string) bool {
	unlock, err := checkpoint.Lock(filepath.Join(dir, lockName))
	if err == nil {
		_ = unlock() // nothing was written
	}
	return errors.Is(err, ErrLocked)
}

// Close saves and unlocks the spool.
func (s *Spool) Close() error {
	err := s.Save()
	s.reader.close()
	s.endSegment()
	return errors.Join(err, s.unlock())
}

func (s *Spool) step(step Step, take func() error) error {
	if s.options.BeforeStep != nil {
		if err := s.options.BeforeStep(step); err != nil {
			return err
		}
	}
	return take()
}
