// Package statedir says where an agent keeps what it must remember.
package statedir

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"flumetail/internal/config"
	"flumetail/internal/route"
	"flumetail/internal/source"
)

// Locate returns the home of the agent that in names. Its folder is chosen, if that
// is not empty. Nothing is created.
func Locate(in config.Input, chosen string) (home route.Home, err error) {
	home.Agent = in.Agent
	// Links are not resolved: a release folder behind one changes with each deployment.
	if home.ConfigPath, err = filepath.Abs(in.Files[0]); err != nil {
		return home, err
	}
	if home.Root, err = filepath.Abs(filepath.Join(cmp.Or(in.Properties["user.home"], userHome()), ".flume", "flumetail")); err != nil {
		return home, err
	}
	if chosen != "" {
		home.StateDir, err = filepath.Abs(chosen)
		return home, err
	}
	sum := sha256.Sum256([]byte(Fold(home.ConfigPath)))
	home.StateDir = filepath.Join(home.Root, fmt.Sprintf("%s-%x", url.QueryEscape(in.Agent), sum[:4]))
	return home, nil
}

// Fold gives the spellings of one path the same form: Windows ignores letter case.
func Fold(path string) string {
	if runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

// userHome falls back on the root folder, as containers do for a user with no home.
func userHome() string {
	if dir, err := os.UserHomeDir(); err == nil {
		return dir
	}
	if u, err := user.Current(); err == nil && u.HomeDir != "" {
		return u.HomeDir
	}
	return string(filepath.Separator)
}

// SourceEnv returns the folders of a source's environment: its own, and those that
// it must not read.
func SourceEnv(home route.Home, cfg *config.Config, name string) source.Env {
	private := append(slices.Sorted(maps.Values(route.SpoolDirs(cfg, home.StateDir))), home.StateDir, home.Root)
	lookahead := 0
	for _, sink := range cfg.Sinks {
		lookahead += 2 * sink.Settings.MaxBatch()
		if roll, ok := sink.Settings.(*config.FileRoll); ok {
			private = append(private, roll.Directory)
		}
	}
	return source.Env{StateDir: filepath.Join(home.StateDir, "source-"+url.QueryEscape(name)), Private: private, Lookahead: lookahead}
}
