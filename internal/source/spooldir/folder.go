package spooldir

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flumetail/inode"
	"flumetail/internal/config"
	"flumetail/internal/javaregex"
)

const separator = string(filepath.Separator)

// folder knows which names in spoolDir are to be sent.
type folder struct {
	cfg             *config.Spooldir
	include, ignore *javaregex.Regexp
	trackerDir      string
	headerPrefix    string
	private         []string
}

func newFolder(cfg *config.Spooldir, private []string) (*folder, error) {
	include, err := javaregex.Compile(string(cfg.IncludePattern))
	if err != nil {
		return nil, fmt.Errorf("includePattern: %w", err)
	}
	ignore, err := javaregex.Compile(string(cfg.IgnorePattern))
	if err != nil {
		return nil, fmt.Errorf("ignorePattern: %w", err)
	}
	trackerDir := cfg.TrackerDir
	if !filepath.IsAbs(trackerDir) {
		trackerDir = filepath.Join(cfg.Dir, trackerDir)
	}
	return &folder{cfg, include, ignore, trackerDir, headerPrefix(cfg), append(slices.Clone(private), trackerDir)}, nil
}

// javaPrefix returns spoolDir and a separator as java.io.File spells them, which
// keeps . and .. as they are.
func javaPrefix(cfg *config.Spooldir) string {
	dir := filepath.FromSlash(cmp.Or(cfg.DirAsWritten, cfg.Dir))
	volume := filepath.VolumeName(dir)
	dir = dir[len(volume):] + separator
	for strings.Contains(dir, separator+separator) {
		dir = strings.ReplaceAll(dir, separator+separator, separator)
	}
	return volume + dir
}

// headerPrefix returns how Flume's file header begins.
func headerPrefix(cfg *config.Spooldir) string {
	prefix := javaPrefix(cfg)
	if working, err := os.Getwd(); err == nil && !filepath.IsAbs(prefix) {
		prefix = strings.TrimSuffix(working, separator) + separator + prefix
	}
	if filepath.Clean(prefix) != cfg.Dir {
		return strings.TrimSuffix(cfg.Dir, separator) + separator
	}
	return prefix
}

// relative returns a path's part below spoolDir.
func (d *folder) relative(path string) string {
	rel, _ := filepath.Rel(d.cfg.Dir, path) // path was joined to Dir
	return rel
}

func (d *folder) skips(name string) bool {
	return strings.HasPrefix(name, ".") || d.ignore.MatchesString(name)
}

func (d *folder) takes(name string) bool {
	return !strings.HasSuffix(name, d.cfg.FileSuffix) && !d.skips(name) && d.include.MatchesString(name)
}

// matches reports whether a listing would find path.
func (d *folder) matches(path string) bool {
	rel := d.relative(path)
	names := strings.Split(rel, separator)
	dirs := names[:len(names)-1]
	return filepath.IsLocal(rel) && d.takes(filepath.Base(path)) &&
		(len(dirs) == 0 || d.cfg.Recursive && !slices.ContainsFunc(dirs, d.skips))
}

// dirTimes has each listed folder's mtime, which changes when a name in it does.
type dirTimes map[string]time.Time

func (times dirTimes) changed() bool {
	for dir, was := range times {
		if now, err := inode.StatPath(dir); err != nil || !now.ModTime.Equal(was) {
			return true
		}
	}
	return len(times) == 0
}

// walk visits the matching names until visit returns false. It goes on past a
// folder that it cannot read.
func (d *folder) walk(visit func(path string) bool) (dirTimes, error) {
	times := dirTimes{}
	var failure error
	for dirs := []string{d.cfg.Dir}; len(dirs) > 0; {
		dir := dirs[len(dirs)-1]
		dirs = dirs[:len(dirs)-1]
		err := readDir(dir, times, func(entry fs.DirEntry) bool {
			switch name := entry.Name(); {
			case !entry.IsDir():
				return !d.takes(name) || visit(filepath.Join(dir, name))
			case d.cfg.Recursive && !d.skips(name) && !slices.Contains(d.private, filepath.Join(dir, name)):
				dirs = append(dirs, filepath.Join(dir, name))
			}
			return true
		})
		if errors.Is(err, fs.SkipAll) {
			break
		}
		if failure == nil && (dir == d.cfg.Dir || !errors.Is(err, fs.ErrNotExist)) {
			failure = err
		}
	}
	return times, failure
}

// readDir reads in pieces, since completed files may number millions.
func readDir(dir string, times dirTimes, visit func(fs.DirEntry) bool) error {
	info, err := inode.StatPath(dir)
	if err != nil {
		return err
	} else if !info.Dir {
		return fmt.Errorf("%s is not a folder", dir)
	}
	times[dir] = info.ModTime
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer handle.Close()
	for {
		entries, err := handle.ReadDir(1024)
		for _, entry := range entries {
			if !visit(entry) {
				return fs.SkipAll
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
