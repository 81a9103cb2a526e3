package tailer

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Group is a named set of files.
type Group struct {
	Name     string
	Patterns []Pattern
}

// Pattern selects files by folder and name.
type Pattern struct {
	// Dir is an absolute folder, which need not exist yet. Names are reported as it is spelled.
	Dir string
	// Below is a glob, with forward slashes, for the folders under Dir that hold the
	// files: "" is Dir itself, "**" any depth. Wildcards skip folders that start with a dot.
	Below string
	// Name must accept a file's base name.
	Name func(string) bool
}

// Glob returns the patterns for an absolute glob with forward slashes, where **
// stands for any number of folders.
func Glob(glob string) []Pattern {
	var patterns []Pattern
	for _, glob := range expandBraces(glob) {
		if strings.HasSuffix(glob, "/**") {
			glob += "/*"
		}
		dir, rest := doublestar.SplitPattern(glob)
		if strings.HasSuffix(dir, ":") {
			dir += "/"
		}
		below, name := path.Split(rest)
		patterns = append(patterns, Pattern{
			Dir:   filepath.FromSlash(dir),
			Below: strings.TrimSuffix(below, "/"),
			Name:  func(base string) bool { return MatchGlob(name, base) },
		})
	}
	return patterns
}

// MatchGlob reports whether a path matches a glob, ignoring case where the system does.
func MatchGlob(glob, path string) bool {
	if runtime.GOOS == "windows" {
		glob, path = strings.ToLower(glob), strings.ToLower(filepath.ToSlash(path))
	}
	return doublestar.MatchUnvalidated(glob, path)
}

// expandBraces spells out {a,b}, so that each slash left in a glob parts two folders.
func expandBraces(glob string) []string {
	open := -1
	for i := 0; i < len(glob); i++ {
		switch {
		case glob[i] == '\\':
			i++
		case glob[i] == '{':
			open = i
		case glob[i] == '}' && open >= 0:
			var globs []string
			for choice := range strings.SplitSeq(glob[open+1:i], ",") {
				globs = append(globs, expandBraces(glob[:open]+choice+glob[i+1:])...)
			}
			return globs
		}
	}
	return []string{glob}
}

// reach reports whether the pattern's files may be in a folder, and whether they may be below it.
func (p *Pattern) reach(folder string) (in, below bool) {
	var names, globs []string
	if folder != p.Dir {
		rest, ok := strings.CutPrefix(folder, join(p.Dir, ""))
		if !ok {
			return false, false
		}
		names = strings.Split(rest, string(filepath.Separator))
	}
	if p.Below != "" {
		globs = strings.Split(p.Below, "/")
	}
	return reach(globs, names)
}

func reach(globs, names []string) (in, below bool) {
	if len(names) == 0 {
		return !slices.ContainsFunc(globs, func(glob string) bool { return glob != "**" }), len(globs) > 0
	}
	if len(globs) == 0 {
		return false, false
	}
	visible := !strings.HasPrefix(names[0], ".") || strings.HasPrefix(globs[0], ".")
	if globs[0] != "**" {
		if visible && MatchGlob(globs[0], names[0]) {
			return reach(globs[1:], names[1:])
		}
		return false, false
	}
	if in, below = reach(globs[1:], names); visible {
		deeperIn, deeperBelow := reach(globs, names[1:])
		return in || deeperIn, below || deeperBelow
	}
	return in, below
}

// join is filepath.Join without the cleaning: Flume's headers and position file keep a "." in a path.
func join(dir, name string) string {
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

// split undoes join.
func split(path string) (dir, name string) {
	dir, name = filepath.Split(path)
	if len(dir) > len(filepath.VolumeName(dir))+1 {
		dir = dir[:len(dir)-1]
	}
	return dir, name
}

func base(path string) string {
	_, name := filepath.Split(path)
	return name
}
