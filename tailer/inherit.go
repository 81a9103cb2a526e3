package tailer

import "flumetail/inode"

// heir is a copy that takes the place of a truncated or deleted file.
type heir struct {
	size, gzipSize int64
	modTime        int64
	head           mark
	// end marks how far the two are known to be the same, if reading may get beyond that.
	end mark
}

func (h *heir) unchanged(info inode.Info) bool {
	return info.ModTime.UnixNano() == h.modTime && (info.Size == h.gzipSize || h.gzipSize == 0 && info.Size == h.size)
}

// succeed moves f's record to n. A deleted f is still read through its handle,
// as its writer may go on, unless the copy has more or is the live file.
func (t *Tailer) succeed(n, f *file, end mark) {
	id, path := n.id, n.path
	h := &heir{size: n.size, gzipSize: n.gzipSize, modTime: n.modTime, head: n.head, end: end}
	keepHandle := f.loss == nil && h.size <= f.size && !n.live()
	t.Log.Debug("a copy takes the place of a file", "file", f.name, "copy", path, "offset", f.read)
	if path == "" && keepHandle { // deleted as well, so it adds nothing
		t.forget(n)
		return
	}
	if path == "" {
		t.close(f)
		f.handle, f.inflater, f.splitter, f.deleted = n.handle, n.inflater, n.splitter, n.deleted
		if n.handle = nil; n.recency != nil {
			t.recency.Remove(n.recency)
		}
	}
	if f.series == n.series {
		f.fallInLine(n)
	} else {
		n.folder.invalidate() // which log's it is now is settled in a scan
	}
	t.forget(n)
	if f.next != nil {
		f.next.waitsFor = nil // there may be more to wait for now
	}
	t.bind(f, id, path)
	f.series.noteStamp(path)
	if f.matched = false; n.matched {
		t.rename(f, n.name, n.group, n.folder)
	}
	f.sighted, f.heir = n.sighted, h
	if !keepHandle {
		t.reportLoss(f, max(f.read, h.size), f.dataEnd())
		f.loss = nil
		t.moveToHeir(f)
	}
	t.touch(f)
}

// fallInLine moves f to where the content of its copy n belongs among the generations.
func (f *file) fallInLine(n *file) {
	switch {
	case n.live(), f.young() && (n.size > f.size || n.size == f.size && n.gzipSize == 0): // n may only share a banner with f
		f.moveBefore(n)
	case f.young(): // f may have been truncated unseen, and the time of a gzip file is no guide
		until := f.modTime
		if n.size < f.size { // n may as well be a later generation
			until = max(until, n.modTime)
		}
		for p := f.next; p != nil && p != n && p.next != nil && p.modTime <= until && p.namedBefore(n); p = f.next {
			f.moveBefore(p.next)
		}
	}
}

// moveToHeir goes on in the copy, from where the two part.
func (t *Tailer) moveToHeir(f *file) {
	h := f.heir
	if f.read > h.end.End {
		if len(f.flights) > 0 {
			t.rescue(f)
		}
		f.read, f.tail = h.end.End, h.end
		for _, fl := range f.flights {
			if fl.tail.End > f.read {
				fl.tail = h.end
			}
		}
		if f.safe > f.read {
			f.safe, f.safeTail = f.read, h.end
		}
	}
	f.size, f.gzipSize, f.modTime, f.head = h.size, h.gzipSize, h.modTime, h.head
	f.seen = mark{}
	f.heir, f.stall, f.changed, f.aged = nil, stall{}, t.now, 0
	if f.path != "" {
		t.close(f)
		if f.deleted = false; f.read < f.size {
			t.look(f) // holds it, in case it is deleted in turn
		}
	}
}

// disinherit leaves a deleted file to its handle, because its copy has changed or gone.
func (t *Tailer) disinherit(f *file) {
	f.heir, f.matched, f.changed = nil, false, t.now
	t.bind(f, inode.ID{}, "")
	t.touch(f)
}

// watchHeir has the folder scanned when a deleted file's copy changes.
func (t *Tailer) watchHeir(f *file) {
	if f.heir != nil {
		if info, err := inode.StatPath(f.path); err != nil || info.ID != f.id || !f.heir.unchanged(info) {
			f.folder.invalidate()
		}
	}
}
