//go:build unix

package modeltest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// link has a log written to a new file, and points its name there.
func (w *world) link(l *log) {
	l.targets++
	l.target = fmt.Sprintf("../targets/%c%dth.log", l.name[0], l.targets)
	w.create(l)
	spare := filepath.Join(w.dir, "spare")
	must(os.Symlink(w.path(l.target), spare))
	must(os.Rename(spare, w.path(l.name)))
	w.stampFolderOf(l.name)
}

// repoint leaves a target and its generations behind. Nothing leads to those that the agent does not know by then.
func (w *world) repoint(l *log) {
	if w.Layout != linked {
		return
	}
	w.appendLines(l, l.live, 0)
	for _, g := range append(l.rotated, l.live) {
		if g.name != "" && !g.known {
			w.giveUp(g)
		}
	}
	l.rotated = nil
	w.link(l)
}

func (w *world) markKnown() {
	for i := range w.logs {
		for _, g := range append(w.logs[i].rotated, w.logs[i].live) {
			g.known = g.known || w.Layout == linked && g.name != "" && w.noticed(g) && bytes.Contains(w.read(g.name), []byte("\n"))
		}
	}
}
