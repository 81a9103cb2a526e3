package inspect

import (
	"fmt"
	"os"
	"path/filepath"

	"flumetail/internal/config"
	"flumetail/internal/route"
)

// checkFolders looks at the folders in which the agent makes files.
func (r *Report) checkFolders(home route.Home, cfg *config.Config) {
	r.checkFolder("the state folder", home.StateDir)
	for _, s := range cfg.Sources {
		switch settings := s.Settings.(type) {
		case *config.Taildir:
			r.checkFolder("source "+s.Name+": positionFile", filepath.Dir(settings.PositionFile))
		case *config.Spooldir:
			r.checkFolder("source "+s.Name+": trackerDir", settings.TrackerDir)
			if settings.TrackingPolicy == config.TrackByRename || settings.DeletePolicy == config.DeleteImmediate {
				r.checkFolder("source "+s.Name+": spoolDir", settings.Dir)
			}
		}
	}
	for _, c := range cfg.Channels {
		if len(c.DataDirs) > 0 {
			r.checkFolder("channel "+c.Name+": dataDirs", c.DataDirs[0])
		}
	}
	for _, k := range cfg.Sinks {
		if roll, ok := k.Settings.(*config.FileRoll); ok {
			r.checkFolder("sink "+k.Name, roll.Directory)
		}
	}
}

// checkFolder looks at dir or, as the agent would create that, at its nearest parent that exists.
// A lack of permission is only a warning, since the agent may run as another user.
func (r *Report) checkFolder(about, dir string) {
	info, err := os.Stat(dir)
	for ; err != nil && dir != filepath.Dir(dir); info, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	if err != nil {
		return // a drive that is away
	}
	if !info.IsDir() {
		r.Errors = append(r.Errors, about+": "+dir+" is not a folder")
	} else if err := writable(dir); err != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%s: this user cannot make files in %s: %v", about, dir, err))
	}
}
