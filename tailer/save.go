package tailer

import (
	"cmp"
	"time"

	"flumetail/checkpoint"
)

// record returns what must be remembered of a file.
func (t *Tailer) record(f *file) checkpoint.Record {
	t.markPosition(f)
	r := checkpoint.Record{
		Key: f.key, Role: f.role, Copy: f.copy, Inode: f.flume, Name: f.name, Matched: f.matched,
		Offset: f.safe, Size: f.dataEnd(), Gzip: f.gzipSize, ModTime: f.modTime,
		Lead: f.lead, Head: f.head, Tail: f.safeTail, Seen: f.seen,
	}
	if t.byID[f.id] == f && (!f.deleted || f.heir != nil) { // a deleted file's id will be another's
		r.ID = f.id
	} else if f.loss != nil {
		r.FormerID, r.Truncated = f.loss.id, f.loss.truncated
	}
	// While a newcomer may be its replacement, the file does not count as missing yet.
	if l := f.loss; l != nil && !l.unmounted && (l.fromEarlierRun() || t.allDecided()) {
		r.Gone = l.began.UnixNano()
	}
	if f.path != f.name {
		r.Path = f.path
	}
	if dir, name := split(f.name); dir != f.series.folder.path {
		r.Log = join(f.series.folder.path, f.series.name)
	} else if name != f.series.name {
		r.Log = f.series.name
	}
	if f.role == checkpoint.Newcomer && !f.trial.wanted && !f.trial.plausible {
		r.Role = checkpoint.Ignored
	}
	if h := f.heir; h != nil { // the handle will not outlive the process
		r.Size, r.Gzip, r.ModTime, r.Head, r.Seen = h.size, h.gzipSize, h.modTime, h.head, mark{}
		if r.Offset > h.end.End {
			r.Offset, r.Tail = h.end.End, h.end
		}
	}
	return r
}

// markPosition marks the bytes before a position in the middle of a batch, if they are still what was read.
func (t *Tailer) markPosition(f *file) {
	if f.safeTail.End == f.safe || f.loss != nil || f.gzipSize > 0 || f.tail.End != f.read || t.open(f) != nil {
		return
	}
	if m, err := t.markAt(f, f.safe); err == nil {
		if same, err := t.has(f, f.tail); same && err == nil {
			f.safeTail = m
		}
	}
}

// keyInOrder gives new keys to the successors that have older ones than f. A start lines generations up by their keys.
func (t *Tailer) keyInOrder(f *file) {
	for ; f.next != nil && f.next.key < f.key; f = f.next {
		t.keys++
		t.forgotten, f.next.key = append(t.forgotten, f.next.key), t.keys
		t.unsaved[f.next] = struct{}{}
	}
}

// publish passes what has changed to the store.
func (t *Tailer) publish() {
	t.published = t.now
	if len(t.unsaved) == 0 && len(t.forgotten) == 0 {
		return
	}
	for f := range t.unsaved {
		t.keyInOrder(cmp.Or(f.prev, f))
		t.keyInOrder(f)
	}
	records := make([]checkpoint.Record, 0, len(t.unsaved))
	for f := range t.unsaved {
		records = append(records, t.record(f))
	}
	t.saver.store.Update(records, t.forgotten)
	t.unsaved, t.forgotten = map[*file]struct{}{}, nil
	select {
	case t.saver.changed <- struct{}{}:
	default:
	}
}

func (t *Tailer) publishSafe() {
	for f := range t.active {
		t.settle(f)
	}
	t.publish()
}

// keepSaving goes on from the end of Run to Close, while the last batches become safe.
func (t *Tailer) keepSaving() {
	ticker := time.NewTicker(t.PollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-t.saver.stop:
			return
		case <-ticker.C:
			t.mu.Lock()
			t.publishSafe()
			t.mu.Unlock()
		}
	}
}
