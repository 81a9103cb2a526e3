package testkit

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/windows"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminate(p *os.Process) error {
	return windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(p.Pid))
}

func killGroup(p *os.Process) { _ = p.Kill() }

// Inode returns what the position file of Flume's Windows fork calls the inode of a file.
func Inode(t testing.TB, path string) uint64 {
	f, err := os.Open(path)
	Must(t, err)
	defer f.Close()
	var info windows.ByHandleFileInformation
	Must(t, windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info))
	inode, err := strconv.ParseUint(fmt.Sprintf("%d%d", info.VolumeSerialNumber, info.FileIndexLow), 10, 64)
	Must(t, err)
	return inode
}
