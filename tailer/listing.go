package tailer

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"flumetail/inode"
)

// entry is a file in a folder that matches a pattern or is a generation of one that does.
type entry struct {
	name    string // as the pattern spells it; for a generation, its live file's
	path    string // with links resolved
	group   int
	matched bool
	stamp   stamp
	info    inode.Info
	claimed bool
	// hasKnownID means that it has the id of a file of which too little was known to be sure.
	hasKnownID bool
	series     *series
}

// listing is what a scan finds.
type listing struct {
	folder   *folder
	before   inode.Info // the folder's, at the scan before
	entries  []entry
	problems map[string]error
	watched  []string
	size     int                      // of names, all together
	raced    bool                     // the folder changed meanwhile
	awaited  bool                     // a file waits for the next listing
	names    map[string][]fs.DirEntry // of the folders read so far, by real path
}

func (l *listing) read(dir string) ([]fs.DirEntry, error) {
	if names, ok := l.names[dir]; ok {
		return names, nil
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	l.names[dir], err = folder.ReadDir(-1)
	l.size += len(l.names[dir])
	return l.names[dir], err
}

// listAtRest lists a folder and the archives that patterns reach, and again if they changed meanwhile:
// names from before a rotation with files from after it mislead. A large folder may never be at rest.
func (t *Tailer) listAtRest(d *folder) []*listing {
	const tries, large = 4, 1000
	before := map[*folder]inode.Info{}
	for try := 1; ; try++ {
		names, size := map[string][]fs.DirEntry{}, 0
		listOne := func(d *folder) *listing {
			if _, listed := before[d]; !listed {
				before[d] = d.info
			}
			d.stale, d.scanned = false, t.scans
			l := &listing{folder: d, before: before[d], problems: map[string]error{}, names: names}
			if err := t.list(d, l); err != nil && !absent(err) {
				l.problems[d.path] = err // nothing can be told about its files
			}
			t.unwatch(d, l.watched)
			size += l.size
			return l
		}
		listings := []*listing{listOne(d)}
		for _, a := range d.archives {
			if a.reached != nil {
				listings = append(listings, listOne(a.reached))
			}
		}
		if listings[0].raced = d.changed(); !listings[0].raced || try == tries || size > large {
			return listings
		}
	}
}

// list fills l with a folder's entries, and takes up the folders in it.
func (t *Tailer) list(d *folder, l *listing) (err error) {
	if d.info, err = inode.StatPath(d.path); err != nil || !d.info.Dir {
		d.archives = nil
		return err
	}
	resolved, err := filepath.EvalSymlinks(d.path)
	if err != nil || t.loops(d) {
		return err
	}
	t.watch(d, l, resolved) // before reading, so that nothing falls between the two
	names, err := l.read(resolved)
	l.entries = make([]entry, 0, len(d.files))
	for _, name := range names {
		link := name.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0
		if d.deeper && (name.IsDir() || link) && t.enter(join(d.path, name.Name()), link) {
			continue
		}
		e, ok := t.classify(d, name.Name())
		if !ok {
			continue
		}
		if e.path = e.name; !e.matched || resolved != d.path {
			e.path = join(resolved, name.Name())
		}
		if link && e.matched {
			t.addLink(d, l, e)
		} else if !name.IsDir() || e.matched && !d.deeper {
			t.add(l, e)
		}
	}
	t.listArchives(d, l, resolved, names)
	return err
}

// enter takes up a folder that patterns reach, and reports whether path is a folder.
func (t *Tailer) enter(path string, link bool) bool {
	if link {
		if info, err := inode.StatPath(path); err != nil || !info.Dir {
			return false
		}
	}
	if d := t.folder(path); d != nil && !d.info.Dir {
		d.invalidate()
	}
	return true
}

// loops reports whether a link has led back to a folder above.
func (t *Tailer) loops(d *folder) bool {
	for above := d; above != nil && !above.root; {
		if above = t.parent(above); above != nil && above.info.ID == d.info.ID {
			return true
		}
	}
	return false
}

func (t *Tailer) classify(d *folder, name string) (e entry, ok bool) {
	live := name
	if e.group, e.matched = d.match(name); !e.matched {
		if live, e.stamp, ok = t.generationOf(d, name); !ok {
			return e, false
		}
		e.group, _ = d.match(live)
	}
	e.name = join(d.path, live)
	return e, !t.excluded(e.name) && (e.matched || !t.excluded(join(d.path, name)))
}

func (t *Tailer) excluded(path string) bool {
	return t.Exclude(path) || slices.ContainsFunc(t.stateFiles, func(own string) bool {
		return base(own) == base(path) && sameFolder(own, path)
	})
}

func sameFolder(a, b string) bool {
	infoA, errA := inode.StatPath(filepath.Dir(a))
	infoB, errB := inode.StatPath(filepath.Dir(b))
	return errA == nil && errB == nil && infoA.ID == infoB.ID
}

func (t *Tailer) add(l *listing, e entry) {
	var err error
	if e.info, err = inode.StatPath(e.path); err == nil && e.info.Regular {
		l.entries = append(l.entries, e)
	} else if e.matched && !absent(err) {
		l.problems[e.name] = cmp.Or(err, inode.ErrNotRegular)
	}
}
