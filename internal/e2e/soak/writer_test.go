//go:build soak && linux

package soak

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	. "flumetail/internal/testkit"
)

// Each writer has its own way of being rotated. Where logrotate itself would lose what
// is written meanwhile, the writer pauses. The others write on, into the renamed file.
var rotations = []struct {
	directives string
	pauses     bool
}{
	{"create\ndateext\ndateformat -%Y%m%d-%s", false},
	{"create\ncompress\ndelaycompress", false},
	{"create\ncompress", true},
	{"copytruncate", true},
}

// line is a writer's n-th line. Its length varies, and any tear or splice changes it.
func line(writer, n int) string {
	return fmt.Sprintf("%d %d %s end", writer, n, strings.Repeat(fmt.Sprintf("%x.", n*7919+writer), 1+n%30))
}

type writer struct {
	t    *testing.T
	logs *Host
	id   int
	name string

	mu      sync.Mutex // guards the fields below
	file    *os.File   // nil once stopped
	written int
	err     error
}

func startWriter(t *testing.T, logs *Host, id int) *writer {
	w := &writer{t: t, logs: logs, id: id, name: fmt.Sprintf("%c.log", 'a'+id)}
	w.file = logs.Open(w.name)
	t.Cleanup(func() { w.stop() })
	go func() {
		for tick := time.Tick(20 * time.Millisecond); w.write(5); {
			<-tick
		}
	}()
	return w
}

// write appends lines in two writes, so that a reader may find half a line.
func (w *writer) write(lines int) (running bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return false
	}
	var text []byte
	for range lines {
		text = append(append(text, line(w.id, w.written)...), '\n')
		w.written++
	}
	_, first := w.file.Write(text[:len(text)/2])
	_, second := w.file.Write(text[len(text)/2:])
	w.err = errors.Join(w.err, first, second)
	return true
}

func (w *writer) rotate() {
	mode := rotations[w.id]
	rotate := func() { w.logs.Logrotate(w.name, "rotate 20\n"+mode.directives) }
	if !mode.pauses {
		rotate()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if mode.pauses {
		rotate()
	}
	Must(w.t, w.file.Close())
	w.file = w.logs.Open(w.name)
}

// stop returns how many lines were written.
func (w *writer) stop() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if file := w.file; file != nil {
		w.file = nil
		Must(w.t, errors.Join(w.err, file.Close()))
	}
	return w.written
}
