//go:build unix

package checkpoint

import (
	"errors"
	"os"
	"syscall"
)

// SyncDir makes the creation, renaming and removal of a folder's files durable.
func SyncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := folder.Sync(); !errors.Is(err, syscall.EINVAL) { // some network file systems cannot
		return err
	}
	return nil
}

func replace(from, to string) error { return os.Rename(from, to) }

// inheritAccess keeps a file's owner and mode where that is allowed, so that
// Flume can write its position file again after a run as another user.
func inheritAccess(file *os.File, replaced string) {
	if old, err := os.Stat(replaced); err == nil {
		owner := old.Sys().(*syscall.Stat_t)
		_ = file.Chown(int(owner.Uid), int(owner.Gid))
		_ = file.Chmod(old.Mode().Perm())
	}
}
