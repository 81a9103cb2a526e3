package route

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"flumetail/internal/config"
	"flumetail/internal/spool"
)

// Home says where an agent keeps its state, and which agent it is.
type Home struct {
	StateDir string
	// Root is the folder of all default state folders. It is searched for spools
	// that this agent left under another name or state folder. It may be empty.
	Root  string
	Agent string
	// ConfigPath is absolute.
	ConfigPath string
}

// SpoolDirs returns the folder of each channel's spool.
func SpoolDirs(cfg *config.Config, stateDir string) map[string]string {
	dirs := map[string]string{}
	for _, c := range cfg.Channels {
		name := url.QueryEscape(c.Name)
		if len(c.DataDirs) > 0 {
			dirs[c.Name] = filepath.Join(c.DataDirs[0], "flumetail-spool-"+name)
		} else {
			dirs[c.Name] = absolute(filepath.Join(stateDir, "spool-"+name))
		}
	}
	return dirs
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// CheckSpools returns an error if running cfg would leave events behind in a
// spool that it no longer uses. It may be called while the old Router runs.
func CheckSpools(cfg *config.Config, home Home) error {
	return checkSpools(SpoolDirs(cfg, home.StateDir), home, slog.New(slog.DiscardHandler))
}

func checkSpools(dirs map[string]string, home Home, log *slog.Logger) error {
	own, err := readLedger(home.StateDir)
	if err != nil {
		return err
	}
	errs := own.orphans(dirs, false)
	others, _ := os.ReadDir(home.Root) // without it there are no others
	for _, entry := range others {
		dir := filepath.Join(home.Root, entry.Name())
		other, err := readLedger(dir)
		if err != nil || sameDir(other.StateDir, home.StateDir) || other.Agent != home.Agent && other.Config != home.ConfigPath {
			continue
		}
		// Instances of one configuration may each have a --state-dir, and must not lock
		// each other out. So another's spool refuses only a folder's first start.
		sibling := strings.HasPrefix(entry.Name(), signpostPrefix) && own.Version != 0
		orphans := other.orphans(dirs, true)
		if other.replacedBy(home) && !sibling {
			errs = append(errs, orphans...)
		} else if len(orphans) > 0 && other.Agent == home.Agent {
			log.Warn("a stopped agent of the same name has events in its spool", "error", errors.Join(orphans...))
		}
	}
	return errors.Join(errs...)
}

func sameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// openSpools opens every spool. One that cannot be created stops only a durable
// channel: the others need theirs rarely, and try again when they do.
func (r *Router) openSpools(dirs map[string]string, env Env) error {
	if err := checkSpools(dirs, env.Home, env.Log); err != nil {
		return err
	}
	opened := false
	for _, c := range r.channels {
		k := &c.keeper
		var err error
		if k.store, err = spool.Open(k.dir, k.options); err == nil {
			k.size, opened = k.store.Size(), true
			continue
		}
		if entries, _ := os.ReadDir(k.dir); c.durable || len(entries) > 0 {
			return fmt.Errorf("channel %s: %w", c.name, err)
		}
		c.log.Warn("there is no spool, so what cannot be read again is lost if the agent stops during an outage; "+
			"give --state-dir a folder that can be written", "error", err)
	}
	if err := writeLedger(dirs, env.Home); err != nil && opened {
		env.Log.Warn("cannot record where the spools are, so renaming a channel could leave events behind unnoticed", "error", err)
	}
	return nil
}
