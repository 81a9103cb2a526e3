package metrics

import (
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
)

// gatherer returns a private Prometheus registry that reads r at each scrape.
// Go's runtime collector is left out: it would be most of every scrape.
func (r *Registry) gatherer() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collector{r},
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(
			prometheus.GaugeOpts{Name: "go_goroutines", Help: "Number of goroutines that currently exist."},
			func() float64 { return float64(runtime.NumGoroutine()) }),
	)
	return registry
}

type collector struct{ *Registry }

// Describe sends nothing, because the series change with the configuration.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	all, layout := series{out: out}, c.layout.Load()
	for _, info := range layout.Sources {
		s := all.with("source", info.Name)
		s.source(c.Source(info.Name))
		if info.Backlog != nil {
			for _, backlog := range info.Backlog() {
				s.with("group", backlog.Group).backlog(backlog)
			}
		}
	}
	for _, info := range layout.Channels {
		all.with("channel", info.Name).channel(c.Channel(info.Name))
	}
	for _, name := range layout.Sinks {
		all.with("sink", name).sink(c.Sink(name))
	}
	all.agent(c.Registry)
}

func (s series) source(m *Source) {
	s.counter("read_events_total", "Events read.", m.EventsRead.Load())
	s.counter("read_bytes_total", "Bytes of event bodies read.", m.BytesRead.Load())
	s.counter("safe_events_total", "Events acknowledged, spooled or filtered out.", m.EventsSafe.Load())
	s.counter("safe_bytes_total", "Bytes of event bodies acknowledged, spooled or filtered out.", m.BytesSafe.Load())
	s.counter("filtered_events_total", "Events that an interceptor dropped.", m.Filtered.Load())
	s.counter("unrouted_events_total", "Events for which the selector had no channel.", m.Unrouted.Load())
	s.counter("lost_bytes_total", "Bytes destroyed before they could be read.", m.LostBytes.Load())
	s.failures("source_failures_total", "Failed reads and refused requests.", &m.Failures)
	s.gauge("source_connections", "Open client connections.", m.OpenConnections.Load())
	s.counter("checkpoint_errors_total", "Failed attempts to save positions.", m.CheckpointErrors.Load())
	s.gauge("checkpoint_failing", "1 while the latest attempt to save positions has failed.", oneIf(m.CheckpointFailing.Load()))
}

func (s series) backlog(b Backlog) {
	s.gauge("backlog_bytes", "Bytes on disk that are not yet safe.", b.Bytes)
	s.age("backlog_age_seconds", "Time since the oldest data that is not yet safe was first seen; 0 if there is none.", b.Since)
	s.gauge("tracked_files", "Files being followed.", int64(b.Files))
	s.gauge("open_files", "Files held open.", int64(b.OpenFiles))
}

func (s series) channel(m *Channel) {
	s.gauge("channel_events", "Events waiting for an acknowledgement, in memory or in the spool.", m.size())
	s.gauge("channel_bytes", "Bytes waiting in memory for an acknowledgement.", m.QueuedBytes.Load())
	var oldest time.Time
	if at := m.OldestUnixNano.Load(); at != 0 {
		oldest = time.Unix(0, at)
	}
	s.age("channel_age_seconds", "Time for which the oldest unacknowledged event has waited; 0 if there is none.", oldest)
	s.counter("optional_dropped_events_total", "Events left out of an optional channel because it was full.", m.OptionalDropped.Load())
	s.counter("spooled_events_total", "Events written to the spool.", m.EventsSpooled.Load())
	s.gauge("spool_events", "Events waiting in the spool.", m.SpoolEvents.Load())
	s.gauge("spool_bytes", "Bytes waiting in the spool.", m.SpoolBytes.Load())
	s.gauge("spool_max_bytes", "Size at which the spool pushes back.", m.SpoolMaxBytes.Load())
	s.counter("spool_errors_total", "Failed reads and writes of the spool.", m.SpoolErrors.Load())
	s.gauge("spool_failing", "1 while the latest attempt to write the spool has failed.", oneIf(m.SpoolFailing.Load()))
	s.counter("spool_lost_bytes_total", "Bytes of the spool that were found damaged.", m.SpoolLostBytes.Load())
}

func (c *Channel) size() int64 { return c.QueuedEvents.Load() + c.SpoolEvents.Load() }

func (s series) sink(m *Sink) {
	s.counter("sent_events_total", "Events sent, counting each retry again.", m.EventsSent.Load())
	s.counter("acknowledged_events_total", "Events that the sink has stored.", m.EventsAcked.Load())
	s.counter("acknowledged_bytes_total", "Bytes of encoded events that the sink has stored.", m.BytesAcked.Load())
	s.gauge("sink_failing", "1 from a failure of the sink until its next acknowledgement.", oneIf(m.Failing.Load()))
	s.failures("sink_failures_total", "Failed and refused calls.", &m.Failures)
	s.gauge("sink_calls_in_flight", "Calls that wait for a reply.", m.CallsInFlight.Load())
	s.gauge("sink_batch_limit", "Most events in a call: batch-size, or less after refusals.", m.BatchLimit.Load())
	s.counter("sink_connections_total", "Connections opened.", m.ConnectionsCreated.Load())
	count, sum, buckets := m.Latency.Snapshot()
	desc := s.desc("sink_call_duration_seconds", "Time from a call to its acknowledgement.")
	s.out <- prometheus.MustNewConstHistogram(desc, count, sum, buckets, s.values...)
}

func (s series) agent(r *Registry) {
	s.with("version", r.version).with("goversion", runtime.Version()).gauge("build_info", "Always 1.", 1)
	const reloads = "Reloads of the configuration, by success or failure."
	s.with("result", "success").counter("reloads_total", reloads, r.reloadsDone.Load())
	s.with("result", "failure").counter("reloads_total", reloads, r.reloadsFailed.Load())
	s.gauge("last_reload_successful", "0 while the configuration on disk has been refused.", oneIf(!r.lastReloadFailed.Load()))
}

// series sends samples that share labels.
type series struct {
	out            chan<- prometheus.Metric
	labels, values []string
}

func (s series) with(label, value string) series {
	n := len(s.labels)
	return series{s.out, append(s.labels[:n:n], label), append(s.values[:n:n], validName(value))}
}

func (s series) desc(name, help string) *prometheus.Desc {
	return prometheus.NewDesc("flumetail_"+name, help, s.labels, nil)
}

func (s series) send(name, help string, kind prometheus.ValueType, value float64) {
	s.out <- prometheus.MustNewConstMetric(s.desc(name, help), kind, value, s.values...)
}

func (s series) counter(name, help string, value int64) {
	s.send(name, help, prometheus.CounterValue, float64(value))
}

func (s series) gauge(name, help string, value int64) {
	s.send(name, help, prometheus.GaugeValue, float64(value))
}

func (s series) age(name, help string, since time.Time) {
	var age time.Duration
	if !since.IsZero() {
		age = max(0, time.Since(since))
	}
	s.send(name, help, prometheus.GaugeValue, age.Seconds())
}

func (s series) failures(name, help string, reasons *Reasons) {
	for reason, count := range reasons.Counts() {
		s.with("reason", reason).counter(name, help, count)
	}
}

// validName escapes a name that is not UTF-8. Replacing its bytes instead could
// give two components one name.
func validName(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	return strings.Trim(strconv.Quote(name), `"`)
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
