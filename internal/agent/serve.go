package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	"flumetail/internal/inspect"
	"flumetail/internal/metrics"
)

// serve answers scrapes, the status command and the supervisor's watchdog until stop is called.
func (a *agent) serve() (stop func(), err error) {
	if err := metrics.CheckWebConfig(a.WebConfigFile); err != nil {
		return nil, err
	}
	stopWeb, err := a.listen("Prometheus", a.WebListenAddress, a.metrics.Handler(a.ready.Load), a.WebConfigFile)
	if err != nil {
		return nil, fmt.Errorf("--web.listen-address takes a free address such as :9763 or 127.0.0.1:9763: %w", err)
	}
	// Flume runs on without its monitoring, so agents that share a flume-env.sh all start.
	stopFlume, err := a.listen("Flume", a.monitoringAddress(), a.metrics.FlumeHandler(), "")
	if err != nil {
		a.Log.Error("running without Flume's monitoring; check flume.monitoring.port", "error", err)
	}
	stopStatus, err := inspect.Serve(a.home, a.status)
	if err != nil {
		a.Log.Warn("the status command will not find this agent", "error", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var watchdog sync.WaitGroup
	watchdog.Go(func() { a.Supervisor.Watchdog(ctx, a.healthy) })
	return func() {
		cancel()
		stopWeb()
		stopFlume()
		stopStatus()
		watchdog.Wait()
	}, nil
}

// listen serves nothing if address is empty. stop may be called even after an error.
func (a *agent) listen(format, address string, handler http.Handler, webConfig string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	l, err := net.Listen("tcp", address)
	if err != nil {
		return func() {}, err
	}
	a.Log.Info("serving metrics", "format", format, "address", l.Addr().String())
	return metrics.Serve(l, handler, webConfig, a.Log), nil
}

func (a *agent) monitoringAddress() string {
	property := func(name string) string { return strings.TrimSpace(a.Input.Properties["flume.monitoring."+name]) }
	switch kind := property("type"); {
	case strings.EqualFold(kind, "http"), kind == "org.apache.flume.instrumentation.http.HTTPMetricsServer":
		return ":" + cmp.Or(property("port"), "41414")
	case kind != "":
		a.Log.Warn("ignoring flume.monitoring.type: only http is supported; for Prometheus use --web.listen-address", "type", kind)
	}
	return ""
}

// healthy does not return while a source is deadlocked. An outage is not ill health.
func (a *agent) healthy(context.Context) error {
	if p := a.running.Load(); p != nil {
		p.backlogBytes()
	}
	return nil
}
