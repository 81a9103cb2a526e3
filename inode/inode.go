// Package inode opens a file without getting in its writer's way, and tells
// which file it is, whatever its name.
package inode

import (
	"errors"
	"io/fs"
	"os"
	"time"
)

// ErrNotRegular is returned by Open for a folder, FIFO, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// ID identifies a file while it exists. A later file may get the same ID.
type ID struct {
	Device uint64 // on Windows, the volume serial number
	Number uint64 // the inode number; on Windows, the low half of the file id
	High   uint64 // the high half of a Windows file id
}

// Info describes a file at one instant.
type Info struct {
	ID      ID
	Size    int64
	ModTime time.Time
	Regular bool
	Dir     bool
	// Deleted means that only open handles keep the file alive.
	Deleted bool
}

func requireRegular(file *os.File) (*os.File, error) {
	info, err := Stat(file)
	if err == nil && !info.Regular {
		err = &fs.PathError{Op: "open", Path: file.Name(), Err: ErrNotRegular}
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
