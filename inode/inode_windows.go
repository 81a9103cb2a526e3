package inode

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// HoldsName reports whether an open handle can keep a deleted file's name from being used again.
const HoldsName = true

// Open opens a regular file for reading. Its writer can still rename and delete it.
func Open(path string) (*os.File, error) {
	file, err := open(path, windows.GENERIC_READ)
	if err != nil {
		return nil, err
	}
	return requireRegular(file)
}

func open(path string, access uint32) (*os.File, error) {
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	name, err := windows.UTF16PtrFromString(longPath(path))
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	// Folders open only with backup semantics.
	handle, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// longPath lifts the limit of 260 characters.
func longPath(path string) string {
	if len(path) < 248 || !filepath.IsAbs(path) || strings.HasPrefix(path, `\\?\`) {
		return path
	}
	if share, ok := strings.CutPrefix(filepath.Clean(path), `\\`); ok {
		return `\\?\UNC\` + share
	}
	return `\\?\` + filepath.Clean(path)
}

// StatPath describes the file that path leads to. It asks a handle, because a
// folder's listing has a stale size for a file that is being written.
func StatPath(path string) (Info, error) {
	file, err := open(path, windows.FILE_READ_ATTRIBUTES)
	if err != nil {
		return Info{}, err
	}
	defer file.Close()
	return Stat(file)
}

// Stat describes an open file.
func Stat(file *os.File) (Info, error) {
	handle := windows.Handle(file.Fd())
	var basic windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(handle, &basic); err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	id := ID{Device: uint64(basic.VolumeSerialNumber), Number: uint64(basic.FileIndexHigh)<<32 | uint64(basic.FileIndexLow)}
	// ReFS needs all 128 bits; FAT and old shares have only the 64 above. ID has the layout of FILE_ID_INFO.
	if full := (ID{}); query(handle, windows.FileIdInfo, &full) == nil && full.Number|full.High != 0 {
		id = full
	}
	var standard standardInfo
	if err := query(handle, windows.FileStandardInfo, &standard); err != nil {
		return Info{}, &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	return Info{
		ID:      id,
		Size:    standard.endOfFile,
		ModTime: time.Unix(0, basic.LastWriteTime.Nanoseconds()),
		Regular: !standard.directory,
		Dir:     standard.directory,
		Deleted: standard.deletePending || standard.links == 0,
	}, nil
}

// standardInfo is FILE_STANDARD_INFO.
type standardInfo struct {
	_                        int64
	endOfFile                int64
	links                    uint32
	deletePending, directory bool
}

func query[T ID | standardInfo](handle windows.Handle, class uint32, into *T) error {
	return windows.GetFileInformationByHandleEx(handle, class, (*byte)(unsafe.Pointer(into)), uint32(unsafe.Sizeof(*into)))
}

// Flume returns the number that the Windows fork of Flume has for this file in
// its position file: the volume serial number followed by the low file index.
func (id ID) Flume() string {
	serial := strconv.FormatUint(uint64(uint32(id.Device)), 10)
	return strings.TrimPrefix(serial, "0") + strconv.FormatUint(uint64(uint32(id.Number)), 10) // a number has no leading zero
}

// NextData returns the first offset from the given one on that is not known to lie in a hole.
func NextData(_ *os.File, offset int64) int64 { return offset }

// Limit returns how many files the process may have open.
func Limit() int { return 1 << 24 }
