package spooldir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/internal/config"
)

const (
	stateName    = "spooldir.json"
	stateVersion = 1
)

var errNewerState = errors.New("it was written by a newer flumetail; upgrade, or delete it to send unfinished files from their start")

// state is the content of the state file.
type state struct {
	Version      int                 `json:"version"`
	Deserializer config.Deserializer `json:"deserializer"`
	Files        []record            `json:"files"`
}

// record is how far a file is safe, and how to know it again.
type record struct {
	// Path is relative to spoolDir.
	Path string `json:"path,omitempty"`
	// Was is the name before completion of a file that is still followed.
	Was string `json:"was,omitempty"`
	position
	proof
}

func (r record) applyTo(f *file) {
	f.read, f.safe, f.begun = r.position, r.position, r.position != position{}
	f.proof, f.restored = &r.proof, true
}

// store keeps positions in our state file, and the first of them in Flume's tracker.
type store struct {
	cfg     *config.Spooldir
	path    string
	folder  *folder
	tracker tracker
	dirty   bool

	saved    []record
	exported *record // what the tracker holds; nil if that is not known
}

func newStore(cfg *config.Spooldir, folder *folder, stateDir string) *store {
	return &store{cfg: cfg, path: filepath.Join(stateDir, stateName), folder: folder, tracker: tracker{cfg, folder.trackerDir}}
}

func (st *store) load() ([]record, error) {
	data, err := os.ReadFile(st.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	saved, err := parseState(data)
	if st.saved = saved.Files; err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", st.path, err)
	} else if saved.Deserializer != st.cfg.Deserializer {
		return nil, nil // positions of one mean nothing to another
	}
	return saved.Files, nil
}

func parseState(data []byte) (saved state, err error) {
	err = json.Unmarshal(data, &saved)
	switch {
	case saved.Version > stateVersion:
		return state{}, errNewerState
	case err != nil:
		return state{}, contentError{err}
	case saved.Version < 1 || slices.ContainsFunc(saved.Files, func(r record) bool { return r.Offset < 0 || r.Skip < 0 || r.Offset > r.Size }):
		return state{}, contentError{errors.New("it has no version, or an impossible position")}
	}
	return saved, nil
}

func formatState(cfg *config.Spooldir, files ...record) []byte {
	data, _ := json.Marshal(state{stateVersion, cfg.Deserializer, files}) // numbers and strings cannot fail
	return append(data, '\n')
}

func (st *store) write(files []record) error {
	if err := os.MkdirAll(filepath.Dir(st.path), 0o750); err != nil {
		return err
	}
	return checkpoint.WriteFile(st.path, formatState(st.cfg, files...))
}

// save writes what has changed. Files with nothing safe need no record.
func (st *store) save(files []*file) error {
	var records []record
	var first record
	for _, f := range files {
		if f.phase == forgotten || f.info.Deleted || f.safe == (position{}) {
			continue
		}
		r := record{Path: st.folder.relative(f.path), position: f.safe, proof: *f.proof}
		if f.phase == completed {
			r.Was = st.folder.relative(f.name)
		} else if f.phase == active && first.Path == "" {
			first = r
		}
		records = append(records, r)
	}
	if !slices.Equal(records, st.saved) {
		if err := st.write(records); err != nil {
			return err
		}
		st.saved = records
	}
	if st.exported == nil || *st.exported != first {
		if err := st.tracker.write(first); err != nil {
			return fmt.Errorf("cannot update Flume's tracker: %w", err)
		}
		st.exported = &first
	}
	st.dirty = false
	return nil
}

// restore begins the files that our state or Flume's tracker has a position for.
func (s *spooler) restore() error {
	records, err := s.store.load()
	if errors.As(err, new(contentError)) {
		s.env.Log.Warn("the saved positions are damaged; unfinished files may be sent again from their start", "error", err)
	} else if err != nil {
		return err
	}
	for _, r := range records {
		s.resume(r)
	}
	r, own, err := s.store.tracker.read()
	if err != nil {
		s.env.Log.Warn("Flume's tracker is not used; its file may be sent again from the start", "error", err)
	}
	if r == nil || own && len(s.store.saved) > 0 {
		return nil
	}
	path := filepath.Join(s.cfg.Dir, r.Path)
	if _, marked := s.folder.readMarker(path); marked != nil {
		return nil // Flume leaves its tracker behind when it marks a file
	}
	if f := s.byPath[path]; f != nil {
		if f.safe.Offset >= r.Offset && f.proof.Sum == r.Sum {
			return nil
		}
		s.forget(f)
	}
	s.env.Log.Info("resuming from Flume's tracker", "file", path, "offset", r.Offset)
	s.resume(*r)
	return nil
}

// resume tracks a recorded file. Its proof is checked when it is opened.
func (s *spooler) resume(r record) {
	now, path := time.Now(), filepath.Join(s.cfg.Dir, r.Path)
	f := &file{path: path, name: path, quietSince: now, backlogSince: now}
	r.applyTo(f)
	info, err := inode.StatPath(path)
	if f.info = info; err == nil && info.ModTime.Before(now) {
		f.quietSince = info.ModTime
	}
	switch {
	case r.Was != "":
		f.phase, f.name = completed, filepath.Join(s.cfg.Dir, r.Was)
	case errors.Is(err, fs.ErrNotExist), !s.folder.matches(path), err == nil && info.ID != r.ID && stampOf(info) != r.stamp:
		f.phase = moved // the first listing may find it
		f.info = inode.Info{ID: r.ID, Size: r.Size, ModTime: time.Unix(0, r.ModTime)}
	}
	s.track(f)
}
