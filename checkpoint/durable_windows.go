package checkpoint

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// SyncDir does nothing on Windows, where folders cannot be flushed and renames are written through.
func SyncDir(string) error { return nil }

// replace tries for a moment, because a reader or a virus scanner blocks the rename.
func replace(from, to string) error {
	source, errFrom := windows.UTF16PtrFromString(from)
	target, errTo := windows.UTF16PtrFromString(to)
	if err := errors.Join(errFrom, errTo); err != nil {
		return err
	}
	for wait := time.Millisecond; ; wait *= 2 {
		err := windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || wait > 200*time.Millisecond {
			return err
		}
		time.Sleep(wait)
	}
}

// inheritAccess has nothing to do: a new file gets its folder's access list.
func inheritAccess(*os.File, string) {}
