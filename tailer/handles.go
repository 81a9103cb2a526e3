package tailer

import (
	"errors"
	"io/fs"
	"sync/atomic"
	"syscall"

	"flumetail/inode"
)

// openHandles counts for all tailers, because descriptors belong to the process.
var openHandles atomic.Int64

func defaultMaxOpen() int {
	limit := inode.Limit()
	return min(limit-max(64, limit/4), 16384)
}

// absent reports whether an error means that a path leads nowhere.
func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// open gives the file a handle. It returns errMoved if the path leads elsewhere by now.
func (t *Tailer) open(f *file) error {
	if f.handle != nil {
		if f.recency != nil {
			t.recency.MoveToFront(f.recency)
		} else if f.path != "" && f.heir == nil { // found again, so it may be closed again
			t.evict()
			f.recency = t.recency.PushFront(f)
		}
		return nil
	}
	t.evict()
	handle, err := t.openFile(f.path)
	if absent(err) || errors.Is(err, inode.ErrNotRegular) {
		return errMoved
	} else if err != nil {
		return err
	}
	if info, err := inode.Stat(handle); err != nil || info.ID != f.id {
		return errors.Join(errMoved, handle.Close())
	}
	f.handle, f.recency = handle, t.recency.PushFront(f)
	openHandles.Add(1)
	return nil
}

// evict closes the handles used longest ago until there is room for one more.
// It keeps those that alone lead to their file, and a few to work with.
func (t *Tailer) evict() {
	const working = 4
	for openHandles.Load() >= int64(t.MaxOpen) && t.recency.Len() > working {
		f := t.recency.Back().Value.(*file)
		if f.path == "" || f.heir != nil || f.safe < f.size && !t.isAt(f, f.path) {
			t.recency.Remove(f.recency)
			f.recency = nil
		} else {
			t.close(f)
		}
	}
}

func (t *Tailer) isAt(f *file, path string) bool {
	info, err := inode.StatPath(path)
	return err == nil && info.ID == f.id
}

func (t *Tailer) close(f *file) {
	if f.handle == nil {
		return
	}
	if f.recency != nil {
		t.recency.Remove(f.recency)
	}
	_ = f.handle.Close() // nothing was written
	f.handle, f.inflater, f.recency = nil, nil, nil
	openHandles.Add(-1)
}
