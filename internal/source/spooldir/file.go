package spooldir

import (
	"errors"
	"hash/crc32"
	"io"
	"os"
	"time"

	"flumetail/inode"
)

// proofBytes is how much of each end of a file vouches for its content.
const proofBytes = 1024

// position is a place between two events of a file.
type position struct {
	Offset int64 `json:"offset"`
	// Skip is how much of what starts at Offset is behind: records of an Avro
	// block, or bytes of a long line's text.
	Skip int64 `json:"skip,omitempty"`
}

// stamp changes whenever a file is written.
type stamp struct {
	Size    int64 `json:"size"`
	ModTime int64 `json:"mtime"` // Unix nanoseconds
}

func stampOf(info inode.Info) stamp { return stamp{info.Size, info.ModTime.UnixNano()} }

// proof recognises a file, also after it has grown. It is taken before the bytes
// are read, so a rewrite in between repeats events and never skips any.
type proof struct {
	ID inode.ID `json:"id"`
	stamp
	Sum uint32 `json:"sum"`
}

func prove(handle io.ReaderAt, info inode.Info) (*proof, error) {
	sum, err := sumOfEnds(handle, info.Size)
	return &proof{info.ID, stampOf(info), sum}, err
}

func sumOfEnds(handle io.ReaderAt, size int64) (uint32, error) {
	ends := make([]byte, min(size, 2*proofBytes))
	var err error
	if size <= 2*proofBytes {
		_, err = handle.ReadAt(ends, 0)
	} else if _, err = handle.ReadAt(ends[:proofBytes], 0); err == nil {
		_, err = handle.ReadAt(ends[proofBytes:], size-proofBytes)
	}
	if errors.Is(err, io.EOF) {
		err = nil // it has shrunk, which the sum shows
	}
	return crc32.ChecksumIEEE(ends), err
}

type phase int

const (
	active    phase = iota
	completed       // renamed or deleted by us, and followed in case a writer goes on
	moved           // renamed, replaced or deleted by someone else
	forgotten
)

// file is a file that has been begun.
type file struct {
	path   string // where it is
	name   string // the path that its events carry
	phase  phase
	handle *os.File // nil between turns if handles are short
	info   inode.Info
	proof  *proof // nil until it has been opened
	// restored marks a proof from an earlier run, which has yet to be checked.
	restored bool

	read, safe position
	pending    int  // events sent and not safe
	epoch      int  // counts new starts, whose earlier acknowledgements mean nothing
	begun      bool // it has given an event
	queued     bool
	until      int64 // its size when it was queued; a turn ends there
	starved    bool  // what is unread is not yet a whole event

	quietSince   time.Time
	backlogSince time.Time
	movedAt      time.Time
	due          time.Time // no review is needed before this
	grew         bool      // it has been seen to change
	held         bool      // a writer had it open when last asked

	failure error
	stuck   bool // the failure lasts until the file changes
}

func (f *file) unread() bool { return f.read.Offset < f.info.Size || !f.begun }

func (f *file) quietFor(d time.Duration) bool { return time.Since(f.quietSince) >= d }

// continues reports whether the open file that info describes holds what f has read.
func (f *file) continues(info inode.Info) (bool, error) {
	was, now := f.proof, stampOf(info)
	if f.restored {
		// While we were stopped, a file much like it may have taken its name, and even its inode.
		sent := f.safe.Offset >= was.Size
		if now != was.stamp && (info.ID != was.ID || sent && now.Size == was.Size) {
			return false, nil
		}
	}
	sum, err := sumOfEnds(f.handle, was.Size)
	return info.Size >= was.Size && sum == was.Sum, err
}

func (f *file) startOver() {
	f.read, f.safe, f.pending, f.begun = position{}, position{}, 0, false
	f.epoch++
}
