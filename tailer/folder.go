package tailer

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flumetail/inode"
)

// folder is a folder that patterns reach, spelled as they spell it.
type folder struct {
	path    string
	rules   []rule // the patterns whose files may be in it
	root    bool   // a pattern starts here
	deeper  bool   // a pattern's files may be below it
	files   map[*file]struct{}
	series  map[string]*series
	emptied []*series // kept while their evidence of a rotation counts
	guests  map[*file]struct{}
	rotated time.Time // the latest of its series'

	nested   bool // it has subfolders
	archives []archive

	info     inode.Info // at the last scan
	watched  []string   // real paths: its own, and those that its links lead into
	problems map[string]bool

	scanned   uint64    // the number of its last scan
	stale     bool      // it is to be scanned
	notBefore time.Time // bounds the share of time spent scanning a huge folder
	again     time.Time // when it is scanned even without a sign of change
	silent    bool      // its files change without notifications
	announced bool      // a notification came since the last poll

	queue *[]*folder
}

type rule struct {
	group int
	name  func(string) bool
}

// folder returns the folder at path, or nil if no pattern reaches it.
func (t *Tailer) folder(path string) *folder {
	if d := t.byFolder[path]; d != nil {
		return d
	}
	d := &folder{path: path, queue: &t.staleFolders}
	for g, group := range t.Groups {
		for _, p := range group.Patterns {
			in, below := p.reach(path)
			if (in || below) && path != p.Dir && t.private(path, p.Dir) {
				continue
			}
			if d.root, d.deeper = d.root || path == p.Dir, d.deeper || below; in {
				d.rules = append(d.rules, rule{g, p.Name})
			}
		}
	}
	if len(d.rules) == 0 && !d.deeper {
		return nil
	}
	d.files, d.series = map[*file]struct{}{}, map[string]*series{}
	t.byFolder[path], t.folders = d, append(t.folders, d)
	d.invalidate()
	return d
}

// parent returns the folder above, if patterns reach it.
func (t *Tailer) parent(d *folder) *folder {
	if dir, name := split(d.path); name != "" {
		return t.byFolder[dir]
	}
	return nil
}

// private reports whether a path is in a private folder that the pattern's root is not in.
func (t *Tailer) private(path, root string) bool {
	return slices.ContainsFunc(t.Private, func(private string) bool { return within(path, private) && !within(root, private) })
}

func within(path, dir string) bool {
	return strings.HasPrefix(join(filepath.Clean(path), ""), join(filepath.Clean(dir), ""))
}

// dropFolders forgets the folders that no longer exist and hold nothing worth remembering.
func (t *Tailer) dropFolders() {
	t.folders = slices.DeleteFunc(t.folders, func(d *folder) bool {
		gone := !d.info.Dir && !d.root && !d.stale && len(d.files) == 0 && len(d.problems) == 0
		if gone {
			delete(t.byFolder, d.path)
		}
		return gone
	})
}

// invalidate has the folder scanned.
func (d *folder) invalidate() {
	if !d.stale {
		d.stale, *d.queue = true, append(*d.queue, d)
	}
}

// changed reports whether names have come or gone since the last scan or poll.
func (d *folder) changed() bool {
	info, _ := inode.StatPath(d.path) // missing is a state like any other
	return info != d.info || d.archivesChanged()
}

// match returns the group that a name belongs to.
func (d *folder) match(name string) (group int, ok bool) {
	for _, r := range d.rules {
		if r.name(name) {
			return r.group, true
		}
	}
	return 0, false
}

// generationOf returns the matching name that name is a generation of.
func (t *Tailer) generationOf(d *folder, name string) (live string, kind stamp, ok bool) {
	for candidate, candidateKind := range liveNames(name) {
		if _, matches := d.match(candidate); !matches {
			continue
		}
		if t.byName[join(d.path, candidate)] != nil {
			return candidate, candidateKind, true
		}
		if !ok || candidateKind == unstamped && kind == dubious {
			live, kind, ok = candidate, candidateKind, true
		}
	}
	return live, kind, ok
}

func (d *folder) seriesNamed(name string) *series {
	s := d.series[name]
	if s == nil {
		s = &series{name: name, folder: d}
		d.series[name] = s
	}
	return s
}

// dropSeries forgets the series that have no files and no recent rotation.
func (t *Tailer) dropSeries(d *folder) {
	d.emptied = slices.DeleteFunc(d.emptied, func(s *series) bool {
		if s.newest == nil && t.recent(s.rotated) {
			return false
		}
		if s.newest == nil && d.series[s.name] == s {
			delete(d.series, s.name)
		}
		return true
	})
}
