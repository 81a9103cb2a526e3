package spooldir

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const zfsMagic = 0x2fc12fc1

// askForWriter takes a read lease and returns it at once: the kernel refuses one while
// any process has the file open for writing. It needs the file's owner or CAP_LEASE.
func askForWriter(handle *os.File) (writer presence) {
	raw, err := handle.SyscallConn()
	if err != nil {
		return unknown
	}
	_ = raw.Control(func(fd uintptr) {
		if _, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK); err == nil {
			_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK)
			writer = absent
		} else if errors.Is(err, unix.EAGAIN) && isLocal(int(fd)) {
			writer = present
		}
	})
	return writer
}

// isLocal rules out NFS and SMB, which also refuse leases on files without a writer.
func isLocal(fd int) bool {
	var stat unix.Statfs_t
	if unix.Fstatfs(fd, &stat) != nil {
		return false
	}
	switch uint32(stat.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

func renameNoReplace(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil {
		return nil
	}
	return renameIfFree(from, to) // the flag is not supported, or this fails in the same way
}
