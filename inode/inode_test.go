package inode

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

var must = testkit.Must

func create(t *testing.T, path string) (*os.File, Info) {
	t.Helper()
	must(t, os.WriteFile(path, []byte("one\n"), 0o644))
	file, err := Open(path)
	must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	info, err := Stat(file)
	must(t, err)
	return file, info
}

func TestWriterCanRenameAndDeleteAnOpenFile(t *testing.T) {
	path := filepath.Join(testkit.TempDir(t), "日志.log")
	file, info := create(t, path)
	must(t, os.Rename(path, path+".1"))
	if renamed, err := StatPath(path + ".1"); renamed != info || !info.Regular || info.Dir || info.Deleted || info.Size != 4 {
		t.Fatalf("%+v became %+v, %v", info, renamed, err)
	}
	if _, next := create(t, path); next.ID == info.ID {
		t.Fatal("two files have one id")
	}
	must(t, os.Remove(path+".1"))
	if text, err := io.ReadAll(file); string(text) != "one\n" {
		t.Fatalf("read %q, %v", text, err)
	}
	// Wine does not show a pending delete.
	if deleted, err := Stat(file); deleted.ID != info.ID || !deleted.Deleted && !HoldsName {
		t.Fatalf("got %+v, %v", deleted, err)
	}
	must(t, file.Close())
	create(t, path+".1")
}

func TestSizeIsCurrentWhileTheWriterHasItOpen(t *testing.T) {
	path := filepath.Join(testkit.TempDir(t), "a.log")
	file, _ := create(t, path)
	writer, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer writer.Close()
	_, err = writer.WriteString("two\n")
	must(t, err)
	byHandle, errHandle := Stat(file)
	byPath, errPath := StatPath(path)
	if byHandle.Size != 8 || byPath.Size != 8 {
		t.Fatalf("got %+v and %+v, %v", byHandle, byPath, errors.Join(errHandle, errPath))
	}
}

func TestFolderAndMissingFile(t *testing.T) {
	dir := testkit.TempDir(t)
	if info, err := StatPath(dir); !info.Dir || info.Regular {
		t.Errorf("got %+v, %v", info, err)
	}
	for path, want := range map[string]error{dir: ErrNotRegular, filepath.Join(dir, "no", "such"): fs.ErrNotExist} {
		if _, err := Open(path); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestLongPathAndFlumeNumber(t *testing.T) {
	dir := filepath.Join(testkit.TempDir(t), strings.Repeat("d", 150), strings.Repeat("e", 150))
	must(t, os.MkdirAll(dir, 0o755))
	file, info := create(t, filepath.Join(dir, "a.log"))
	if got, want := info.ID.Flume(), flumeNumber(t, file); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}
