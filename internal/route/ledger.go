package route

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"flumetail/checkpoint"
	"flumetail/internal/spool"
)

const (
	ledgerName    = "spools.json"
	ledgerVersion = 1
	// No default state folder begins like this: its agent's name is escaped.
	signpostPrefix = "@"
)

// ledger records, in a state folder, where the agent's spools are.
type ledger struct {
	Version int               `json:"version"`
	Agent   string            `json:"agent"`
	Config  string            `json:"config"`
	Spools  map[string]string `json:"spools"` // folders by channel
	// StateDir is the folder that the ledger is read from, unless it says otherwise.
	StateDir string `json:"stateDir,omitempty"`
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
				"it belongs to channel %s of agent %s in %q, with the state folder %q: restore those and drain it with --once, "+
				"or delete the folder to give the events up", dir, size.Events, name, l.Agent, l.Config, l.StateDir))
		}
	}
	return errs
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
	l.StateDir = cmp.Or(l.StateDir, stateDir)
	return l, nil
}

// signpost returns the folder in Root for a copy of the ledger, by which a start with
// another state folder finds it. It is empty if the ledger itself is in Root.
func (h Home) signpost() string {
	if h.Root == "" || sameDir(filepath.Dir(h.StateDir), h.Root) {
		return ""
	}
	sum := sha256.Sum256([]byte(h.StateDir))
	return filepath.Join(h.Root, fmt.Sprintf("%s%x", signpostPrefix, sum[:8]))
}

func writeLedger(dirs map[string]string, home Home) error {
	l := ledger{Version: ledgerVersion, Agent: home.Agent, Config: home.ConfigPath, Spools: dirs}
	if err := l.write(home.StateDir); err != nil {
		return err
	}
	if signpost := home.signpost(); signpost != "" {
		l.StateDir = home.StateDir
		_ = l.write(signpost) // having no home is the usual reason for --state-dir
	}
	return nil
}

// removeSignpost is for when the spools are empty, so that passing state folders leave nothing behind.
func (h Home) removeSignpost() {
	if signpost := h.signpost(); signpost != "" {
		_ = os.RemoveAll(signpost) // one that stays leads to empty spools
	}
}

func (l ledger) write(dir string) error {
	data, err := json.MarshalIndent(l, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, ledgerName)
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return checkpoint.WriteFile(path, data)
}
