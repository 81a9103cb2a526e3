package tailer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// loss describes a file whose content nothing leads to. Its record stays for a
// while, so that the file or a copy of it can still turn up.
type loss struct {
	since time.Time
	// began is since, unless an earlier run missed the file already.
	began time.Time
	id    inode.ID
	// truncated means that other content has been seen under the same id.
	truncated bool
	// unmounted means that its whole file system may only be away.
	unmounted bool
	reported  bool
}

func (l *loss) fromEarlierRun() bool { return l.began.Before(l.since) }

const (
	lossReportTime = 5 * time.Second
	lossKeepTime   = time.Minute
	unmountedTime  = 24 * time.Hour
)

// locate looks for the files that a folder's listing no longer has under a name that counts.
func (t *Tailer) locate(missing []*file, l *listing) {
	wanted := map[string]map[inode.ID]*file{} // by the folder they were in
	for _, f := range missing {
		if f.path == "" {
			continue // held, and known to be nowhere
		}
		info, err := inode.StatPath(f.path)
		switch deleted := f.heir == nil && f.isDeleted(err); {
		case err == nil && info.ID == f.id && f.flume == "" && !deleted:
			problem := l.problems[f.name]
			leadsElsewhere := problem == nil || absent(problem) // as a repointed link does
			if f.matched && leadsElsewhere || f.moved || f.heir == nil && (!f.unchanged(info) || !f.matched && t.wantsHandle(f)) {
				t.follow(f, f.path)
			}
		case err != nil && !absent(err) && !deleted: // cannot tell
		case deleted || f.role == checkpoint.Ignored || f.flume != "" || f.handle == nil && f.head.Len == 0:
			t.vanish(f)
		default:
			dir := filepath.Dir(f.path)
			if wanted[dir] == nil {
				wanted[dir] = map[inode.ID]*file{}
			}
			wanted[dir][f.id] = f
		}
	}
	for dir, files := range wanted {
		t.search(dir, files, l, true)
		for _, f := range files {
			t.vanish(f)
		}
	}
}

func (f *file) isDeleted(pathErr error) bool {
	if f.handle == nil {
		return false
	}
	info, err := inode.Stat(f.handle)
	return err == nil && info.Deleted || inode.HoldsName && errors.Is(pathErr, fs.ErrPermission) // as a pending delete shows
}

// search follows the wanted files that it finds by id under any name, also one
// folder down, where logrotate's olddir usually is.
func (t *Tailer) search(dir string, wanted map[inode.ID]*file, l *listing, descend bool) {
	names, _ := l.read(dir) // what cannot be listed is not found
	for _, name := range names {
		path := join(dir, name.Name())
		if len(wanted) == 0 {
			return
		}
		if name.IsDir() && descend && !t.private(path, dir) {
			t.search(path, wanted, l, false)
		}
		if known := t.byPath[path]; !name.Type().IsRegular() || known != nil && known.sighted == t.scans {
			continue
		}
		info, err := inode.StatPath(path)
		switch f := wanted[info.ID]; {
		case err != nil || f == nil || t.excluded(path):
		case f.idMayMislead(info, true) && t.nameTellsMore(f, path, l):
			unindex(t.byID, f.id, f) // or the next run would trust it
		default:
			delete(wanted, f.id)
			t.follow(f, path)
		}
	}
}

// nameTellsMore reports whether a path speaks against its file being f: it is a later generation's,
// or another log's, or has come since the listing, and so is for the next scan to judge.
func (t *Tailer) nameTellsMore(f *file, path string, l *listing) bool {
	if other := t.byPath[path]; other != nil && other.series == f.series && other.key > f.key {
		return true
	}
	dir, name := split(path)
	for live := range liveNames(name) {
		if other := t.byPath[join(dir, live)]; other != nil && other.series != f.series {
			return true
		}
	}
	return len(l.watched) > 0 && dir == l.watched[0] && t.concerns(l.folder, name)
}

// vanish deals with a file that has no known path any more.
func (t *Tailer) vanish(f *file) {
	if f.handle == nil || f.role == checkpoint.Ignored {
		t.lose(f, false)
		return
	}
	t.noteRotation(f)
	if f.matched = false; f.heir != nil {
		t.disinherit(f)
	}
	t.bind(f, f.id, "")
	if t.look(f) && !f.deleted {
		f.folder.invalidate() // the listing may have come just before its rename
	}
}

// lose notes that a file's content is gone from where it was.
func (t *Tailer) lose(f *file, truncated bool) {
	if f.loss != nil {
		return
	}
	if t.noteRotation(f); f.live() {
		f.series.formerID = f.id
	}
	if f.role == checkpoint.Newcomer {
		if f.failure != nil && f.matched {
			t.reportLoss(f, 0, f.size)
		}
		if f.modTime != 0 && (f.trial.vouched || f.trial.wanted && !f.trial.early) {
			f.series.noteUnsent(f.modTime - int64(timeSlack)) // a copy may have its time, rounded
		}
		t.forget(f)
		return
	}
	if f.size == 0 && f.flume == "" { // nothing can be its copy
		t.forget(f)
		return
	}
	t.Log.Debug("a file is gone", "file", f.where(), "truncated", truncated, "offset", f.read)
	t.close(f)
	f.loss = &loss{since: t.now, began: t.now, id: f.id, truncated: truncated, unmounted: !truncated && !f.deleted && f.path != "" && unmounted(f)}
	if truncated || f.deleted {
		unindex(t.byID, f.id, f) // the id is another file's now, or soon
	}
	f.matched = f.matched && f.loss.unmounted // Flume is to get its position too when it is back
	f.failure, f.moved, f.heir, f.deleted = nil, false, nil, false
	t.byLead[f.lead] = f
	t.recall(f)
	t.touch(f)
}

// unmounted reports whether what is left of a file's path lies on another device than the file did.
func unmounted(f *file) bool {
	for dir := filepath.Dir(f.path); ; dir = filepath.Dir(dir) {
		info, err := inode.StatPath(dir)
		if f.flume != "" { // Flume records no device
			return err != nil
		}
		if err == nil || dir == filepath.Dir(dir) {
			return info.ID.Device != f.id.Device
		}
	}
}

// mourn reports what a lost file still held, and in the end forgets it.
func (t *Tailer) mourn(f *file) {
	report, keep := lossReportTime, lossKeepTime
	if f.loss.unmounted {
		report, keep = unmountedTime, unmountedTime
	}
	if len(f.flights) > 0 {
		t.rescue(f)
	}
	age := t.now.Sub(f.loss.since)
	if age >= report && !f.loss.reported {
		f.loss.reported = true
		t.reportLoss(f, f.read, f.dataEnd())
		f.size, f.seen = f.read, mark{}
		t.touch(f)
	}
	if (age >= keep || f.loss.reported && t.overdue(f)) && len(f.flights) == 0 {
		t.forget(f)
	}
}

// overdue reports whether a file has been missing for long enough, earlier runs
// included, and all that has turned up meanwhile is known not to be its copy.
func (t *Tailer) overdue(f *file) bool {
	return t.now.Sub(f.loss.began) >= lossKeepTime && t.allDecided()
}

func (t *Tailer) allDecided() bool { return len(t.undecided)+len(t.staleFolders) == 0 }

func (t *Tailer) reportLoss(f *file, from, to int64) {
	if from < to && f.role != checkpoint.Ignored {
		t.Log.Error("lines are lost: a file was deleted or truncated before they could be read",
			"file", f.name, "from", from, "to", to, "bytes", to-from)
		t.OnLoss(to - from)
	}
}
