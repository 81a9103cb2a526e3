package source

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/javaregex"
	"flumetail/tailer"
)

// tailerOptions translates TAILDIR's keys. The end of ctx interrupts a runaway multilinePattern.
func tailerOptions(ctx context.Context, cfg *config.Taildir, env Env) (tailer.Options, error) {
	// Flume's idleTimeout and sleep may be 0, which to the tailer would mean the default.
	options := tailer.Options{
		Exclude:        func(path string) bool { return excluded(cfg.Exclude, path) },
		Private:        env.Private,
		PositionFile:   cfg.PositionFile,
		ExportInterval: cfg.WritePosInterval,
		SkipToEnd:      cfg.SkipToEnd,
		Charset:        cfg.InputCharset.Encoding(),
		MaxLineLength:  cfg.MaxLineLength,
		IdleTimeout:    max(cfg.IdleTimeout, time.Second),
		PollInterval:   max(cfg.MaxBackoffSleep, time.Millisecond),
		AlwaysList:     !cfg.CachePatternMatching,
		Once:           env.Once,
		Lookahead:      env.Lookahead,
		Log:            cmp.Or(env.Log, slog.New(slog.DiscardHandler)),
	}
	for _, group := range cfg.Groups {
		patterns, err := groupPatterns(group, cfg.Recursive)
		if err != nil {
			return options, err
		}
		options.Groups = append(options.Groups, tailer.Group{Name: group.Name, Patterns: patterns})
	}
	if m := cfg.Multiline; m.Enabled {
		pattern, err := javaregex.Compile(string(m.Pattern))
		if err != nil {
			return options, err
		}
		pattern = pattern.Until(ctx)
		options.Multiline = &tailer.Multiline{
			Joins: func(line []byte) bool {
				found, _ := pattern.Find(line) // a line that is interrupted is not a match, and is sent all the same
				return found == m.Matched
			},
			Previous: m.Belong != config.Next, MaxBytes: m.MaxBytes, MaxLines: m.MaxLines, Timeout: m.Timeout,
		}
	}
	return options, nil
}

func groupPatterns(group config.FileGroup, recursive bool) ([]tailer.Pattern, error) {
	var patterns []tailer.Pattern
	for _, glob := range group.Paths {
		patterns = append(patterns, tailer.Glob(glob)...)
	}
	if group.Dir != "" {
		name, err := javaregex.Compile(string(group.NamePattern))
		if err != nil {
			return nil, err
		}
		folders := []tailer.Pattern{{Dir: group.Dir}}
		if _, err := os.Stat(group.Dir); err != nil && strings.ContainsAny(group.Dir, "*?[{") {
			folders = tailer.Glob(filepath.ToSlash(group.Dir) + "/*")
		}
		for _, folder := range folders {
			folder.Name = name.MatchesString
			patterns = append(patterns, folder)
		}
	}
	if recursive {
		for i := range patterns {
			patterns[i].Below = path.Join(patterns[i].Below, "**")
		}
	}
	return patterns, nil
}

// excluded applies a glob without a slash to a file's name, and any other to its path.
func excluded(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.Contains(glob, "/") {
			return tailer.MatchGlob(glob, filepath.Clean(file))
		}
		return tailer.MatchGlob(glob, filepath.Base(file))
	})
}
