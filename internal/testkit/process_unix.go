//go:build unix

package testkit

import (
	"os"
	"syscall"
	"testing"
)

func terminate(p *os.Process) error { return p.Signal(syscall.SIGTERM) }

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

// Inode returns what Flume's position file calls the inode of a file.
func Inode(t testing.TB, path string) uint64 {
	var stat syscall.Stat_t
	Must(t, syscall.Stat(path, &stat))
	return stat.Ino
}
