//go:build bench && linux

package bench

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

var headline = []*workload{
	{
		name: "one-file", bare: true, batch: 1000, conf: batched(1000), data: shape{lines: 3_000_000},
		rows: []row{
			{title: "One file, batch 1,000", metric: speed, gain: 3.5},
			{title: "One file, CPU", metric: cpu, gain: 7},
			{title: "One file, resident memory", metric: memory, gain: 10, limit: 32},
		},
	},
	{
		name: "16-files", bare: true, batch: 100, conf: batched(100), data: shape{lines: 1_600_000, files: 16},
		rows: []row{{title: "16 files, batch 100", metric: speed, gain: 5.5}},
	},
	{
		name: "real-collector", bare: true, batch: 1000, conf: batched(1000), data: shape{lines: 1_600_000, files: 16},
		prepare: startRealCollector, round: intoRealCollector,
		rows: []row{{title: "16 files into a real Flume collector", metric: speed, gain: 2}},
	},
	{
		name: "far-collector", bare: true, batch: 100, conf: batched(100), data: shape{lines: 24_000, files: 16, step: 1600},
		prepare: func(tr *trial) {
			tr.Collector.SetPolicy(func(Call) Verdict { time.Sleep(20 * time.Millisecond); return OK })
		},
		round: withLastReply, light: true,
		rows: []row{{title: "16 files, batch 100, replies take 20 ms", metric: speed, gain: 14}},
	},
	{
		name: "deflate", bare: true, batch: 1000, data: shape{lines: 400_000},
		conf:    append(batched(1000), sink("compression-type = deflate", "compression-level = 6")),
		prepare: func(tr *trial) { tr.Collector.Deflate = true },
		rows: []row{
			{title: "Deflate level 6, CPU", metric: cpu, gain: 2.8},
			{title: "Deflate level 6, output", metric: wireSize, gain: 1 / 1.15},
		},
	},
	{
		name: "interceptors", batch: 1000, data: shape{lines: 600_000, step: 1000 * healthCheckEvery, filtered: true},
		conf: batched(1000, "interceptors = time host drop status", "interceptors.time.type = timestamp", "interceptors.host.type = host",
			"interceptors.drop.type = regex_filter", "interceptors.drop.regex = /healthz|/favicon[.]ico", "interceptors.drop.excludeEvents = true",
			"interceptors.status.type = regex_extractor", `interceptors.status.regex = "(\\w+) \\S+ HTTP/[\\d.]+" (\\d{3})`,
			"interceptors.status.serializers = m s", "interceptors.status.serializers.m.name = method", "interceptors.status.serializers.s.name = status"),
		rows: []row{{title: "Four interceptors, CPU", metric: cpu, gain: 3}},
	},
	{
		name: "steady", conf: []string{taildir}, warmUp: shape{lines: 500_000}, data: shape{lines: 10 * steadyRate, step: 100},
		round: steady, light: true,
		rows: []row{{title: "A steady 10,000 lines/s, CPU", metric: coreUse, gain: 4}},
	},
	{
		name: "latency", conf: []string{taildir}, data: shape{lines: 7, step: 7}, round: probes, light: true,
		rows: []row{{title: "Append to arrival on a quiet file", metric: latency, limit: 5}},
	},
	{
		name: "idle", conf: []string{taildir}, warmUp: shape{lines: 10_000, files: 10_000, step: 100}, round: idle, light: true,
		rows: []row{{title: "10,000 idle files, CPU", metric: coreUse, gain: 10}},
	},
}

func startRealCollector(tr *trial) {
	tier := flume.V1_11.NewCollector(tr.t, roomyChannel, sink("type = null", "batchSize = 1000", "logEveryNEvents = 2000000000"))
	asInProduction(tr.t, tier.Agent)
	tr.sendTo, tr.monitor = tier.Port, withMonitor(tr.t, tier.Agent)
	tier.Up().AwaitPort(tr.monitor)
}

// The null sink keeps nothing, so here lines are accounted for by their count alone.
func intoRealCollector(tr *trial, d dataset) figures {
	return tr.polled(d, func() int { return tr.channelCounter("EventPutSuccessCount") }, d.lines)
}

func (tr *trial) channelCounter(name string) int {
	var page map[string]map[string]string
	tr.WaitFor("the channel's counters", func() bool {
		return json.Unmarshal([]byte(Get(tr.monitor, "/metrics")), &page) == nil && page["CHANNEL.c1"] != nil
	})
	n, err := strconv.Atoi(page["CHANNEL.c1"][name])
	Must(tr.t, err)
	return n
}

// withLastReply counts the wait for the last reply, which matters when there are few in a row.
func withLastReply(tr *trial, d dataset) figures {
	f := fromFiles(tr, d)
	f[speed] = float64(d.lines) / (float64(d.lines)/f[speed] + 0.020)
	return f
}

// share returns the agent's CPU, in percent of a core, while during runs.
func (tr *trial) share(during func()) figures {
	start, before := time.Now(), tr.cpuTime()
	during()
	return figures{coreUse: 100 * float64(tr.cpuTime()-before) / float64(time.Since(start))}
}

// trickle appends a dataset to one file, so many lines at a time.
func (tr *trial) trickle(d dataset, lines int, every time.Duration, beforeWrite func()) {
	log := tr.Open("live.log")
	defer log.Close()
	chunks := d.chunks(tr.t, lines)
	due := time.Now()
	for chunk := range chunks {
		due = due.Add(every)
		time.Sleep(time.Until(due))
		beforeWrite()
		_, err := log.Write(bytes.Join(chunk, nil))
		Must(tr.t, err)
	}
}

const steadyRate = 10_000

// Rounds follow one another without a pause. What arrived is accounted for after the last.
func steady(tr *trial, d dataset) figures {
	tr.expect(d, nil)
	return tr.share(func() { tr.trickle(d, steadyRate/1000, time.Millisecond, func() {}) })
}

// probes spreads single lines over one of Flume's five-second polls.
func probes(tr *trial, d dataset) figures {
	written := make(chan time.Time, d.lines)
	var delays []float64
	w := tr.expect(d, func() { delays = append(delays, time.Since(<-written).Seconds()*1000) })
	tr.trickle(d, 1, scaled(5*time.Second)/time.Duration(d.lines), func() { written <- time.Now() })
	tr.await(w)
	return figures{latency: median(delays)}
}

func idle(tr *trial, _ dataset) figures {
	return tr.share(func() { time.Sleep(scaled(15 * time.Second)) })
}
