package service

import (
	"context"
	"log/slog"
	"strings"
	"sync"
)

const (
	// eventID is one for which EventCreate.exe, the registered message file, shows the text as it is.
	eventID = 1
	// maxEventBytes stays under the 31,839 characters above which Windows refuses an event.
	maxEventBytes = 31000
)

type eventLog interface {
	Info(id uint32, message string) error
	Warning(id uint32, message string) error
	Error(id uint32, message string) error
}

// eventHandler writes each record as text, in an event of the matching type.
type eventHandler struct {
	slog.Handler
	out *eventWriter
}

type eventWriter struct {
	log   eventLog
	mu    sync.Mutex // guards level for the length of one record
	level slog.Level
}

func newEventHandler(log eventLog, level slog.Leveler) slog.Handler {
	out := &eventWriter{log: log}
	return eventHandler{out: out, Handler: slog.NewTextHandler(out, &slog.HandlerOptions{
		Level: level,
		ReplaceAttr: func(groups []string, a slog.Attr) slog.Attr {
			if len(groups) == 0 && a.Key == slog.TimeKey {
				return slog.Attr{} // an event has its own
			}
			return a
		},
	})}
}

func (h eventHandler) Handle(ctx context.Context, r slog.Record) error {
	h.out.mu.Lock()
	defer h.out.mu.Unlock()
	h.out.level = r.Level
	return h.Handler.Handle(ctx, r)
}

func (h eventHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return eventHandler{h.Handler.WithAttrs(attrs), h.out}
}

func (h eventHandler) WithGroup(name string) slog.Handler {
	return eventHandler{h.Handler.WithGroup(name), h.out}
}

func (w *eventWriter) Write(record []byte) (int, error) {
	report := w.log.Info
	switch {
	case w.level >= slog.LevelError:
		report = w.log.Error
	case w.level >= slog.LevelWarn:
		report = w.log.Warning
	}
	text := string(record[:min(len(record), maxEventBytes)])
	return len(record), report(eventID, strings.TrimSuffix(text, "\n"))
}
