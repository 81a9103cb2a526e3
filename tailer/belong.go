package tailer

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// registry tells which log a name belongs to, in a folder that is being scanned.
type registry struct {
	*Tailer
	folder *folder
	// The live names that the new entries have, and that they stand for.
	written, implied map[string]bool
}

func (t *Tailer) newRegistry(d *folder, entries []entry) registry {
	r := registry{t, d, map[string]bool{}, map[string]bool{}}
	for _, e := range entries {
		if e.matched {
			r.written[base(e.name)] = true
		} else {
			r.implied[base(e.name)] = true
		}
	}
	return r
}

func (r registry) isWritten(name string) bool {
	return r.written[name] || r.folder.series[name] != nil || r.byName[join(r.folder.path, name)] != nil
}

func (r registry) logOf(name string) string {
	if final, temporary := strings.CutSuffix(name, ".tmp"); temporary {
		if log := r.logOf(final); r.isWritten(log) {
			return log
		}
	}
	return seriesOf(name, func(live string) bool { return r.implied[live] || r.isWritten(live) })
}

// logAbove returns the log of the parent folder that a name is a generation of, if it is none of this folder's.
func (r registry) logAbove(name string) *series {
	parent := r.parent(r.folder)
	if parent == nil || len(parent.series) == 0 {
		return nil
	}
	log := seriesOf(name, func(live string) bool { return parent.series[live] != nil })
	if log == name || r.isWritten(log) {
		return nil
	}
	return parent.series[log]
}

// assign gives a new entry its series.
func (r registry) assign(e *entry) {
	name := base(e.name)
	if !e.matched {
		name = base(e.path)
	}
	if e.series = r.logAbove(name); e.series == nil {
		e.series = r.folder.seriesNamed(r.logOf(base(e.name)))
		return
	}
	above := e.series.folder
	if group, ok := above.match(e.series.name); ok && !e.matched {
		e.name, e.group = join(above.path, e.series.name), group
	}
	if above.scanned != r.scans { // the two must be seen together
		above.rotated = r.now
		above.invalidate()
	}
}

// A guest has been renamed to a name of another log. That may be how its own log
// rotates, as from current.log to previous.log, so it keeps its place there
// until the other name proves to be written, or rotated, in its own right.

// settleGuests moves the guests for which that proof has come.
func (r registry) settleGuests(entries []entry) {
	if len(r.folder.guests) == 0 {
		return
	}
	written, rotated := map[*series]bool{}, map[*series]bool{}
	for _, e := range entries {
		written[e.series] = written[e.series] || e.matched && base(e.name) == e.series.name
		rotated[e.series] = rotated[e.series] || e.series.isRotatedName(e.path)
	}
	for _, f := range slices.SortedFunc(maps.Keys(r.folder.guests), func(a, b *file) int { return cmp.Compare(a.key, b.key) }) {
		name := base(f.name)
		s := cmp.Or(r.logAbove(name), r.folder.series[r.logOf(name)])
		if s == nil {
			continue
		}
		if last := s.newest; last != nil {
			written[s], rotated[s] = written[s] || last.live(), rotated[s] || s.isRotatedName(last.path)
		}
		if s != f.series && (written[s] || name == s.name && (rotated[s] || s.ownStamps)) {
			r.transfer(f, s)
		}
		if s == f.series {
			delete(r.folder.guests, f)
		}
	}
}

// isRotatedName reports whether a path has the series' name with a number or date.
func (s *series) isRotatedName(path string) bool {
	name := strings.TrimSuffix(base(path), ".gz")
	return name != s.name && seriesOf(name, func(live string) bool { return live == s.name }) == s.name
}

// transfer makes f the newest generation of another log.
func (t *Tailer) transfer(f *file, s *series) {
	if f.next != nil {
		t.touch(f.next)
	}
	f.series.remove(f)
	s.insert(f, f.modTime)
	f.started, f.urgent, f.waitsFor = false, false, nil
	if len(f.flights) == 0 { // the key keeps its place across a restart
		t.keys++
		t.forgotten, f.key = append(t.forgotten, f.key), t.keys
	}
	if !f.live() {
		t.noteRotation(f)
	}
	t.touch(f)
}
