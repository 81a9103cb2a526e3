package tailer

import (
	"cmp"
	"maps"
	"slices"
)

// A guest has been renamed to a name of another log. That may be how its own log
// rotates, as from current.log to previous.log, so it keeps its place there
// until the other name proves to be written, or rotated, in its own right.

func (d *folder) addGuest(f *file) {
	if d.guests == nil {
		d.guests = map[*file]struct{}{}
	}
	d.guests[f] = struct{}{}
}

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

// transfer makes f the newest generation of another log.
func (t *Tailer) transfer(f *file, s *series) {
	if f.next != nil {
		t.touch(f.next)
	}
	f.series.remove(f)
	s.insert(f, f.modTime)
	f.started, f.urgent, f.waitsFor = false, false, nil
	if !f.live() {
		t.noteRotation(f)
	}
	t.touch(f)
}
