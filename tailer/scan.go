package tailer

import (
	"slices"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// scanFolders scans the stale folders whose time has come.
func (t *Tailer) scanFolders() {
	var later []*folder
	for rounds := map[*folder]int{}; len(t.staleFolders) > 0 && !t.stopping(); {
		d := t.staleFolders[0]
		t.staleFolders = t.staleFolders[1:]
		// A scan that races with a rotation is repeated at once, but not for ever.
		if rounds[d]++; d.stale && (rounds[d] > 3 || t.now.Before(d.notBefore)) {
			later = append(later, d)
			continue
		}
		scanned := d.scanned
		if parent := t.parent(d); d.stale && parent != nil && (t.starting && parent.stale || parent.hasArchive(d)) {
			t.scan(parent)
		}
		if d.stale && d.scanned == scanned {
			t.scan(d)
		}
	}
	t.staleFolders = append(t.staleFolders, later...)
}

// scan brings what is known of the files in a folder and its archives in line with what they hold.
func (t *Tailer) scan(d *folder) {
	began := time.Now()
	t.scans++
	listings := t.listAtRest(d)
	t.reconcile(slices.DeleteFunc(slices.Clone(listings), func(l *listing) bool { return l.problems[l.folder.path] != nil }))
	size := 0
	for _, l := range listings {
		t.report(l.folder, l.problems)
		t.dropSeries(l.folder)
		size += l.size
	}
	for _, l := range listings {
		t.schedule(l, began, size)
	}
}

// schedule decides when a folder is scanned again, after a scan of so many names.
func (t *Tailer) schedule(l *listing, began time.Time, size int) {
	// A twentieth of the time, or more if a new file would wait for seconds, goes into scans that have a cause, and next to none into the others.
	// A small folder's scan is slow only when the process was held up.
	const negligible, small = 2 * time.Millisecond, 100
	d, cost := l.folder, time.Since(began)
	if cost > negligible && size > small && !t.starting {
		d.notBefore = began.Add(min(20*cost, 3*time.Second))
	}
	switch {
	case l.awaited:
		d.again = began
	case d.info != l.before: // a listing can race with a rename, and a folder's time is coarse
		d.again = began.Add(max(quietTime, 20*cost))
	case len(d.problems) > 0:
		d.again = began.Add(max(quietTime, 500*cost))
	default:
		d.again = began.Add(max(30*time.Second, 2000*cost))
	}
}

func (t *Tailer) reconcile(listings []*listing) {
	// Of several names for one file, it keeps the one it has, and else gets one that matches.
	for _, eligible := range []func(*entry) bool{
		func(e *entry) bool { f := t.byID[e.info.ID]; return e.matched && f != nil && f.name == e.name },
		func(e *entry) bool { return e.matched },
		func(*entry) bool { return true },
	} {
		for _, l := range listings {
			for i := range l.entries {
				if e := &l.entries[i]; !e.claimed && eligible(e) {
					e.claimed = t.claim(l.folder, e)
				}
			}
		}
	}
	for _, l := range listings {
		var missing []*file
		for f := range l.folder.files {
			if f.sighted != t.scans && f.loss == nil {
				missing = append(missing, f)
			}
		}
		t.locate(missing, l)
	}
	t.admit(listings)
}

// claim reports whether an entry is a known file, and if so follows it there.
func (t *Tailer) claim(d *folder, e *entry) bool {
	f := t.byID[e.info.ID]
	if f == nil {
		if f = t.takeOver(e); f == nil {
			return false
		}
	}
	if f.sighted == t.scans || f.folder != d && f.loss == nil && t.isElsewhere(f, e) {
		return true // another link to it
	}
	if f.heir != nil && !f.heir.unchanged(e.info) {
		t.disinherit(f)
		return false
	}
	moved := f.path != e.path
	if f.idMayMislead(e.info, moved) {
		t.lose(f, false)
		e.hasKnownID = f.role != checkpoint.Ignored
		return false
	}
	if moved || f.matched != e.matched || e.matched && f.name != e.name || f.loss != nil {
		if f.role == checkpoint.Ignored && e.matched && !f.matched && f.gzipSize == 0 {
			t.forget(f) // moved into the pattern to be read
			return false
		}
		t.follow(f, e.path)
		if e.matched && f.loss == nil {
			t.rename(f, e.name, e.group, d)
		}
	} else if f.heir == nil && (!f.unchanged(e.info) || f.moved || t.wantsHandle(f)) {
		t.look(f)
	}
	if f.loss != nil {
		f.matched = false
		return false
	}
	f.sighted, t.byPath[f.path] = t.scans, f
	return true
}

// idMayMislead reports whether too little is known of a closed file to tell it from
// another that has got its id. If it is the same after all, it is found as its own copy.
func (f *file) idMayMislead(info inode.Info, moved bool) bool {
	if f.handle != nil {
		return false
	}
	changed := !f.unchanged(info)
	if f.head.Len == 0 { // nothing is known, and nothing repeats if nothing was read
		return f.read == 0 && (moved || changed && !f.live())
	}
	// What is known may be a banner. Only a live file is expected to change where it is.
	return f.young() && changed && (moved || f.watched() && !f.live())
}

func (t *Tailer) isElsewhere(f *file, e *entry) bool {
	if f.matched {
		return t.isAt(f, f.name)
	}
	return !e.matched && f.path != e.path && t.isAt(f, f.path)
}

// follow takes a file to a path at which it no longer has its matching name, and checks its content there.
func (t *Tailer) follow(f *file, path string) {
	if f.path != path || f.matched {
		t.Log.Debug("a file has moved", "from", f.path, "to", path)
		t.noteRotation(f)
		f.series.noteStamp(path)
	}
	f.matched, f.loss, f.deleted = false, nil, false
	t.bind(f, f.id, path)
	t.look(f)
}

func (s *series) noteStamp(path string) {
	if kind, ok := stampOf(base(path), s.name); ok {
		s.ownStamps = kind != dubious
	}
}

// report warns once of each name that cannot be read.
func (t *Tailer) report(d *folder, problems map[string]error) {
	known := d.problems
	d.problems = nil
	for path, err := range problems {
		if !known[path] {
			t.Log.Warn("cannot read a matching name; it will be tried again, and the others go on", "path", path, "error", err)
			t.OnFailure()
		}
		if d.problems == nil {
			d.problems = map[string]bool{}
		}
		d.problems[path] = true
	}
}
