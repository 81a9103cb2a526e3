//go:build unix

package inode

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func flumeNumber(t *testing.T, file *os.File) string {
	var stat syscall.Stat_t
	must(t, syscall.Stat(file.Name(), &stat))
	return fmt.Sprint(stat.Ino)
}

func TestFlumeNumberIsAJavaLong(t *testing.T) {
	if got := (ID{Number: 1<<64 - 2}).Flume(); got != "-2" {
		t.Fatalf("got %s", got)
	}
}

func TestFIFOIsRefusedWithoutWaiting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	must(t, syscall.Mkfifo(path, 0o644))
	if _, err := Open(path); !errors.Is(err, ErrNotRegular) {
		t.Fatalf("got %v", err)
	}
}

func TestNextDataNeverSkipsData(t *testing.T) {
	const at = 8 << 20
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse"))
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt([]byte("data"), at)
	must(t, err)
	if inHole, inData := NextData(file, 1), NextData(file, at+1); inHole < 1 || inHole > at || inData != at+1 {
		t.Fatalf("got %d and %d", inHole, inData)
	}
}
