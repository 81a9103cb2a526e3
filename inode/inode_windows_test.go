package inode

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// flumeNumber asks the system what the Windows fork of Flume asks it.
func flumeNumber(t *testing.T, file *os.File) string {
	var info syscall.ByHandleFileInformation
	must(t, syscall.GetFileInformationByHandle(syscall.Handle(file.Fd()), &info))
	return strings.TrimLeft(fmt.Sprintf("%d%d", info.VolumeSerialNumber, info.FileIndexLow), "0")
}

func TestFlumeNumberUsesTheLowHalves(t *testing.T) {
	if got := (ID{Device: 7<<32 | 123456, Number: 9<<32 | 789, High: 5}).Flume(); got != "123456789" {
		t.Fatalf("got %s", got)
	}
}
