package tailer

import (
	"cmp"
	"slices"
	"time"
)

// What closing its handle would destroy gets windDownTime within the window, and
// then lastResort bytes beyond it, for the handler to put somewhere safe.
const (
	windDownTime = 2 * time.Second
	lastResort   = 64 << 20
)

// windDown hands on the rest of the files that only their handles lead to.
func (t *Tailer) windDown() {
	deadline := time.NewTimer(windDownTime)
	defer deadline.Stop()
	end := time.Now().Add(windDownTime + time.Second/2)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.now, t.stopping = time.Now(), func() bool { return time.Now().After(end) }
	t.findDoomed()
	for waiting := true; waiting && len(t.unread()) > 0; {
		t.now = time.Now()
		t.readInbox()
		t.catchUp()
		if t.urgentTurns.len() > 0 && t.unsafe < 2*t.Window && !t.stopping() {
			t.takeTurn(t.urgentTurns.pop())
			continue
		}
		t.mu.Unlock()
		select {
		case <-t.inbox.wake:
		case <-deadline.C:
			waiting = false
		}
		t.mu.Lock()
	}
	t.sendDoomed()
}

// findDoomed notices last-moment deletions, and has what they leave behind treated as urgent.
func (t *Tailer) findDoomed() {
	t.readInbox()
	for _, f := range slices.Clone(t.files) {
		if f.handle != nil {
			t.peek(f)
		}
	}
	for _, d := range t.staleFolders {
		d.notBefore = time.Time{}
	}
	t.closing = true
	t.catchUp()
	for f := range t.active {
		if f.doomed() || f.loss != nil && len(f.flights) > 0 {
			t.rescue(f)
		}
	}
}

// doomed reports whether a file has content that only its handle leads to.
func (f *file) doomed() bool {
	return f.present() && (f.path == "" || f.heir != nil) && f.aheadOfHeir()
}

func (f *file) aheadOfHeir() bool { return f.heir == nil || f.size > f.heir.end.End }

// unread returns the urgent files that have more to send, each series oldest first.
func (t *Tailer) unread() []*file {
	wanted := func(f *file) bool { return f.urgent && f.present() && f.failure == nil && t.readable(f) }
	var files []*file
	seen := map[*series]bool{}
	for f := range t.active {
		if !wanted(f) || seen[f.series] {
			continue
		}
		seen[f.series] = true
		for p := f.series.newest; p != nil; p = p.prev {
			if wanted(p) {
				files = append(files, p)
			}
		}
	}
	slices.Reverse(files)
	return files
}

func (t *Tailer) sendDoomed() {
	files, total := t.unread(), int64(0)
	for _, f := range files {
		total += f.size - f.read
	}
	if total > lastResort/2 { // then order must give way
		files = slices.DeleteFunc(files, func(f *file) bool { return !f.doomed() })
	}
	for _, f := range files {
		// It cannot wait for its predecessor's acknowledgement, so it queues behind it.
		for p := f.prev; p != nil && !f.started && f.stream == 0; p = p.prev {
			if len(p.flights) > 0 {
				f.stream = cmp.Or(p.stream, p.key)
			}
		}
		f.started = true
		for read := int64(-1); f.read > read && t.readable(f) && t.unsafe < lastResort; {
			read = f.read
			t.takeTurn(f)
		}
	}
}
