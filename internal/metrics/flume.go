package metrics

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// FlumeHandler serves what Flume does with -Dflume.monitoring.type=http.
func (r *Registry) FlumeHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Method == http.MethodTrace || req.Method == http.MethodOptions:
			http.Error(w, "Forbidden", http.StatusForbidden)
		case req.URL.Path == "/":
			w.Header().Set("Content-Type", "text/html;charset=utf-8")
			_, _ = io.WriteString(w, `<a href="./metrics">Metrics in Flume's format</a>`+"\n")
		case strings.EqualFold(req.URL.Path, "/metrics"):
			w.Header().Set("Content-Type", "application/json;charset=utf-8")
			_ = json.NewEncoder(w).Encode(r.beans()) // fails only if the client has gone
		default:
			http.NotFound(w, req)
		}
	})
}

// bean is one component in Flume's JSON, where every value is a string.
type bean map[string]string

func (r *Registry) beans() map[string]bean {
	beans, layout := map[string]bean{}, r.layout.Load()
	add := func(kind, name string, counts map[string]int64) bean {
		b := bean{"Type": kind, "StartTime": strconv.FormatInt(r.started.UnixMilli(), 10), "StopTime": "0"}
		for key, count := range counts {
			b[key] = strconv.FormatInt(count, 10)
		}
		beans[kind+"."+validName(name)] = b
		return b
	}
	for _, info := range layout.Sources {
		add("SOURCE", info.Name, sourceCounts(r.Source(info.Name)))
	}
	for _, info := range layout.Channels {
		m := r.Channel(info.Name)
		b := add("CHANNEL", info.Name, channelCounts(m, info))
		b["ChannelFillPercentage"] = javaDouble(fillPercentage(m, info.Capacity))
		if info.File {
			b["Open"] = "true"
		}
	}
	for _, name := range layout.Sinks {
		add("SINK", name, sinkCounts(r.Sink(name)))
	}
	return beans
}

func sourceCounts(m *Source) map[string]int64 {
	return map[string]int64{
		"EventReceivedCount":       m.EventsRead.Load(),
		"EventAcceptedCount":       m.EventsSafe.Load(),
		"AppendReceivedCount":      0,
		"AppendAcceptedCount":      0,
		"AppendBatchReceivedCount": m.BatchesRead.Load(),
		"AppendBatchAcceptedCount": m.BatchesSafe.Load(),
		"OpenConnectionCount":      m.OpenConnections.Load(),
		"EventReadFail":            total(&m.Failures),
		"ChannelWriteFail":         0,
		"GenericProcessingFail":    m.CheckpointErrors.Load(),
	}
}

func channelCounts(m *Channel, info ChannelInfo) map[string]int64 {
	counts := map[string]int64{
		"ChannelSize":           m.size(),
		"ChannelCapacity":       info.Capacity,
		"EventPutAttemptCount":  m.EventsPut.Load() + m.OptionalDropped.Load(),
		"EventPutSuccessCount":  m.EventsPut.Load(),
		"EventTakeAttemptCount": m.EventsTaken.Load(),
		"EventTakeSuccessCount": m.EventsTaken.Load(),
	}
	if info.File {
		counts["Closed"] = 0
		counts["Unhealthy"] = oneIf(m.SpoolFailing.Load())
		counts["EventPutErrorCount"] = m.SpoolErrors.Load()
		counts["EventTakeErrorCount"] = 0
		counts["CheckpointWriteErrorCount"] = 0
		counts["CheckpointBackupWriteErrorCount"] = 0
	}
	return counts
}

func sinkCounts(m *Sink) map[string]int64 {
	return map[string]int64{
		"ConnectionCreatedCount": m.ConnectionsCreated.Load(),
		"ConnectionClosedCount":  m.ConnectionsClosed.Load(),
		"ConnectionFailedCount":  m.ConnectionsFailed.Load(),
		"BatchEmptyCount":        0,
		"BatchUnderflowCount":    m.CallsShort.Load(),
		"BatchCompleteCount":     m.CallsFull.Load(),
		"EventDrainAttemptCount": m.EventsSent.Load(),
		"EventDrainSuccessCount": m.EventsAcked.Load(),
		"EventWriteFail":         total(&m.Failures),
		"ChannelReadFail":        0,
	}
}

// fillPercentage also follows the spool's cap, which can be reached long before capacity.
func fillPercentage(m *Channel, capacity int64) float64 {
	percent := func(part, whole int64) float64 { return 100 * float64(part) / float64(max(1, whole)) }
	return min(100, max(percent(m.size(), capacity), percent(m.SpoolBytes.Load(), m.SpoolMaxBytes.Load())))
}

// javaDouble writes a number from 0 to 100 as Double.toString does.
func javaDouble(v float64) string {
	digits, exponent := strconv.FormatFloat(v, 'f', -1, 64), ""
	if v > 0 && v < 1e-3 {
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(v, 'e', -1, 64), "e-")
		exponent = "E-" + strings.TrimLeft(exponent, "0")
	}
	if !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + exponent
}

func total(reasons *Reasons) (sum int64) {
	for _, count := range reasons.Counts() {
		sum += count
	}
	return sum
}
