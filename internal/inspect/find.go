package inspect

import (
	"cmp"
	"errors"
	"fmt"

	"flumetail/internal/config"
	"flumetail/internal/route"
	"flumetail/internal/spool"
	"flumetail/internal/statedir"
)

// FindStatus asks the running agent, or else reads the state files of the stopped one.
func FindStatus(in config.Input, stateDir string) (*Status, error) {
	// A running agent can answer although its configuration is now broken.
	cfg, _, loadErr := config.Load(in)
	if loadErr == nil {
		in.Agent = cfg.Agent
	} else if in.Agent = config.AgentName(in); in.Agent == "" {
		loadErr = fmt.Errorf("%w\nif the agent is running with an earlier version of the file, name it with -n", loadErr)
	}
	in.Agent = cmp.Or(in.Agent, config.DefaultAgent)
	home, err := statedir.Locate(in, stateDir)
	if err != nil {
		return nil, err
	}
	if status, err := Ask(home); !errors.Is(err, ErrNotRunning) {
		return status, err
	}
	if loadErr != nil {
		return nil, loadErr
	}
	return stoppedStatus(home, cfg), nil
}

func stoppedStatus(home route.Home, cfg *config.Config) *Status {
	status := &Status{Agent: home.Agent, Config: home.ConfigPath, StateDir: home.StateDir, Channels: spools(home, cfg)}
	for _, s := range cfg.Sources {
		entry := SourceStatus{Name: s.Name, Type: s.Settings.Type(), State: "stopped"}
		files, _, err := readFiles(home, cfg, s)
		if err != nil {
			entry.Problem = err.Error()
		}
		entry.SetFiles(files)
		status.Sources = append(status.Sources, entry)
	}
	for _, k := range cfg.Sinks {
		status.Sinks = append(status.Sinks, SinkStatus{Name: k.Name, Target: Target(k.Settings), State: "stopped"})
	}
	return status
}

func spools(home route.Home, cfg *config.Config) (channels []ChannelStatus) {
	dirs := route.SpoolDirs(cfg, home.StateDir)
	for _, c := range cfg.Channels {
		size, err := spool.Inspect(dirs[c.Name])
		entry := ChannelStatus{Name: c.Name, SpoolDir: dirs[c.Name], SpoolEvents: size.Events, SpoolBytes: size.Bytes}
		if err != nil {
			entry.Problem = err.Error()
		}
		channels = append(channels, entry)
	}
	return channels
}
