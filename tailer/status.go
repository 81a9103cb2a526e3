package tailer

import (
	"cmp"
	"slices"
	"time"

	"flumetail/checkpoint"
)

// Backlog is what a group has on disk that is not yet safe.
type Backlog struct {
	Bytes            int64
	Files, OpenFiles int
	// Since is when the oldest of it was first seen; zero if there is none.
	Since time.Time
}

// File is the progress of one file.
type File struct {
	Group          int
	Path           string
	Size, Position int64
}

// arrival is when a file was first seen to be longer than from.
type arrival struct {
	from int64
	at   time.Time
}

// dataEnd returns the size without the NULs that the file ends in.
func (f *file) dataEnd() int64 {
	if f.stall.atGap() && f.stall.searched {
		return f.stall.gap
	}
	return f.size
}

// noteArrival keeps a few past sizes of a file that is behind, to tell the age of what is unsafe.
func (t *Tailer) noteArrival(f *file) {
	const most = 32
	for len(f.arrivals) > 1 && f.arrivals[1].from <= f.safe {
		f.arrivals = f.arrivals[1:]
	}
	// The last entry is open: it stands for what comes after the size seen now.
	if n := len(f.arrivals); f.safe >= f.size {
		f.arrivals = nil
	} else if n == 0 {
		f.arrivals = []arrival{{f.safe, f.changed}, {from: f.size}}
	} else if last := &f.arrivals[n-1]; f.size > last.from {
		last.at = f.changed
		if n >= most { // the oldest matter most
			f.arrivals = slices.Delete(f.arrivals, n/2, n/2+1)
		}
		f.arrivals = append(f.arrivals, arrival{from: f.size})
	}
}

// counted reports whether a file is, or may well be, one to send.
func (f *file) counted() bool {
	return f.role == checkpoint.Followed && (f.loss == nil || len(f.flights) > 0) || f.role == checkpoint.Newcomer && f.trial.wanted
}

// Backlog returns the backlog of each group, in the order of Options.Groups.
func (t *Tailer) Backlog() []Backlog {
	t.mu.Lock()
	defer t.mu.Unlock()
	groups := make([]Backlog, len(t.Groups))
	for _, f := range t.files {
		g := &groups[f.group]
		if f.handle != nil {
			g.OpenFiles++
		}
		if !f.counted() {
			continue
		}
		g.Files++
		if behind := f.dataEnd() - f.position(); behind > 0 {
			since := f.changed
			if len(f.arrivals) > 0 {
				since = cmp.Or(f.arrivals[0].at, since)
			}
			if g.Bytes += behind; g.Since.IsZero() || since.Before(g.Since) {
				g.Since = since
			}
		}
	}
	return groups
}

func (f *file) position() int64 {
	if f.role == checkpoint.Newcomer {
		if f.head.Len == 0 && f.failure == nil && f.gzipSize == 0 { // nothing but NULs
			return f.size
		}
		return f.trial.start
	}
	return f.safe
}

// Files returns the files that match or are being finished, by group and path.
func (t *Tailer) Files() []File {
	t.mu.Lock()
	defer t.mu.Unlock()
	var files []File
	for _, f := range t.files {
		switch {
		case f.counted() && (f.matched || f.position() < f.size):
			files = append(files, File{f.group, f.where(), f.size, f.position()})
		case f.role == checkpoint.Ignored && f.matched:
			files = append(files, File{f.group, f.name, f.diskSize(), f.diskSize()})
		}
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Path, b.Path)) })
	return files
}

// Inspect returns the files that a tailer would read now, and from where. It changes nothing.
func Inspect(options Options) ([]File, checkpoint.Origin, error) {
	state, err := checkpoint.Load(options.PositionFile)
	if err != nil {
		return nil, 0, err
	}
	t := newTailer(options)
	defer t.closeFiles()
	if err := t.resume(state); err != nil {
		return nil, 0, err
	}
	t.review()
	return t.Files(), state.Origin, nil
}
