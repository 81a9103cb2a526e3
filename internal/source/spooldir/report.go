package spooldir

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/source"
)

const (
	// group names the source's only file group.
	group = "spoolDir"
	// maxReported is how many of the files that are not begun a running source lists.
	maxReported = 1000
)

// report is the source's state at the latest tick, for other goroutines.
type report struct {
	backlog source.Backlog
	files   []source.File
}

// Backlog implements source.FileSource.
func (s *spooler) Backlog() []source.Backlog { return []source.Backlog{s.report.Load().backlog} }

// Files implements source.FileSource.
func (s *spooler) Files() []source.File { return append([]source.File(nil), s.report.Load().files...) }

func (s *spooler) publish() {
	l := &s.listing
	r := &report{backlog: source.Backlog{Group: group, Bytes: l.bytes, Files: len(l.queue) + l.beyond, OpenFiles: s.handles}}
	waiting := func(since time.Time) {
		if r.backlog.Since.IsZero() || since.Before(r.backlog.Since) {
			r.backlog.Since = since
		}
	}
	for _, f := range s.files {
		if f.phase == forgotten {
			continue
		}
		r.files = append(r.files, f.progress())
		r.backlog.Files++
		if unsafe := f.info.Size - f.safe.Offset; unsafe > 0 {
			if f.backlogSince.IsZero() {
				f.backlogSince = time.Now()
			}
			r.backlog.Bytes += unsafe
			waiting(f.backlogSince)
		}
	}
	for i, c := range l.queue {
		if waiting(c.seen); i < maxReported {
			r.files = append(r.files, source.File{Group: group, Path: c.path, Size: c.Size})
		}
	}
	s.report.Store(r)
}

func (f *file) progress() source.File {
	return source.File{Group: group, Path: f.path, Size: f.info.Size, Position: f.safe.Offset}
}

// Inspect returns the files that match now, in the order in which they would be sent
// and with where reading would start. It changes nothing, and takes no lock. Of env
// it uses StateDir and Private. With an error it still returns what it could list.
func Inspect(cfg *config.Spooldir, env source.Env) ([]source.File, error) {
	s, err := newSpooler(cfg, source.Env{
		StateDir: env.StateDir, Private: env.Private, Log: slog.New(slog.DiscardHandler), Metrics: &metrics.Source{},
	})
	if err != nil {
		return nil, err
	}
	if err := s.restore(); err != nil {
		return nil, err
	}
	err = s.list(context.Background())
	for len(s.listing.queue) > 0 {
		s.begin(s.listing.pop())
		if s.listing.exhausted() {
			err = s.list(context.Background())
		}
	}
	var files []source.File
	for _, f := range s.files {
		if f.phase == forgotten || f.proof != nil && errors.Is(s.look(f), errGone) {
			continue
		}
		s.closeHandle(f)
		files = append(files, f.progress())
	}
	return files, err
}
