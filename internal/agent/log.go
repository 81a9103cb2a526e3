package agent

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"flumetail/internal/config"
)

// LogError logs err under message, with a record for each mistake in a configuration.
func LogError(log *slog.Logger, message string, err error) {
	problems, ok := errors.AsType[config.Problems](err)
	if !ok {
		log.Error(message, "error", err)
		return
	}
	for _, problem := range problems {
		logProblem(log, slog.LevelError, problem)
	}
	log.Error(message, "error", "the configuration is not valid")
}

// logWarnings gives each likely mistake a record, and all harmless keys one.
func logWarnings(log *slog.Logger, warnings []config.Problem) {
	var harmless []string
	for _, warning := range warnings {
		if !warning.Harmless {
			logProblem(log, slog.LevelWarn, warning)
		} else if warning.Key != "" {
			harmless = append(harmless, warning.Key)
		}
	}
	if len(harmless) > 0 {
		log.Info("some tuning keys have no effect here; flumetail check says why", "keys", strings.Join(harmless, " "))
	}
}

func logProblem(log *slog.Logger, level slog.Level, p config.Problem) {
	var place []slog.Attr
	if p.File != "" {
		place = append(place, slog.String("file", p.File))
	}
	if p.Line > 0 {
		place = append(place, slog.Int("line", p.Line))
	}
	if p.Key != "" {
		place = append(place, slog.String("key", p.Key))
	}
	log.LogAttrs(context.Background(), level, p.Message, place...)
}
