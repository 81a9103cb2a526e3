package config

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

const onWindows = runtime.GOOS == "windows"

func (in Input) home() string {
	name := "HOME"
	if onWindows {
		name = "USERPROFILE"
	}
	if home, _ := in.variable(name); cmp.Or(in.Properties["user.home"], home) != "" {
		return cmp.Or(in.Properties["user.home"], home)
	}
	return account().HomeDir
}

func account() user.User {
	if u, err := user.Current(); err == nil {
		return *u
	}
	return user.User{}
}

// workingDir is Java's user.dir, in which links are resolved.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil || onWindows {
		return dir, err
	}
	return filepath.EvalSymlinks(dir)
}

// isWindowsPath reports whether a path starts with a drive or a server.
func isWindowsPath(path string) bool {
	return strings.HasPrefix(path, `\\`) || len(path) > 2 && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// anchor splits a path into the folder that it is relative to, if any, and the rest.
func (l *loader) anchor(e *entry, path string) (base, rest string) {
	switch {
	case strings.ContainsFunc(path, unicode.IsControl):
		l.fail(e, `%s holds a control character; write a backslash as \\, or use /`, e.shown())
	case !l.toml && strings.IndexAny(path, `"'“‘`) == 0:
		l.fail(e, "%s starts with a quote, which is part of the value in a properties file; remove the quotes", e.shown())
	case !l.toml && (strings.Contains(path, " #") || strings.Contains(path, "\t#")):
		l.warn(e, "%s, so this one is part of the path", commentHint)
	case shellVariable(path) != "":
		l.warn(e, "%s is a relative path; write ${env:%s} to read the environment", e.shown(), shellVariable(path))
	}
	switch {
	case filepath.IsAbs(path):
		return "", path
	case isWindowsPath(path):
		l.warn(e, "%s is a Windows path, and this host is not Windows", e.shown())
		return "", path
	case path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/"):
		if e.text != "" && exists(path) {
			l.warn(e, "Flume does not expand ~, and a folder of that name is here, so it is used; write the path in full")
			break
		}
		if base = l.in.home(); base == "" {
			l.fail(e, "this user has no home folder; set the key to a full path")
		}
		return base, strings.TrimLeft(path[1:], `/\`)
	}
	dir, err := workingDir()
	if err != nil {
		l.fail(e, "cannot make %s absolute: %v", e.shown(), err)
	}
	if path != "" && os.IsPathSeparator(path[0]) { // on Windows, the root of the current drive
		return "", filepath.VolumeName(dir) + path
	}
	return dir, path
}

func (l *loader) cleanPath(e *entry, path string) string {
	base, rest := l.anchor(e, path)
	return filepath.Join(base, rest)
}

// javaPath is File.getAbsolutePath, which drops spare separators but keeps "." and "..".
func (l *loader) javaPath(e *entry, path string) string {
	base, rest := l.anchor(e, path)
	if base == "" && !filepath.IsAbs(rest) {
		return rest
	}
	if base != "" {
		rest = base + "/" + rest
	}
	volume := filepath.VolumeName(rest)
	names := strings.FieldsFunc(filepath.ToSlash(rest[len(volume):]), func(r rune) bool { return r == '/' })
	return filepath.FromSlash(volume + "/" + strings.Join(names, "/"))
}

// glob makes a glob absolute, with forward slashes.
func (l *loader) glob(e *entry, pattern string) string {
	base, rest := l.anchor(e, pattern)
	if isWindowsPath(rest) {
		rest = strings.ReplaceAll(rest, `\`, "/")
	}
	escape := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")
	return l.checkGlob(e, filepath.ToSlash(filepath.Join(escape.Replace(base), rest)))
}

func (l *loader) checkGlob(e *entry, pattern string) string {
	if !doublestar.ValidatePattern(pattern) {
		l.fail(e, "%s is not a valid glob: a [ or { is not closed", e.shown())
	}
	return pattern
}

// splitPattern parts a TAILDIR pattern into its folder and the regex for names.
func splitPattern(pattern string) (dir, name string) {
	at := strings.LastIndexByte(pattern, '/')
	if back := strings.LastIndexByte(pattern, '\\'); back > at && (onWindows || isWindowsPath(pattern)) {
		// After forward slashes alone, a backslash is the regex's, unless it ends a real folder.
		if at < 0 || strings.Contains(pattern[:at], `\`) || exists(pattern[:back]) {
			at = back
		}
	}
	if at == 0 || at == 2 && isWindowsPath(pattern) { // the root keeps its separator
		return pattern[:at+1], pattern[at+1:]
	}
	return pattern[:max(at, 0)], pattern[at+1:]
}
