package agent

import (
	"os"
	"time"

	"flumetail/internal/inspect"
	"flumetail/internal/metrics"
	"flumetail/internal/route"
	"flumetail/internal/source"
)

func (a *agent) status() *inspect.Status {
	status := &inspect.Status{
		Agent: a.home.Agent, Config: a.home.ConfigPath, StateDir: a.home.StateDir,
		Process: &inspect.Process{PID: os.Getpid(), Version: a.Version, Started: a.started},
	}
	if text := a.reloadError.Load(); text != nil {
		status.Process.ReloadError = *text
	}
	p := a.running.Load()
	if p == nil {
		return status
	}
	for _, s := range p.cfg.Sources {
		if r := p.sources[s.Name]; r != nil {
			status.Sources = append(status.Sources, r.status(s.Name))
		}
	}
	spools := route.SpoolDirs(p.cfg, a.home.StateDir)
	for _, c := range p.cfg.Channels {
		status.Channels = append(status.Channels, channelStatus(c.Name, spools[c.Name], a.metrics.Channel(c.Name)))
	}
	for _, k := range p.cfg.Sinks {
		status.Sinks = append(status.Sinks, sinkStatus(k.Name, inspect.Target(k.Settings), a.metrics.Sink(k.Name)))
	}
	return status
}

func (r *runner) status(name string) inspect.SourceStatus {
	m := r.env.Metrics
	status := inspect.SourceStatus{
		Name: name, Type: r.settings.Type(), State: "running",
		EventsRead: m.EventsRead.Load(), EventsSafe: m.EventsSafe.Load(), LostBytes: m.LostBytes.Load(),
		Failures: m.Failures.Counts(),
	}
	if files, ok := r.source.(source.FileSource); ok {
		status.SetFiles(files.Files())
	}
	if m.CheckpointFailing.Load() {
		status.Problem = "positions cannot be saved; the agent's log says why"
	}
	if ended, err := r.ended(); err != nil {
		status.State, status.Problem = "failed", err.Error()
	} else if ended {
		status.State = "ended"
	}
	return status
}

func channelStatus(name, spoolDir string, m *metrics.Channel) inspect.ChannelStatus {
	status := inspect.ChannelStatus{
		Name: name, QueuedEvents: m.QueuedEvents.Load(),
		SpoolEvents: m.SpoolEvents.Load(), SpoolBytes: m.SpoolBytes.Load(), SpoolDir: spoolDir,
	}
	if m.SpoolFailing.Load() {
		status.Problem = "the spool cannot be written; the agent's log says why"
	}
	return status
}

func sinkStatus(name, target string, m *metrics.Sink) inspect.SinkStatus {
	status := inspect.SinkStatus{Name: name, Target: target, State: m.State(), EventsAcknowledged: m.EventsAcked.Load()}
	if at := m.LastAckUnixNano.Load(); at != 0 {
		status.LastAcknowledged = time.Unix(0, at)
	}
	if failure := m.LastFailure.Load(); failure != nil {
		status.LastError, status.LastErrorAt = failure.Message, failure.At
	}
	return status
}

func (p *pipeline) backlogBytes() (bytes int64) {
	for _, r := range p.sources {
		for _, backlog := range r.backlog() {
			bytes += backlog.Bytes
		}
	}
	return bytes
}

func (r *runner) backlog() (groups []metrics.Backlog) {
	if files, ok := r.source.(source.FileSource); ok {
		for _, group := range files.Backlog() {
			groups = append(groups, metrics.Backlog(group))
		}
	}
	return groups
}

func (p *pipeline) layout() (layout metrics.Layout) {
	for name, r := range p.sources {
		layout.Sources = append(layout.Sources, metrics.SourceInfo{Name: name, Backlog: r.backlog})
	}
	for _, c := range p.cfg.Channels {
		layout.Channels = append(layout.Channels, metrics.ChannelInfo{Name: c.Name, Capacity: int64(c.Capacity), File: c.Durable})
	}
	for _, k := range p.cfg.Sinks {
		layout.Sinks = append(layout.Sinks, k.Name)
	}
	return layout
}
