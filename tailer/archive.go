package tailer

import (
	"io/fs"
	"slices"
	"strings"

	"flumetail/checkpoint"
	"flumetail/inode"
)

// archive is a direct subfolder that logs are rotated into, such as logrotate's olddir.
type archive struct {
	path    string     // with links resolved
	info    inode.Info // at the last scan
	reached *folder    // set if patterns reach it too
}

// listArchives adds the generations in a folder's latest archives. Other subfolders are tried only at a start and after a rotation.
func (t *Tailer) listArchives(d *folder, l *listing, resolved string, names []fs.DirEntry) {
	known := d.archives
	d.archives, d.nested = nil, false
	for _, name := range names {
		if !name.IsDir() || len(d.rules) == 0 {
			continue
		}
		d.nested = true
		dir := join(resolved, name.Name())
		due := t.starting || t.recent(d.rotated) || slices.ContainsFunc(known, func(a archive) bool { return a.path == dir })
		if spelled := join(d.path, name.Name()); due && !t.private(spelled, d.path) {
			info, _ := inode.StatPath(dir) // before reading, so that a change meanwhile shows
			if a := (archive{dir, info, t.byFolder[spelled]}); t.listArchive(d, l, a) {
				d.archives = append(d.archives, a)
			}
		}
	}
	const most = 8 // there may be one for each day
	slices.SortFunc(d.archives, func(a, b archive) int { return b.info.ModTime.Compare(a.info.ModTime) })
	d.archives = d.archives[:min(most, len(d.archives))]
	for _, a := range d.archives {
		t.watch(d, l, a.path)
	}
}

// listArchive reports whether a subfolder holds generations of d's logs, and adds those that no pattern finds there.
func (t *Tailer) listArchive(d *folder, l *listing, a archive) (found bool) {
	names, _ := l.read(a.path) // what cannot be listed is not found
	above := map[string]bool{} // by live name: it is written in d, and not here
	for _, name := range names {
		live, kind, ok := t.generationOf(d, name.Name())
		if !ok || !name.Type().IsRegular() {
			continue
		}
		e := entry{name: join(d.path, live), path: join(a.path, name.Name()), stamp: kind}
		if _, asked := above[live]; !asked {
			isLog := d.series[live] != nil || t.byName[e.name] != nil || exists(e.name)
			above[live] = isLog && !t.excluded(e.name) && !exists(join(a.path, live))
		}
		if !above[live] {
			continue
		}
		if found = true; a.reached != nil && t.concerns(a.reached, name.Name()) {
			continue
		}
		if e.group, _ = d.match(live); !t.excluded(join(join(d.path, base(a.path)), name.Name())) {
			t.add(l, e)
		}
	}
	return found
}

func exists(path string) bool {
	_, err := inode.StatPath(path)
	return !absent(err)
}

func (d *folder) hasArchive(sub *folder) bool {
	return slices.ContainsFunc(d.archives, func(a archive) bool { return a.reached == sub })
}

func (d *folder) archivesChanged() bool {
	return slices.ContainsFunc(d.archives, func(a archive) bool {
		info, _ := inode.StatPath(a.path)
		return info != a.info
	})
}

// strayBelow reports whether a newcomer in a subfolder must be left alone although its name is a generation's:
// it is history that no start has seen, or its log is not known to rotate there, and another program may use the name.
func (f *file) strayBelow() bool {
	dir, _ := split(f.path)
	if above, _ := split(dir); f.trial.vouched || len(f.folder.watched) == 0 || above != f.folder.watched[0] {
		return false
	}
	return f.trial.early || !slices.ContainsFunc(f.neighbours(), func(other *file) bool {
		lies, _ := split(other.path)
		return undated(lies) == undated(dir) && (other.role == checkpoint.Followed || other.matched)
	})
}

// undated makes one archive of the folders for each day or month.
func undated(dir string) string { return strings.TrimRight(dir, digits+separators) }
