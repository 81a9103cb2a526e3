// Package tailer finds log files, follows them through rotation, and cuts them
// into batches of lines. A position advances only over lines that the handler
// has called safe, so a crash repeats and never skips.
//
// One goroutine, Run, owns all files. In each step it
//
//  1. takes acknowledgements and notifications, or polls;
//  2. scans the folders that have changed, following known files by id;
//  3. decides whether each newcomer is new, or the copy of a file that has gone;
//  4. reads one batch of the next file whose predecessors are safe.
package tailer

import (
	"container/list"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"golang.org/x/text/encoding"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/tailer/lines"
)

// Tailer follows the files of some groups.
type Tailer struct {
	Options
	inbox    inbox
	saver    saver
	watcher  *fsnotify.Watcher
	relaying sync.WaitGroup

	mu        sync.Mutex // guards all below; Run holds it during a step, and lends it only to readers
	handler   Handler
	stopping  func() bool
	openFile  func(path string) (*os.File, error)
	now       time.Time
	published time.Time
	closing   bool

	// The start.
	starting   bool
	origin     checkpoint.Origin
	fresh      []bool    // by group: nothing is known of it
	since      time.Time // generations older than this are history
	stateFiles []string

	// Folders.
	folders, staleFolders []*folder
	byFolder              map[string]*folder
	watchers              map[string][]*folder // by real path
	scans                 uint64
	folderRotas           [2]rota
	anySilent             bool

	// Files.
	files                   []*file
	keys                    uint64
	byID                    map[inode.ID]*file
	byName, byPath, byFlume map[string]*file
	byLead                  map[mark]*file
	active                  map[*file]struct{} // behind, failing or on their way out: tended at each poll
	undecided, unsaved      map[*file]struct{}
	touched                 []*file
	forgotten               []uint64
	reviewDue               bool
	recency                 list.List
	fileRotas               [2]rota
	turns, urgentTurns      turns
	unsafe, unsafeUrgent    int // bytes in flight: all, and those sent as Unrepeatable
	flying, stride          int // files with flights, the longest useful read

	// Memory that is used again.
	scratch           [markLen]byte
	readBuffer        []byte
	splitters         map[encoding.Encoding]*lines.Splitter
	joiner            joiner
	batch             Batch
	spareFlights      []*flight
	spareAcknowledged []*file
}

func newTailer(options Options) *Tailer {
	options.setDefaults()
	options.Charset, _ = lines.Detect(nil, options.Charset)
	return &Tailer{
		Options:    options,
		inbox:      inbox{wake: make(chan struct{}, 1)},
		stopping:   func() bool { return false },
		openFile:   inode.Open,
		now:        time.Now(),
		stateFiles: checkpoint.Files(options.PositionFile),
		byFolder:   map[string]*folder{},
		watchers:   map[string][]*folder{},
		byID:       map[inode.ID]*file{},
		byName:     map[string]*file{},
		byPath:     map[string]*file{},
		byFlume:    map[string]*file{},
		byLead:     map[mark]*file{},
		active:     map[*file]struct{}{},
		undecided:  map[*file]struct{}{},
		unsaved:    map[*file]struct{}{},
		stride:     readSize,
		splitters:  map[encoding.Encoding]*lines.Splitter{},
	}
}

// Open locks the position file, finds the files and fixes where reading starts.
func Open(options Options) (*Tailer, error) {
	t := newTailer(options)
	var groups []string
	for _, group := range t.Groups {
		groups = append(groups, group.Name)
	}
	store, state, err := checkpoint.Open(t.PositionFile, groups)
	if err != nil {
		return nil, err
	}
	if store.Hook = t.Hook; t.Unsaved != nil {
		state, t.Unsaved = *t.Unsaved, nil
	}
	t.saver = saver{Options: &t.Options, store: store, changed: make(chan struct{}, 1), stop: make(chan struct{})}
	t.startWatcher()
	if err := t.resume(state); err != nil {
		t.closeFiles()
		return nil, errors.Join(err, store.Abandon())
	}
	if state.Origin == checkpoint.Damaged {
		t.Log.Warn("no positions can be read; files are sent again from their start", "error", state.Damage)
	} else if state.Damage != nil {
		t.Log.Warn("one of the two state files cannot be read; the other is used", "error", state.Damage)
	}
	return t, nil
}

// Origin tells where the positions at the start came from.
func (t *Tailer) Origin() checkpoint.Origin { return t.origin }

// Run hands batches to handler until ctx ends or, with Options.Once, all is safe.
// Before it returns it hands on the rest of deleted files, in under 7 s.
// Batches may still become safe after it has returned, until Close.
func (t *Tailer) Run(ctx context.Context, handler Handler) error {
	t.mu.Lock()
	t.handler, t.stopping = handler, func() bool {
		t.mu.Unlock() // only long work asks, and that must not hold up Backlog
		defer t.mu.Lock()
		return ctx.Err() != nil
	}
	// Saved at once: after a crash, a second fresh start would skip what came in between.
	t.publish()
	t.mu.Unlock()
	t.saver.report(t.saver.store.Save())
	t.saver.done.Go(t.saver.run)
	ticker := time.NewTicker(t.PollInterval)
	defer ticker.Stop()
	defer context.AfterFunc(ctx, t.inbox.ring)()
	for poll := true; ctx.Err() == nil; {
		more, finished := t.step(poll)
		if finished {
			t.mu.Lock()
			defer t.mu.Unlock()
			return t.leftovers()
		}
		if more {
			t.inbox.ring()
		}
		select {
		case <-t.inbox.wake:
			poll = false
		case <-ticker.C:
			poll = true
		}
	}
	t.windDown()
	t.saver.done.Go(t.keepSaving)
	return nil
}

func (t *Tailer) step(poll bool) (more, finished bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.now = time.Now()
	written := t.readInbox()
	if poll && !t.Once {
		t.pollFolders()
	}
	t.catchUp()
	for _, f := range written {
		if f.watched() {
			t.look(f)
		}
	}
	if poll {
		t.poll()
	}
	t.catchUp()
	if poll {
		t.publish()
	}
	if f := t.nextTurn(); f != nil {
		t.takeTurn(f)
		t.catchUp()
		return t.turns.len()+t.urgentTurns.len() > 0, t.Once && t.finished()
	}
	return false, t.Once && t.finished()
}

func (t *Tailer) poll() {
	if !t.Once {
		t.pollFiles()
	}
	for f := range t.active {
		t.tend(f)
	}
	t.closeIdle()
	t.dropFolders()
	if cap(t.readBuffer) > 4*readSize { // for a long line that has passed
		t.readBuffer, t.joiner = nil, joiner{}
	}
	t.reviewDue = len(t.undecided) > 0
}

// catchUp draws the conclusions from all that has been noticed.
func (t *Tailer) catchUp() {
	for round := 0; round < 3 && (len(t.staleFolders) > 0 || t.reviewDue); round++ {
		scans := t.scans
		t.scanFolders()
		if t.reviewDue || t.scans != scans && len(t.undecided) > 0 {
			t.review()
		}
	}
	for next := 0; next < len(t.touched); { // an offer may touch more
		f := t.touched[next]
		if next++; f.index >= 0 {
			t.offer(f)
		}
	}
	clear(t.touched)
	t.touched = t.touched[:0]
}

// Close saves what is safe by now, and releases the files and the lock. Run must have
// returned. If it was never called, the state is left as it was.
func (t *Tailer) Close() error {
	close(t.saver.stop)
	t.saver.done.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.closeFiles()
	if t.handler == nil {
		return t.saver.store.Abandon()
	}
	t.publishSafe()
	err := t.saver.store.Close()
	t.OnSave(err)
	return err
}

// State returns the positions of a closed tailer. If Close failed to save them,
// they can go to the next one as Options.Unsaved.
func (t *Tailer) State() checkpoint.State { return t.saver.store.State() }

func (t *Tailer) closeFiles() {
	if t.watcher != nil {
		_ = t.watcher.Close() // only hints depend on it
		t.relaying.Wait()
	}
	for _, f := range t.files {
		t.close(f)
	}
}
