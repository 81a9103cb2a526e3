//go:build unix

package modeltest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// generation is one file's worth of a log.
type generation struct {
	log     string
	name    string // empty once it is gone
	copied  bool   // so its writer has never had it open
	known   bool   // the agent has had time to record it as it is
	written time.Time
	moved   time.Time // when it was last made, copied or compressed
	deleted time.Time // when it went, while the agent may still have to spool it
}

// log is a writer with its rotation.
type log struct {
	name    string // that matches
	target  string // that is written
	live    *generation
	rotated []*generation // newest first
	partial *line         // half written
	days    int
	targets int
}

func (w *world) path(name string) string { return filepath.Join(w.dir, "logs", name) }

// stamp gives a file and its folder the simulated time.
func (w *world) stamp(name string, at time.Time) {
	must(os.Chtimes(w.path(name), at, at))
	w.stampFolderOf(name)
}

func (w *world) stampFolderOf(name string) {
	dir := filepath.Dir(name)
	if w.Layout == linked {
		dir = "" // stands for the notification that a target's folder gives
	}
	must(os.Chtimes(w.path(dir), time.Now(), time.Now()))
}

func (w *world) put(g *generation, text string) {
	file, err := os.OpenFile(w.path(g.name), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	must(err)
	_, err = file.WriteString(text)
	must(err)
	must(file.Close())
	g.written = time.Now()
	must(os.Chtimes(w.path(g.name), g.written, g.written))
}

func (w *world) read(name string) []byte {
	data, err := os.ReadFile(w.path(name))
	must(err)
	return data
}

func (w *world) create(l *log) {
	l.live = &generation{log: l.name, name: l.target, moved: time.Now()}
	w.put(l.live, strings.Repeat("#a banner that every file starts with, to the letter\n", w.Banner))
	w.stamp(l.target, time.Now())
}

const half = 20

func (w *world) appendLines(l *log, g *generation, count int) (lines []*line) {
	var text strings.Builder
	if g == l.live && l.partial != nil {
		if time.Since(g.written) >= idleTimeout-time.Second {
			l.partial.optional = true // the halves are checked to be its own
		}
		text.WriteString(l.partial.text[half:] + "\n")
		l.partial = nil
	}
	for range count {
		lines = append(lines, w.model.write(g, g != l.live))
		text.WriteString(lines[len(lines)-1].text + "\n")
	}
	if text.Len() > 0 {
		w.put(g, text.String())
	}
	return lines
}

func (w *world) appendHalf(l *log) {
	w.appendLines(l, l.live, 0)
	l.partial = w.model.write(l.live, false)
	w.put(l.live, l.partial.text[:half])
}

// makeRoom returns the name for the next generation, after the cascade of renames that frees it.
func (w *world) makeRoom(l *log) string {
	stem := strings.TrimSuffix(l.target, ".log")
	if w.Layout == archived || w.Layout == archivedInView {
		stem = filepath.Join("old", stem)
	}
	defer w.stampFolderOf(stem)
	if l.days++; w.Dated {
		return fmt.Sprintf("%s-%s.log", stem, time.Date(2027, 1, l.days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	for i, g := range slices.Backward(l.rotated) {
		if g.name != "" {
			name := fmt.Sprintf("%s.log.%d%s", stem, i+2, strings.Repeat(".gz", strings.Count(g.name, ".gz")))
			must(os.Rename(w.path(g.name), w.path(name)))
			g.name = name
		}
	}
	return stem + ".log.1"
}

func (w *world) retire(l *log, name string) {
	l.live.name, l.rotated = name, slices.Insert(l.rotated, 0, l.live)
	w.create(l)
}

// linger lets the agent see a rotation half done, unless that takes no time.
func (w *world) linger(d time.Duration) {
	if d > 0 {
		w.pass(d)
	}
}

func (w *world) rename(l *log, linger time.Duration) {
	w.appendLines(l, l.live, 0)
	name := w.makeRoom(l)
	must(os.Rename(w.path(l.live.name), w.path(name)))
	w.stampFolderOf(l.live.name)
	w.stampFolderOf(name)
	l.live.name = name
	w.linger(linger)
	w.retire(l, name)
}

func (w *world) copyTruncate(l *log, between int, pause, linger time.Duration) {
	w.appendLines(l, l.live, 0)
	name, text := w.makeRoom(l), string(w.read(l.live.name))
	duplicate := &generation{name: name}
	w.put(duplicate, text[:len(text)/2])
	w.stampFolderOf(name)
	w.linger(linger)
	w.put(duplicate, text[len(text)/2:])
	w.pass(time.Millisecond)
	doomed := w.appendLines(l, l.live, between)
	w.model.each(func(x *line) { x.optional = x.optional || slices.Contains(doomed, x) })
	w.pass(pause)
	must(os.Truncate(w.path(l.live.name), 0))
	l.live.moved, l.live.copied, l.live.known = time.Now(), true, false
	w.retire(l, name)
}

var compressors = sync.Pool{New: func() any { z, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed); return z }}

// compress gzips the oldest plain generation. It pauses halfway, and lingers before it removes the plain file.
func (w *world) compress(l *log, keepTime bool, pause, linger time.Duration) {
	for _, g := range slices.Backward(l.rotated) {
		if g.name == "" || strings.HasSuffix(g.name, ".gz") {
			continue
		}
		// A compressor that sets no time leaves nothing to order by, unless the next generation is written after it.
		keepTime = keepTime || g != l.rotated[0]
		var packed bytes.Buffer
		z := compressors.Get().(*gzip.Writer)
		defer compressors.Put(z)
		z.Reset(&packed)
		_, err := z.Write(w.read(g.name))
		must(err)
		must(z.Close())
		plain, written := g.name, g.written // logrotate keeps the log's time, not its copy's
		g.name += ".gz"
		w.put(g, packed.String()[:packed.Len()/2])
		w.stamp(g.name, time.Now())
		w.pass(pause)
		w.put(g, packed.String()[packed.Len()/2:])
		if keepTime {
			w.stamp(g.name, written)
		}
		w.linger(linger)
		must(os.Remove(w.path(plain)))
		if w.stampFolderOf(plain); !keepTime {
			w.pass(time.Millisecond)
			w.appendLines(l, l.live, 1)
		}
		g.moved, g.known = time.Now(), false
		return
	}
}

// noticed reports whether the running agent has had time to see a generation as it is.
func (w *world) noticed(g *generation) bool {
	const noticeTime = 3 * time.Second
	return w.running() && time.Since(g.written) > noticeTime && time.Since(g.moved) > noticeTime && time.Since(w.started) > noticeTime
}

// remove deletes a generation. Its lines must still arrive if the agent has had time and a handle for it.
func (w *world) remove(g *generation) {
	seen := w.noticed(g) && w.MaxOpen == plenty
	must(os.Remove(w.path(g.name)))
	w.stampFolderOf(g.name)
	if g.name, g.deleted = "", time.Now(); seen {
		w.unspooled = append(w.unspooled, g)
	} else {
		w.giveUp(g)
	}
}

func (w *world) giveUp(g *generation) {
	w.model.each(func(l *line) { l.optional = l.optional || l.generation == g })
}

func (w *world) removeOldest(l *log) {
	for i, g := range slices.Backward(l.rotated) {
		showsSubfolder := i == len(l.rotated)-1 && strings.HasPrefix(g.name, "old")
		if g.name != "" && !showsSubfolder {
			w.remove(g)
			return
		}
	}
}

// recreate deletes the live file and makes another, which may well get its inode.
func (w *world) recreate(l *log) {
	w.appendLines(l, l.live, 0)
	w.remove(l.live)
	w.create(l)
}

func (w *world) truncate(l *log) {
	w.appendLines(l, l.live, 0)
	w.giveUp(l.live)
	must(os.Truncate(w.path(l.live.name), 0))
	w.create(l)
}

// restore replaces the live file with a copy of itself.
func (w *world) restore(l *log) {
	if !bytes.Contains(w.read(l.live.name), []byte("\n")) {
		w.appendLines(l, l.live, 0) // a copy is known by its first line
	}
	spare := filepath.Join(w.dir, "spare")
	must(os.WriteFile(spare, w.read(l.live.name), 0o644))
	must(os.Rename(spare, w.path(l.live.name)))
	w.stamp(l.live.name, l.live.written)
	l.live.moved, l.live.known = time.Now(), false
	w.pass(time.Second) // with two copies made within one poll, either could be the successor
}

// straggle writes to the newest generation, as a writer does that has not reopened its log yet.
func (w *world) straggle(l *log, count int) {
	if len(l.rotated) > 0 && l.rotated[0].name != "" && !l.rotated[0].copied && !strings.HasSuffix(l.rotated[0].name, ".gz") {
		w.appendLines(l, l.rotated[0], count)
		w.pass(time.Millisecond)
		w.appendLines(l, l.live, 1)
	}
}
