//go:build unix

package inode

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// HoldsName reports whether an open handle can keep a deleted file's name from being used again.
const HoldsName = false

// Open opens a regular file for reading. It never waits, not even on a FIFO.
func Open(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	return requireRegular(file)
}

// Stat describes an open file.
func Stat(file *os.File) (Info, error) { return describe(file.Stat()) }

// StatPath describes the file that path leads to, through any links.
func StatPath(path string) (Info, error) { return describe(os.Stat(path)) }

func describe(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return Info{
		ID:      ID{Device: uint64(stat.Dev), Number: stat.Ino}, //nolint:unconvert // Dev is narrower on macOS
		Size:    info.Size(),
		ModTime: info.ModTime(),
		Regular: info.Mode().IsRegular(),
		Dir:     info.IsDir(),
		Deleted: stat.Nlink == 0,
	}, nil
}

// Flume returns the number that Flume's position file has for this file.
func (id ID) Flume() string { return strconv.FormatInt(int64(id.Number), 10) }

// NextData returns the first offset from the given one on that is not known to lie in a hole.
func NextData(file *os.File, offset int64) int64 {
	next, err := file.Seek(offset, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) {
		return math.MaxInt64
	} else if err != nil {
		return offset
	}
	return next
}

// Limit returns how many files the process may have open.
func Limit() int {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // on failure the smallest usual limit stands
	return int(min(limit.Cur, math.MaxInt32))
}
