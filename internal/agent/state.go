package agent

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"flumetail/checkpoint"
	"flumetail/internal/config"
)

// claimState creates and locks the state folder. An agent that only tails files
// can do without the default one: its positions are beside positionFile, and its
// logs are its queue.
func (a *agent) claimState(cfg *config.Config) error {
	if a.unlock != nil {
		return nil
	}
	unlock, err := checkpoint.Lock(filepath.Join(a.home.StateDir, "agent.lock"))
	switch {
	case err == nil:
		a.unlock = unlock
		return nil
	case errors.Is(err, checkpoint.ErrLocked):
		return fmt.Errorf("another agent is running with the state folder %s; stop it, or give this one its own --state-dir", a.home.StateDir)
	case a.StateDir != "" || slices.ContainsFunc(cfg.Sources, needsState):
		return fmt.Errorf("cannot use the state folder %s; give --state-dir a folder that this user can write: %w", a.home.StateDir, err)
	}
	a.Log.Warn("running without a state folder; if a file is deleted during an outage, its rest is kept only while the agent runs. Set --state-dir to a folder that this user can write", "error", err)
	return nil
}

func needsState(s config.Source) bool {
	_, tails := s.Settings.(*config.Taildir)
	return !tails
}

func (a *agent) releaseState() {
	if a.unlock != nil {
		_ = a.unlock() // the lock ends with the process in any case
	}
}
