package spooldir

import (
	"os"
	"path/filepath"

	"flumetail/inode"
	"flumetail/internal/config"
)

// With trackingPolicy tracker_dir, a marker in trackerDir says that a file is done.
// Flume's are empty, and it reads none. Ours hold a state file with one record, which
// tells a file that has grown from one that has taken its name.

func (d *folder) usesMarkers() bool { return d.cfg.TrackingPolicy == config.TrackInDir }

func (d *folder) markerPath(path string) string {
	return filepath.Join(d.trackerDir, d.relative(path)+d.cfg.FileSuffix)
}

// readMarker returns a marker's record if it has one, and its description if it exists.
func (d *folder) readMarker(path string) (*record, *inode.Info) {
	if !d.usesMarkers() {
		return nil, nil
	}
	marker := d.markerPath(path)
	info, err := inode.StatPath(marker)
	if err != nil {
		return nil, nil
	}
	if data, err := os.ReadFile(marker); err == nil {
		if saved, err := parseState(data); err == nil && len(saved.Files) == 1 {
			return &saved.Files[0], &info
		}
	}
	return nil, &info
}

// marked reports whether a file is done and has not changed since.
func (d *folder) marked(path string, info inode.Info) bool {
	r, marker := d.readMarker(path)
	if r != nil {
		return r.ID == info.ID && r.stamp == stampOf(info)
	}
	return marker != nil && !info.ModTime.After(marker.ModTime)
}

// writeMarker does not sync: a marker that a crash removes only repeats its file.
func (d *folder) writeMarker(f *file) error {
	marker := d.markerPath(f.path)
	if err := os.MkdirAll(filepath.Dir(marker), 0o777); err != nil {
		return err
	}
	return os.WriteFile(marker, formatState(d.cfg, record{position: f.safe, proof: *f.proof}), 0o666)
}
