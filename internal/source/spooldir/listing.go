package spooldir

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flumetail/inode"
	"flumetail/internal/config"
)

const (
	// relistAfter bounds the wait for a change that no folder's mtime shows.
	relistAfter = 10 * time.Second
	// mtimeStep is the coarsest resolution of a file system's clock.
	mtimeStep = 2 * time.Second
	// listingShare keeps listing to a twentieth of the time, however large the folder is.
	listingShare = 20
)

// maxQueue bounds the queue. The folder is listed again for the files beyond it.
var maxQueue = 20000

// candidate is a file that has been listed and not begun.
type candidate struct {
	path string
	stamp
	seen time.Time // when it was first listed with this stamp
}

// listing is what the folder held when it was last read.
type listing struct {
	queue []candidate
	// beyond counts the files for which the queue had no room; bytes covers them too.
	beyond int
	bytes  int64

	dirs               dirTimes
	started            time.Time
	notBefore, expires time.Time
}

func (l *listing) exhausted() bool { return len(l.queue) == 0 && l.beyond > 0 }

func (l *listing) pop() candidate {
	c := l.queue[0]
	if l.queue, l.bytes = l.queue[1:], l.bytes-c.Size; len(l.queue) == 0 {
		l.queue = nil // lets go of its memory before the next listing
	}
	return c
}

func (l *listing) add(c candidate, order config.ConsumeOrder) {
	l.queue, l.bytes = append(l.queue, c), l.bytes+c.Size
	if len(l.queue) >= maxQueue+maxQueue/2 {
		l.trim(order)
	}
}

func (l *listing) trim(order config.ConsumeOrder) {
	if order != config.AnyOrder {
		slices.SortFunc(l.queue, func(a, b candidate) int { return compare(a, b, order) })
	}
	keep := min(len(l.queue), maxQueue)
	l.beyond += len(l.queue) - keep
	l.queue = slices.Delete(l.queue, keep, len(l.queue))
}

// compare orders as Flume does: by mtime in milliseconds, and then by name.
func compare(a, b candidate, order config.ConsumeOrder) int {
	byTime := cmp.Compare(a.ModTime/1e6, b.ModTime/1e6)
	switch {
	case byTime == 0:
		return cmp.Or(strings.Compare(filepath.Base(a.path), filepath.Base(b.path)), strings.Compare(a.path, b.path))
	case order == config.YoungestFirst:
		return -byTime
	}
	return byTime
}

// refresh lists the folder if it may have changed.
func (s *spooler) refresh(ctx context.Context) {
	now, l := time.Now(), &s.listing
	due := l.started.IsZero() || l.exhausted() ||
		!s.env.Once && !now.Before(l.notBefore) && (!now.Before(l.expires) || l.dirs.changed())
	if !due {
		return
	}
	if s.listErr = s.lock(); s.listErr == nil {
		s.listErr = s.list(ctx)
	}
	if s.listErr != nil {
		s.env.Metrics.Failures.Add("list")
	}
	s.note(&s.listFailures, s.listErr, "cannot list all of spoolDir; trying again", "spoolDir can be listed again")
}

func (s *spooler) list(ctx context.Context) error {
	earlier := make(map[string]*candidate, len(s.listing.queue))
	for i, c := range s.listing.queue {
		earlier[c.path] = &s.listing.queue[i]
	}
	l := listing{started: time.Now()}
	if s.listing.beyond > 0 {
		l.queue = make([]candidate, 0, maxQueue+maxQueue/2)
	}
	var err error
	l.dirs, err = s.folder.walk(func(path string) bool {
		if c, ok := s.consider(path); ok {
			if c.seen = l.started; earlier[path] != nil && earlier[path].stamp == c.stamp {
				c.seen = earlier[path].seen
			}
			l.add(c, s.cfg.ConsumeOrder)
		}
		return ctx.Err() == nil
	})
	l.trim(s.cfg.ConsumeOrder)

	now := time.Now()
	l.notBefore, l.expires = now.Add(listingShare*now.Sub(l.started)), now.Add(relistAfter)
	if !maps.EqualFunc(l.dirs, s.listing.dirs, time.Time.Equal) {
		l.expires = now.Add(mtimeStep) // a further change may get the same mtime
	}
	s.listing = l
	return err
}

// consider decides whether a matching name is a file to begin.
func (s *spooler) consider(path string) (candidate, bool) {
	if s.byPath[path] != nil {
		return candidate{}, false
	}
	// Any other error comes again, and is reported, when the file is opened.
	info, err := inode.StatPath(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && (s.adopt(path, info) || s.folder.marked(path, info)) {
		return candidate{}, false
	}
	return candidate{path: path, stamp: stampOf(info)}, true
}
