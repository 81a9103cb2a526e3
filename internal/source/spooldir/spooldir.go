// Package spooldir sends the files that are dropped into a folder, and renames,
// deletes or marks each once all of it is safe.
//
// One goroutine owns all state. It lists the folder into a queue, cuts files into
// batches while its window has room, applies acknowledgements, and on each tick
// reviews the files that it has begun and saves their positions. All files are one
// stream, so they arrive in the configured order, and small ones share a batch.
package spooldir

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/internal/config"
	"flumetail/internal/source"
	"flumetail/internal/throttle"
)

// tick is how often begun files are reviewed and positions are saved.
const tick = 500 * time.Millisecond

type spooler struct {
	cfg    *config.Spooldir
	env    source.Env
	folder *folder
	store  *store
	format deserializer
	out    *outbox
	unlock func() error // nil until the folder has appeared

	listing listing
	files   []*file // begun, in that order
	byPath  map[string]*file
	byID    map[inode.ID]*file
	turns   []*file // begun files with something to read; they go before the listing
	handles int
	// maxHandles is how many files may stay open between turns.
	maxHandles int

	listErr                     error
	listFailures, stateFailures throttle.Throttle
	ran                         bool
	report                      atomic.Pointer[report]
}

// Open prepares a source. Its folder need not exist yet.
func Open(cfg *config.Spooldir, env source.Env) (source.FileSource, error) {
	s, err := newSpooler(cfg, env)
	if err != nil {
		return nil, err
	}
	if err := s.lock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := s.restore(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.publish()
	return s, nil
}

func newSpooler(cfg *config.Spooldir, env source.Env) (*spooler, error) {
	folder, err := newFolder(cfg, env.Private)
	if err != nil {
		return nil, err
	}
	return &spooler{
		cfg: cfg, env: env, folder: folder, store: newStore(cfg, folder, env.StateDir),
		format: newDeserializer(cfg), out: newOutbox(env.Out),
		byPath: map[string]*file{}, byID: map[inode.ID]*file{},
		maxHandles: min(512, inode.Limit()/8),
	}, nil
}

// lock keeps a second agent from sending the same files. Sources may still share a
// folder by taking different names from it.
func (s *spooler) lock() (err error) {
	if s.unlock != nil {
		return nil
	}
	if _, err := os.Stat(s.cfg.Dir); err != nil {
		return fmt.Errorf("cannot read spoolDir: %w", err)
	}
	patterns := crc32.ChecksumIEEE([]byte(s.cfg.IncludePattern + "\x00" + s.cfg.IgnorePattern))
	s.unlock, err = checkpoint.Lock(filepath.Join(s.folder.trackerDir, fmt.Sprintf(".flumetail-%08x.lock", patterns)))
	if err != nil {
		return fmt.Errorf("cannot take spoolDir %s, whose trackerDir must be writable and used by one agent: %w", s.cfg.Dir, err)
	}
	return nil
}

// Run implements source.Source.
func (s *spooler) Run(ctx context.Context) error {
	s.ran = true
	timer := time.NewTimer(0)
	defer timer.Stop()
	var reviewed time.Time
	for ticked := true; ctx.Err() == nil; {
		s.collect()
		if ticked || s.listing.exhausted() {
			s.refresh(ctx)
		}
		if ticked && time.Since(reviewed) >= tick {
			reviewed = time.Now()
			s.reviewAll(ctx)
			s.save()
		}
		more := s.fill(ctx)
		if ticked {
			s.publish()
			timer.Reset(s.pause())
		}
		if s.env.Once && s.done() {
			return s.failures()
		}
		if more || s.listing.exhausted() {
			s.out.wake()
		}
		select {
		case <-ctx.Done():
		case <-s.out.acked:
			ticked = false
		case <-timer.C:
			ticked = true
		}
	}
	s.rescue()
	return nil
}

func (s *spooler) pause() time.Duration {
	if len(s.files) > 0 || s.store.dirty {
		return min(tick, s.cfg.PollDelay)
	}
	return s.cfg.PollDelay
}

// done reports whether waiting would send nothing more of what existed at the start.
func (s *spooler) done() bool {
	return s.out.idle() && len(s.turns) == 0 && len(s.listing.queue) == 0 && !s.listing.exhausted() &&
		!slices.ContainsFunc(s.files, func(f *file) bool {
			return f.phase == active && f.failure == nil && !f.grew && !f.held
		})
}

func (s *spooler) failures() error {
	errs := []error{s.listErr}
	for _, f := range s.files {
		if f.phase != forgotten && f.failure != nil {
			errs = append(errs, fmt.Errorf("%s: %w", f.path, f.failure))
		}
	}
	return errors.Join(errs...)
}

// Close implements source.Source.
func (s *spooler) Close() (err error) {
	if s.ran {
		s.collect()
		s.store.dirty = true
		err = s.store.save(s.files)
	}
	for _, f := range s.files {
		s.closeHandle(f)
	}
	if s.unlock != nil {
		err = errors.Join(err, s.unlock())
		s.unlock = nil
	}
	return err
}

func (s *spooler) save() {
	if !s.store.dirty {
		return
	}
	err := s.store.save(s.files)
	s.env.Metrics.CheckpointFailing.Store(err != nil)
	if err != nil {
		s.env.Metrics.CheckpointErrors.Add(1)
	}
	s.note(&s.stateFailures, err, "cannot save positions; sending goes on, but a restart would repeat events", "positions are being saved again")
}

// note logs a failure that repeats, and its end.
func (s *spooler) note(t *throttle.Throttle, err error, failing, recovered string) {
	if err == nil {
		if n := t.Recover(); n > 0 {
			s.env.Log.Info(recovered, "failures", n)
		}
	} else if n, log := t.Fail(); log {
		s.env.Log.Warn(failing, "error", err, "failures", n)
	}
}
