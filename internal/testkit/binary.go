package testkit

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var built struct {
	once sync.Once
	path string
	err  error
}

// Binary returns the path of a flumetail built from this checkout, with the race
// detector if the test has it. $FLUMETAIL names a binary to use instead.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("FLUMETAIL"); path != "" {
		return path
	}
	root := Root(t)
	built.once.Do(func() { built.path, built.err = build(root) })
	Must(t, built.err)
	return built.path
}

func build(root string) (string, error) {
	path, cgo := filepath.Join(root, ".cache", "flumetail"), "CGO_ENABLED=0"
	if raceDetector {
		path, cgo = path+"-race", "CGO_ENABLED=1"
	}
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	// Several packages' tests may get here at once. All but the first find it up to date.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", "-buildvcs=false", "-race="+strconv.FormatBool(raceDetector), "-o", path, "./cmd/flumetail")
	cmd.Dir, cmd.Env = root, append(os.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build flumetail: %w\n%s", err, out)
	}
	return path, dependOnSources(root)
}

// dependOnSources lists every source folder, so that go test drops a cached result
// when the binary's code changes, though the test imports none of it.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
