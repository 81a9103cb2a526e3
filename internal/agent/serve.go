package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"flumetail/internal/inspect"
	"flumetail/internal/metrics"
	"flumetail/internal/route"
	"flumetail/internal/source"
)

// serve answers scrapes, the status command and the supervisor's watchdog until stop is called.
func (a *agent) serve() (stop func(), err error) {
	var stops []func()
	stop = func() {
		for _, stop := range stops {
			stop()
		}
	}
	listen := func(setting, address string, handler http.Handler, webConfig string) error {
		l, err := net.Listen("tcp", address)
		if err != nil {
			stop()
			return fmt.Errorf("%s: %w", setting, err)
		}
		a.Log.Info("serving metrics", "address", l.Addr().String(), "for", setting)
		stops = append(stops, metrics.Serve(l, handler, webConfig, a.Log))
		return nil
	}
	if err := metrics.CheckWebConfig(a.WebConfigFile); err != nil {
		return nil, err
	}
	if a.WebListenAddress != "" {
		if err := listen("--web.listen-address", a.WebListenAddress, a.metrics.Handler(a.ready.Load), a.WebConfigFile); err != nil {
			return nil, err
		}
	}
	switch kind := strings.TrimSpace(a.Input.Properties["flume.monitoring.type"]); {
	case strings.EqualFold(kind, "http"), kind == "org.apache.flume.instrumentation.http.HTTPMetricsServer":
		address := ":" + cmp.Or(strings.TrimSpace(a.Input.Properties["flume.monitoring.port"]), "41414")
		if err := listen("flume.monitoring.port", address, a.metrics.FlumeHandler(), ""); err != nil {
			return nil, err
		}
	case kind != "":
		a.Log.Warn("ignoring flume.monitoring.type: only http is supported; for Prometheus use --web.listen-address", "type", kind)
	}

	stopStatus, err := inspect.Serve(a.home, a.status)
	if err != nil {
		a.Log.Warn("the status command will not find this agent", "error", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watchdog sync.WaitGroup
	watchdog.Go(func() { a.Supervisor.Watchdog(ctx, a.healthy) })
	stops = append(stops, stopStatus, cancel, watchdog.Wait)
	return stop, nil
}

// healthy does not return while a source is deadlocked. An outage is not ill health.
func (a *agent) healthy(context.Context) error {
	if p := a.running.Load(); p != nil {
		p.backlogBytes()
	}
	return nil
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
