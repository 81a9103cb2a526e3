package tailer

import (
	"cmp"
	"log/slog"
	"time"

	"golang.org/x/text/encoding"

	"flumetail/checkpoint"
	"flumetail/tailer/lines"
)

// Options says what to follow, and how. Only Groups and PositionFile are required.
type Options struct {
	// Groups in order of precedence: a file is read once, for the first that matches it.
	Groups []Group
	// Exclude, unless nil, names the files that are never read.
	Exclude func(path string) bool
	// Private folders are not entered, unless a pattern starts in them.
	Private []string

	// PositionFile is Flume's; the tailer's own state lives beside it.
	PositionFile string
	// ExportInterval is the time between writes of PositionFile. The default is 3 s.
	ExportInterval time.Duration
	// Unsaved, unless nil, comes from the previous tailer of PositionFile and overrides what is on disk.
	Unsaved *checkpoint.State
	// SkipToEnd skips what files hold at a fresh start, and when their group is new.
	SkipToEnd bool

	// Charset, unless nil, is converted to UTF-8. A BOM overrides it.
	Charset encoding.Encoding
	// MaxLineLength is the most bytes sent as one line. The default is 16 MiB.
	MaxLineLength int
	// Multiline, unless nil, joins lines to records.
	Multiline *Multiline
	// IdleTimeout is the silence after which a file's unterminated last line is
	// sent and its handle closed. The default is 2 minutes.
	IdleTimeout time.Duration

	// PollInterval paces the polls behind the notifications. The default, and the most, is 500 ms.
	PollInterval time.Duration
	// PollOnly turns notifications off.
	PollOnly bool
	// AlwaysList lists folders at every poll, not only when they have changed.
	AlwaysList bool
	// Once makes Run return when what the files held at the start is safe.
	Once bool

	// Window bounds the bytes handed on and not yet safe. The default is 4 MiB.
	Window int
	// Lookahead is how many lines of one file are worth having unsafe at once, within the Window.
	Lookahead int
	// MaxOpen bounds the handles of all tailers in the process. The default
	// leaves a quarter of the process's limit, and at least 64, for other uses.
	MaxOpen int

	Log *slog.Logger
	// OnLoss, unless nil, is told of bytes that were destroyed before they could be read.
	OnLoss func(bytes int64)
	// OnFailure, unless nil, is told when a file or folder starts to be unreadable.
	OnFailure func()
	// OnSave, unless nil, is told the result of each attempt to save positions.
	OnSave func(error)
	// Hook sees each step of every write of the state.
	Hook checkpoint.Hook
}

// Times that no setting changes.
const (
	slowestPoll = 500 * time.Millisecond
	// quietTime without growth ends a copy, or the writing of a deleted file.
	quietTime = 2 * time.Second
)

func (o *Options) setDefaults() {
	o.ExportInterval = cmp.Or(o.ExportInterval, 3*time.Second)
	o.IdleTimeout = cmp.Or(o.IdleTimeout, 2*time.Minute)
	o.PollInterval = min(cmp.Or(o.PollInterval, slowestPoll), slowestPoll, o.ExportInterval)
	o.PollInterval = max(o.PollInterval, 10*time.Millisecond)
	o.Window = cmp.Or(o.Window, 4<<20)
	o.MaxOpen = cmp.Or(o.MaxOpen, defaultMaxOpen())
	o.Log = cmp.Or(o.Log, slog.Default())
	if o.Exclude == nil {
		o.Exclude = func(string) bool { return false }
	}
	if o.OnLoss == nil {
		o.OnLoss = func(int64) {}
	}
	if o.OnFailure == nil {
		o.OnFailure = func() {}
	}
	if o.OnSave == nil {
		o.OnSave = func(error) {}
	}
}

// Batch is consecutive lines of one file. It is valid only during Handler.Send.
type Batch struct {
	*lines.Lines
	// Offset is where in the file the lines start; Lines.Ends count from there.
	Offset int64
	// Stream stands for the file, through all its names.
	Stream uint64
	// Group is the index of the file's group, and Name the last of its names that matched.
	Group int
	Name  string
	// Unrepeatable means that the lines cannot be read again after a restart.
	Unrepeatable bool
}

// Handler takes a tailer's lines. Its methods are called from Run, and must not wait for delivery.
type Handler interface {
	// Send hands on a batch. The handler calls safe, from any goroutine, with a
	// growing count of the leading lines that may be forgotten, last with all.
	Send(batch *Batch, safe func(lines int))
	// MarkUnrepeatable says that a stream's unsafe batches have become Unrepeatable.
	MarkUnrepeatable(stream uint64)
}
