package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("in use by another agent")

// Lock takes an exclusive lock on the file at path, which it creates with its
// folders. The lock ends with unlock or with the process.
func Lock(path string) (unlock func() error, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%q is %w", path, ErrLocked)
	}
	return lock.Unlock, nil
}

// Hook is called before each step of a durable write, and fails the step by
// returning an error. Tests use it to fill the disk or to crash. It may be nil.
type Hook func(step, path string) error

// WriteFile replaces the file at path, so that after a crash it is either the
// old or the new one, and the new one once WriteFile has returned nil.
func WriteFile(path string, data []byte) error { return Hook(nil).WriteFile(path, data) }

// WriteFile is the package's WriteFile, with the hook called before each step.
func (hook Hook) WriteFile(path string, data []byte) error {
	return hook.writeFrom(path, func(file io.Writer) error { _, err := file.Write(data); return err })
}

func (hook Hook) writeFrom(path string, write func(io.Writer) error) error {
	temporary := path + ".tmp"
	var file *os.File
	steps := []struct {
		name string
		run  func() error
	}{
		{"create", func() (err error) { file, err = create(temporary, path); return err }},
		{"write", func() error { return write(file) }},
		{"sync", func() error { return errors.Join(file.Sync(), file.Close()) }},
		{"rename", func() error { return replace(temporary, path) }},
		{"sync folder", func() error { return SyncDir(filepath.Dir(path)) }},
	}
	for _, step := range steps {
		var err error
		if hook != nil {
			err = hook(step.name, path)
		}
		if err == nil {
			err = step.run()
		}
		if err != nil {
			_ = file.Close()
			_ = os.Remove(temporary) // on a full disk, give the space back
			return fmt.Errorf("save %q: %w", path, err)
		}
	}
	return nil
}

// create makes a new file that will replace another. It never writes through a
// link that was left at its name.
func create(temporary, replaced string) (*os.File, error) {
	_ = os.Remove(temporary)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return nil, err
	}
	inheritAccess(file, replaced)
	return file, nil
}
