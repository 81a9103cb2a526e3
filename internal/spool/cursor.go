package spool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"flumetail/checkpoint"
)

const (
	version    = 1
	cursorName = "cursor.json"
)

var errBadCursor = errors.New("the cursor is damaged")

// cursor says what has been delivered: all before Head, and some leading events of later records.
type cursor struct {
	Version   int        `json:"version"`
	Head      int64      `json:"head"`
	Delivered map[ID]int `json:"delivered,omitempty"`
	Sum       uint32     `json:"sum"`
}

func (c cursor) sum() uint32 {
	return checksum(fmt.Append(nil, c.Head, c.Delivered)) // fmt sorts a map's keys
}

func unknownVersion(v int) error {
	return fmt.Errorf("it has format %d, and this flumetail knows only %d; drain it with --once in the version that wrote it", v, version)
}

func readCursor(dir string) (cursor, error) {
	data, err := os.ReadFile(filepath.Join(dir, cursorName))
	if errors.Is(err, fs.ErrNotExist) {
		return cursor{}, nil
	} else if err != nil {
		return cursor{}, err
	}
	var c cursor
	err = json.Unmarshal(data, &c)
	if c.Version > version {
		return cursor{}, unknownVersion(c.Version)
	}
	if err != nil || c.Sum != c.sum() {
		return cursor{}, errBadCursor
	}
	return c, nil
}

// Save makes the deliveries so far survive a restart, and frees their disk space.
func (s *Spool) Save() error {
	if !s.unsaved {
		return nil
	}
	// Removing comes first: on a full disk it makes the room for the cursor.
	err := errors.Join(s.removeDelivered(), s.step(StepCursor, s.writeCursor))
	if err != nil {
		return fmt.Errorf("cannot save the spool's progress: %w", err)
	}
	s.unsaved = false
	return nil
}

func (s *Spool) writeCursor() error {
	c := cursor{Version: version, Head: s.head().offset, Delivered: s.delivered}
	c.Sum = c.sum()
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return checkpoint.WriteFile(filepath.Join(s.dir, cursorName), append(data, '\n'))
}

func (s *Spool) removeDelivered() error {
	for len(s.segments) > 0 && s.segments[0].end <= s.head().offset {
		s.reader.close() // Windows removes no open file
		if len(s.segments) == 1 {
			s.endSegment()
		}
		err := s.step(StepRemove, func() error { return os.Remove(s.segments[0].path) })
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.segments = s.segments[1:]
	}
	return nil
}
