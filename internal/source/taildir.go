package source

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"flumetail/checkpoint"
	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/tailer"
)

// taildir gives a tailer's lines Flume's headers.
type taildir struct {
	cfg     *config.Taildir
	env     Env
	tailer  *tailer.Tailer
	headers [][]event.Header // by group
	batch   event.Batch
	unsaved Unsaved
	ran     bool

	interrupt context.CancelFunc // ends a runaway multilinePattern
}

// Unsaved holds, by position file, the positions that a source could not save as it
// closed. Its successor goes on from them, so that a reload on a full disk repeats
// nothing. Sources that share one must be opened and closed one at a time.
type Unsaved map[string]*checkpoint.State

// OpenTaildir opens a TAILDIR source.
func OpenTaildir(cfg *config.Taildir, env Env, unsaved Unsaved) (FileSource, error) {
	s := &taildir{cfg: cfg, env: env, unsaved: unsaved}
	var searching context.Context
	searching, s.interrupt = context.WithCancel(context.Background())
	options, err := tailerOptions(searching, cfg, env)
	if err != nil {
		return nil, err
	}
	options.OnLoss = func(bytes int64) { env.Metrics.LostBytes.Add(bytes) }
	options.OnFailure = func() { env.Metrics.Failures.Add("read") }
	options.OnSave = func(err error) {
		if env.Metrics.CheckpointFailing.Store(err != nil); err != nil {
			env.Metrics.CheckpointErrors.Add(1)
		}
	}
	options.Unsaved = unsaved[cfg.PositionFile]
	if s.tailer, err = tailer.Open(options); err != nil {
		return nil, err
	}
	env.Log.Info(describeOrigin(s.tailer.Origin(), cfg), "positionFile", cfg.PositionFile)
	for _, group := range cfg.Groups {
		var headers []event.Header
		for _, key := range slices.Sorted(maps.Keys(group.Headers)) {
			headers = append(headers, event.Header{Key: key, Value: []byte(group.Headers[key])})
		}
		s.headers = append(s.headers, headers)
	}
	return s, nil
}

// InspectTaildir returns the files that the source would read now, and a note on where their positions come from.
func InspectTaildir(cfg *config.Taildir, env Env) ([]File, string, error) {
	options, err := tailerOptions(context.Background(), cfg, env)
	if err != nil {
		return nil, "", err
	}
	files, origin, err := tailer.Inspect(options)
	if err != nil {
		return nil, "", err
	}
	return namedFiles(files, cfg), describeOrigin(origin, cfg), nil
}

func describeOrigin(origin checkpoint.Origin, cfg *config.Taildir) string {
	switch {
	case origin == checkpoint.Own:
		return "resuming from flumetail's own state"
	case origin == checkpoint.Imported:
		return "taking over the offsets of a position file that Flume or a person wrote"
	case origin == checkpoint.Damaged:
		return "the position file is empty or damaged, so files are read from their start"
	case cfg.SkipToEnd:
		return "there is no position file to take over, so files are read from their end"
	}
	return "there is no position file to take over, so files are read from their start"
}

func (s *taildir) Run(ctx context.Context) error {
	s.ran = true
	defer context.AfterFunc(ctx, func() { time.AfterFunc(StopGrace, s.interrupt) })()
	return s.tailer.Run(ctx, s)
}

func (s *taildir) Close() error {
	err := s.tailer.Close()
	if s.ran && err != nil {
		s.unsaved[s.cfg.PositionFile] = new(s.tailer.State())
	} else if s.ran {
		delete(s.unsaved, s.cfg.PositionFile)
	}
	return err
}

// Send implements tailer.Handler.
func (s *taildir) Send(lines *tailer.Batch, safe func(int)) {
	b := &s.batch
	b.Reset()
	b.Stream, b.Unrepeatable = lines.Stream, lines.Unrepeatable
	b.Bodies = append(b.Bodies, lines.Bodies...)
	b.Shared = append(b.Shared, s.headers[lines.Group]...)
	if s.cfg.FileHeader {
		b.SetAll(s.cfg.FileHeaderKey, []byte(lines.Name))
	}
	if s.cfg.YarnApplicationHeader {
		b.SetAll("yarn_application_id", pathElement(lines.Name, "application_"))
	}
	if s.cfg.YarnContainerHeader {
		b.SetAll("yarn_container_id", pathElement(lines.Name, "container_"))
	}
	if _, taken := b.Get(0, "byteoffset"); s.cfg.ByteOffsetHeader && !taken {
		var digits [20]byte
		for i := range b.Bodies {
			b.Set(i, "byteoffset", b.Copy(strconv.AppendInt(digits[:0], lines.Offset+int64(lines.Start(i)), 10)))
		}
	}
	for _, i := range lines.Continued {
		b.MarkContinued(i)
	}
	s.env.Out.Send(b, safe)
	clear(b.Bodies) // lets go of a long line's buffer
}

// MarkUnrepeatable implements tailer.Handler.
func (s *taildir) MarkUnrepeatable(stream uint64) { s.env.Out.MarkUnrepeatable(stream) }

// pathElement returns the first element of a path that has the prefix.
func pathElement(path, prefix string) []byte {
	for element := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if strings.HasPrefix(element, prefix) {
			return []byte(element)
		}
	}
	return nil
}

// Doomed reports whether closing the source now could lose the rest of a deleted file.
func (s *taildir) Doomed() bool { return s.tailer.Doomed() }

func (s *taildir) Backlog() []Backlog {
	var groups []Backlog
	for g, b := range s.tailer.Backlog() {
		groups = append(groups, Backlog{Group: s.cfg.Groups[g].Name, Bytes: b.Bytes, Files: b.Files, OpenFiles: b.OpenFiles, Since: b.Since})
	}
	return groups
}

func (s *taildir) Files() []File { return namedFiles(s.tailer.Files(), s.cfg) }

func namedFiles(files []tailer.File, cfg *config.Taildir) []File {
	named := make([]File, len(files))
	for i, f := range files {
		named[i] = File{Group: cfg.Groups[f.Group].Name, Path: f.Path, Size: f.Size, Position: f.Position}
	}
	return named
}
