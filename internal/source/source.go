// Package source turns files, commands and network requests into batches of events.
package source

import (
	"context"
	"log/slog"
	"time"

	"flumetail/internal/event"
	"flumetail/internal/metrics"
)

// Source is an opened source: it holds its port or its lock, and has sent nothing.
type Source interface {
	// Run sends events until ctx ends or, with Env.Once, until what exists is safe.
	// After ctx ends it returns within StopGrace (taildir may take 6.5 s over a
	// deleted file), and sends nothing more.
	Run(ctx context.Context) error
	// Close saves positions and releases everything. It is called once the channels
	// have settled, also if Run never was.
	Close() error
}

// StopGrace is a source's share of the time that a shutdown may take.
const StopGrace = 3 * time.Second

// Env is what the agent gives each source.
type Env struct {
	Out     event.Output
	Log     *slog.Logger
	Metrics *metrics.Source
	// StateDir is a folder for this source alone. It may not exist yet.
	StateDir string
	// Private lists the agent's state, spool and output folders, which are never read as logs.
	Private []string
	// Lookahead is how many events of one stream its sinks can have in calls, twice over.
	Lookahead int
	// Once makes Run send what exists and return.
	Once bool
}

// FileSource is a Source that reads files. Its methods may be called at any time.
type FileSource interface {
	Source
	// Backlog is cheap enough for every scrape. It has an entry for each file group.
	Backlog() []Backlog
	// Files lists every file being read.
	Files() []File
}

// Backlog is what a file group has on disk that is not yet safe.
type Backlog struct {
	Group            string
	Bytes            int64
	Files, OpenFiles int
	// Since is when the oldest unsafe data was first seen; zero if there is none.
	Since time.Time
}

// File is the progress of one file.
type File struct {
	Group    string `json:"group"`
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Position int64  `json:"position"`
}
