package tailer

import (
	"container/list"
	"os"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/tailer/lines"
)

type mark = checkpoint.Mark

// file is one run of content, through all the names and copies that rotation gives it.
type file struct {
	key    uint64 // of its record
	stream uint64 // of its batches
	role   checkpoint.Role
	copy   bool // ignored for as long as it only repeats another
	group  int

	// Where it is.
	id      inode.ID
	flume   string // Flume's number for it, while its id is not known
	name    string // the last name that matched
	matched bool   // name still leads to it
	path    string // with links resolved; empty if only the handle leads to it
	folder  *folder
	index   int    // in Tailer.files
	sighted uint64 // the scan that last saw it

	// What it holds. A gzip file's size and offsets count inflated bytes.
	size       int64
	gzipSize   int64
	modTime    int64
	lead, head mark
	seen       mark          // its end at the last look, while it is young
	changed    time.Time     // when it was last seen to change
	aged       time.Duration // how long it had been silent before that, going by modTime

	// How far it is. The marks end at, or shortly before, their offsets.
	read, safe     int64
	tail, safeTail mark
	stall          stall
	flights        []*flight
	arrivals       []arrival

	// Its place among its generations.
	series     *series
	prev, next *file
	started    bool  // its predecessors' backlog is safe
	waitsFor   *file // until that one is safe up to due
	due        int64
	awaited    bool // a successor waits for it

	handle   *os.File
	inflater *inflater
	splitter *lines.Splitter
	recency  *list.Element

	trial   *trial   // set for a newcomer
	loss    *loss    // set while nothing leads to its content
	heir    *heir    // set while a deleted file is read on in place of its copy
	failure *failure // set while it cannot be read

	deleted bool
	moved   bool // path proved wrong, and the folder has not been scanned since
	urgent  bool // to be made safe even during an outage
	queued  bool
}

// present reports whether the file is being followed and can be read.
func (f *file) present() bool { return f.role == checkpoint.Followed && f.loss == nil }

// young reports whether what has been read may be a banner, and so fail to show a truncation.
func (f *file) young() bool { return f.read <= 64<<10 }

// watched reports whether a change to the file matters.
func (f *file) watched() bool { return f.role != checkpoint.Ignored || f.copy }

// live reports whether the file has the name that its series is written under.
func (f *file) live() bool { return f.matched && base(f.name) == f.series.name }

// diskSize returns the size that a listing shows.
func (f *file) diskSize() int64 {
	if f.gzipSize > 0 {
		return f.gzipSize
	}
	return f.size
}

// unchanged reports whether info is what the last look at the file saw.
func (f *file) unchanged(info inode.Info) bool {
	return info.Size == f.diskSize() && info.ModTime.UnixNano() == f.modTime
}

// track adds a file to the tailer.
func (t *Tailer) track(f *file, s *series, modTime int64) {
	f.index, f.changed, f.stream = len(t.files), t.now, f.key
	t.files = append(t.files, f)
	f.folder.files[f] = struct{}{}
	s.insert(f, modTime)
	t.bind(f, f.id, f.path)
	if f.matched {
		t.byName[f.name] = f
	}
	t.touch(f)
}

// bind records under which id and path the file is found.
func (t *Tailer) bind(f *file, id inode.ID, path string) {
	unindex(t.byID, f.id, f)
	unindex(t.byPath, f.path, f)
	f.id, f.path = id, path
	if id != (inode.ID{}) {
		if former := t.byID[id]; former != nil {
			former.id, t.unsaved[former] = inode.ID{}, struct{}{}
		}
		t.byID[id] = f
	}
	if path != "" {
		t.byPath[path] = f
	}
}

// rename records the name under which a pattern finds the file.
func (t *Tailer) rename(f *file, name string, group int, d *folder) {
	unindex(t.byName, f.name, f)
	f.leaveFolder()
	f.name, f.group, f.folder, f.matched = name, group, d, true
	t.byName[name], d.files[f] = f, struct{}{}
	d.addGuest(f) // until a scan finds that the name is one of its log's
}

func (f *file) leaveFolder() {
	delete(f.folder.files, f)
	delete(f.folder.guests, f)
}

// forget removes a file that has nothing in flight.
func (t *Tailer) forget(f *file) {
	t.close(f)
	t.bind(f, inode.ID{}, "")
	unindex(t.byName, f.name, f)
	unindex(t.byLead, f.lead, f)
	unindex(t.byFlume, f.flume, f)
	f.leaveFolder()
	delete(t.active, f)
	delete(t.undecided, f)
	delete(t.unsaved, f)
	if f.next != nil {
		t.touch(f.next)
	}
	f.series.remove(f)

	last := t.files[len(t.files)-1]
	t.files[f.index], last.index = last, f.index
	t.files[len(t.files)-1] = nil
	t.files = t.files[:len(t.files)-1]
	f.index, f.loss = -1, &loss{}
	t.forgotten = append(t.forgotten, f.key)
}

// touch notes that something about a file has changed: it is saved, offered a turn and looked after.
func (t *Tailer) touch(f *file) {
	if f.index >= 0 {
		t.unsaved[f], t.active[f] = struct{}{}, struct{}{}
		t.touched = append(t.touched, f)
	}
}

func unindex[K comparable](index map[K]*file, key K, f *file) {
	if index[key] == f {
		delete(index, key)
	}
}
