package service

import (
	"log/slog"
	"slices"
	"strings"
	"testing"
)

type recordedEvents []string

func (r *recordedEvents) add(kind, message string) error {
	*r = append(*r, kind+": "+message)
	return nil
}
func (r *recordedEvents) Info(_ uint32, m string) error    { return r.add("info", m) }
func (r *recordedEvents) Warning(_ uint32, m string) error { return r.add("warning", m) }
func (r *recordedEvents) Error(_ uint32, m string) error   { return r.add("error", m) }

func TestEventLogKeepsLevelsAndAttributes(t *testing.T) {
	var got recordedEvents
	s := &Supervisor{events: &got}
	log := slog.New(s.LogHandler(slog.DiscardHandler, slog.LevelInfo)).With("source", "r1")
	log.Debug("hidden")
	log.Info("started")
	log.WithGroup("file").Warn("unreadable", "path", "a\x00b")
	log.Error("failed")
	want := []string{
		"info: level=INFO msg=started source=r1",
		`warning: level=WARN msg=unreadable source=r1 file.path="a\x00b"`,
		"error: level=ERROR msg=failed source=r1",
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	log.Info(strings.Repeat("x", 2*maxEventBytes))
	if n := len(got[3]); n != len("info: ")+maxEventBytes {
		t.Fatalf("a long record became %d bytes", n)
	}
}
