package tailer

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"flumetail/checkpoint"
)

// addLink adds a link's target and, as targets are rotated where they lie, their generations.
func (t *Tailer) addLink(d *folder, l *listing, e entry) {
	var err error
	if e.path, err = filepath.EvalSymlinks(e.path); err != nil {
		l.problems[e.name] = errors.Join(errors.New("the link leads nowhere"), err)
		missing, ok := errors.AsType[*fs.PathError](err)
		if !ok || !absent(err) {
			return
		}
		e.path = missing.Path // it may have been rotated, and not yet made again
	}
	dir, _ := split(e.path)
	t.watch(d, l, dir)
	t.add(l, e)
	for _, target := range lastTargets(d.series[base(e.name)], e.path) {
		t.addGenerations(l, e, target)
	}
}

// lastTargets returns a link's target, and those before it that may still have lines to give.
func lastTargets(s *series, current string) []string {
	const reach = 8
	targets := []string{current}
	if s == nil {
		return targets
	}
	for f, left := s.newest, reach; f != nil && left > 0; f, left = f.prev, left-1 {
		if f.path != "" && f.role != checkpoint.Ignored && !slices.ContainsFunc(targets, func(target string) bool {
			return filepath.Dir(f.path) == filepath.Dir(target) && (f.path == target || derivesFrom(base(f.path), base(target)))
		}) {
			targets = append(targets, f.path)
		}
	}
	return targets
}

func (t *Tailer) addGenerations(l *listing, link entry, path string) {
	dir, target := split(path)
	if dir == l.watched[0] {
		if _, ok := l.folder.match(target); ok {
			return // listed in their own right
		}
	}
	names, _ := l.read(dir) // without them the target is still followed
	for _, name := range names {
		if kind, ok := stampOf(name.Name(), target); ok && !t.excluded(join(dir, name.Name())) {
			t.add(l, entry{name: link.name, path: join(dir, name.Name()), group: link.group, stamp: kind})
		}
	}
}
