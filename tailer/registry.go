package tailer

import "strings"

// registry tells which log a name belongs to, in a folder that is being scanned.
type registry struct {
	*Tailer
	folder  *folder
	written map[string]bool // the new entries' names that match
	implied map[string]bool // the live names of those that do not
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
