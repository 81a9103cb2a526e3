package route

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"flumetail/checkpoint"
	"flumetail/internal/config"
	"flumetail/internal/spool"
)

const (
	ledgerName    = "spools.json"
	ledgerVersion = 1
)

// Home says where an agent keeps its state, and which agent it is.
type Home struct {
	StateDir string
	// Root is the folder of all default state folders. It is searched for spools
	// that this agent left under another name. It may be empty.
	Root  string
	Agent string
	// ConfigPath is absolute.
	ConfigPath string
}

// ledger records, in a state folder, where the agent's spools are.
type ledger struct {
	Version int               `json:"version"`
	Agent   string            `json:"agent"`
	Config  string            `json:"config"`
	Spools  map[string]string `json:"spools"` // folders by channel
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
		stateDir := filepath.Join(home.Root, entry.Name())
		other, err := readLedger(stateDir)
		if err != nil || sameDir(stateDir, home.StateDir) || other.Agent != home.Agent && other.Config != home.ConfigPath {
			continue
		}
		orphans := other.orphans(dirs, true)
		if other.replacedBy(home) {
			errs = append(errs, orphans...)
		} else if len(orphans) > 0 && other.Agent == home.Agent {
			log.Warn("a stopped agent of the same name has events in its spool", "error", errors.Join(orphans...))
		}
	}
	return errors.Join(errs...)
}

// replacedBy reports whether the ledger's agent has become this one. It has not if
// it can still be started: two agents may share a name, or a configuration file.
func (l ledger) replacedBy(home Home) bool {
	text, err := os.ReadFile(l.Config)
	if l.Config != home.ConfigPath {
		return errors.Is(err, fs.ErrNotExist)
	}
	return l.Agent == home.Agent || err == nil && !bytes.Contains(text, []byte(l.Agent+".channels"))
}

// orphans has an error for each spool of the ledger that holds events and is not among dirs.
func (l ledger) orphans(dirs map[string]string, unlessInUse bool) (errs []error) {
	kept := slices.Collect(maps.Values(dirs))
	for _, name := range slices.Sorted(maps.Keys(l.Spools)) {
		dir := l.Spools[name]
		if slices.ContainsFunc(kept, func(k string) bool { return sameDir(k, dir) }) {
			continue
		}
		size, err := spool.Inspect(dir)
		if err != nil {
			errs = append(errs, err)
		} else if size.Events > 0 && (!unlessInUse || !spool.InUse(dir)) {
			errs = append(errs, fmt.Errorf("the spool %q holds %d undelivered events that this configuration would leave behind; "+
				"it belongs to channel %s of agent %s in %q: restore that configuration and drain it with --once, "+
				"or delete the folder to give the events up", dir, size.Events, name, l.Agent, l.Config))
		}
	}
	return errs
}

func sameDir(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// readLedger returns an empty ledger if the folder has none.
func readLedger(stateDir string) (l ledger, err error) {
	path := filepath.Join(stateDir, ledgerName)
	if _, err := os.Stat(path); err != nil {
		return l, nil //nolint:nilerr // a folder that is out of reach has never been written either
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err == nil && l.Version != ledgerVersion {
		err = fmt.Errorf("it has format %d, and this flumetail knows only %d", l.Version, ledgerVersion)
	}
	if err != nil {
		return l, fmt.Errorf("cannot read the list of spools %q: %w; delete it if no channel was renamed or moved", path, err)
	}
	return l, nil
}

func writeLedger(dirs map[string]string, home Home) error {
	data, err := json.MarshalIndent(ledger{ledgerVersion, home.Agent, home.ConfigPath, dirs}, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(home.StateDir, ledgerName)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(home.StateDir, 0o700); err != nil {
		return err
	}
	return checkpoint.WriteFile(path, data)
}

// openSpools opens every spool. One that cannot be created stops only a durable
// channel: the others need theirs rarely, and try again when they do.
func (r *Router) openSpools(cfg *config.Config, env Env) error {
	dirs := SpoolDirs(cfg, env.Home.StateDir)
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
