package tailer

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// inbox is what other goroutines tell the tailer.
type inbox struct {
	wake chan struct{}

	mu           sync.Mutex
	acknowledged []*file
	events       map[string]fsnotify.Op
	overflow     bool
}

func (in *inbox) acknowledge(f *file) {
	in.mu.Lock()
	in.acknowledged = append(in.acknowledged, f)
	in.mu.Unlock()
	in.ring()
}

func (in *inbox) ring() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

func (in *inbox) note(event fsnotify.Event, overflow bool) {
	const most = 1 << 16
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.events == nil {
		in.events = map[string]fsnotify.Op{}
	}
	if overflow || len(in.events) >= most {
		in.overflow = true
	} else {
		in.events[event.Name] |= event.Op
	}
}

// relay passes notifications on until the watcher is closed. The first after a
// pause wakes the tailer at once. Under a steady stream they are left to gather
// in the kernel, which merges them, so that a wake-up and a call serve many lines.
func (in *inbox) relay(watcher *fsnotify.Watcher) {
	const steady, step, longest = 25 * time.Millisecond, 5 * time.Millisecond, 100 * time.Millisecond
	const backlog = 64
	timer := time.NewTimer(0)
	defer timer.Stop()
	receive := func(timeout <-chan time.Time) (received, open bool) {
		select {
		case event, open := <-watcher.Events:
			in.note(event, false)
			return true, open
		case _, open := <-watcher.Errors:
			in.note(fsnotify.Event{}, true)
			return true, open
		case <-timeout:
			return false, true
		}
	}
	for pause := -2 * step; ; time.Sleep(pause) {
		idleSince := time.Now()
		if _, open := receive(nil); !open {
			return
		}
		if pause = min(pause+step, longest); time.Since(idleSince) > steady {
			pause = -2 * step
		}
		if pause <= 0 {
			in.ring()
		}
		for count := backlog; count >= backlog; {
			timer.Reset(time.Millisecond / 2)
			for count = 0; ; count++ {
				if received, open := receive(timer.C); !open {
					return
				} else if !received {
					break
				}
			}
			if count > 0 || pause > 0 {
				in.ring()
			}
		}
	}
}

// startWatcher turns notifications on where they cost no descriptor per file.
func (t *Tailer) startWatcher() {
	if t.PollOnly || t.Once || runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		return
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		t.Log.Warn("no notifications; files are polled", "error", err)
		return
	}
	t.watcher = watcher
	t.relaying.Go(func() { t.inbox.relay(watcher) })
}

// watch asks for notifications from a real folder on behalf of d.
func (t *Tailer) watch(d *folder, l *listing, resolved string) {
	if slices.Contains(l.watched, resolved) {
		return
	}
	l.watched = append(l.watched, resolved)
	if !slices.Contains(t.watchers[resolved], d) {
		t.watchers[resolved] = append(t.watchers[resolved], d)
	}
	// Asked at every scan, because a folder that was made again has lost its watch.
	// Windows announces a write only when it reaches the disk.
	if t.watcher == nil || t.watcher.Add(resolved) != nil || runtime.GOOS == "windows" {
		d.silent = true
	}
}

// unwatch gives up the watches that d no longer needs.
func (t *Tailer) unwatch(d *folder, needed []string) {
	for _, resolved := range d.watched {
		if slices.Contains(needed, resolved) {
			continue
		}
		t.watchers[resolved] = slices.DeleteFunc(t.watchers[resolved], func(other *folder) bool { return other == d })
		if len(t.watchers[resolved]) == 0 {
			if delete(t.watchers, resolved); t.watcher != nil {
				_ = t.watcher.Remove(resolved) // a deleted folder's watch is gone already
			}
		}
	}
	d.watched = needed
}

// readInbox settles acknowledged files, invalidates folders, and returns the files said to have changed.
func (t *Tailer) readInbox() (written []*file) {
	in := &t.inbox
	in.mu.Lock()
	acknowledged, events, overflow := in.acknowledged, in.events, in.overflow
	in.acknowledged, in.events, in.overflow = t.spareAcknowledged[:0], nil, false
	in.mu.Unlock()
	for _, f := range acknowledged {
		t.settle(f)
	}
	t.spareAcknowledged = acknowledged
	if overflow {
		for _, d := range t.folders {
			d.invalidate()
		}
	}
	for path, op := range events {
		f := t.byPath[path]
		if f != nil && op.Has(fsnotify.Write|fsnotify.Chmod) {
			written = append(written, f)
		}
		dir, name := split(path)
		moved := op.Has(fsnotify.Create | fsnotify.Rename | fsnotify.Remove)
		for _, d := range t.watchers[dir] {
			d.announced, d.silent = d.announced || moved, d.silent && runtime.GOOS == "windows"
			if moved && !d.stale && (f != nil || d.deeper || dir != d.watched[0] || t.concerns(d, name)) {
				d.invalidate()
			}
		}
		for _, d := range t.watchers[path] {
			if moved {
				d.invalidate()
			}
		}
	}
	return written
}

func (t *Tailer) concerns(d *folder, name string) bool {
	_, ok := t.classify(d, name)
	return ok
}
