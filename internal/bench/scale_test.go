//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"slices"
	"time"

	. "flumetail/internal/testkit"
)

var (
	firstPass     = metric{"first pass", "s", false}
	restartTime   = metric{"restart", "s", false}
	checkpointCPU = metric{"checkpoint", "ms", false}
	newFileCPU    = metric{"new file", "ms", false}
	outageMemory  = metric{"outage memory", "MiB", false}
)

// Each run has a twin of a tenth the size, to show how cost grows.
var scale = []*workload{
	manyFiles("10k-files", "10,000 files", 10_000),
	manyFiles("100k-files", "100,000 files", 100_000),
	backlog("2gb-backlog", "A 2 GB backlog", 10_000_000),
	backlog("20gb-backlog", "A 20 GB backlog", 100_000_000),
	outage("6min-outage", "Six minutes' outage at 10,000 lines/s", 6),
	outage("1h-outage", "An hour's outage at 10,000 lines/s", 60),
}

func manyFiles(name, title string, n int) *workload {
	return &workload{
		name: name, oursOnly: true, once: true, conf: []string{taildir}, data: shape{lines: n, files: n, step: 100}, round: passAndRestart,
		prepare: func(tr *trial) { tr.WebPort = FreePort(tr.t) },
		rows: []row{
			{title: title + ", to send a line of each", metric: firstPass},
			{title: title + ", from restart to a new line's arrival", metric: restartTime},
			{title: title + ", CPU to send a line and save its position", metric: checkpointCPU},
			{title: title + ", CPU to take up a new file", metric: newFileCPU},
			{title: title + ", idle CPU", metric: coreUse},
			{title: title + ", resident memory", metric: memory},
		},
	}
}

func passAndRestart(tr *trial, d dataset) figures {
	tr.Kill()
	tr.link(d)
	start := time.Now()
	w := tr.expect(d, nil)
	tr.Start()
	tr.await(w)
	f := figures{firstPass: w.end.Sub(start).Seconds()}
	tr.AwaitBacklog(0)
	peak := tr.PeakMiB()
	tr.Stop()

	oneMore := func(file, number string) *watch {
		var line dataset
		line.want.add([]byte(number))
		w := tr.expect(line, nil)
		tr.Write(file, number+"\n")
		return w
	}
	start, w = time.Now(), oneMore("live.log", "restart1")
	tr.Start()
	tr.await(w)
	f[restartTime] = w.end.Sub(start).Seconds()

	const untilSaved = 11 * time.Second // past the longest time between two exports
	cost := func(change func()) float64 {
		before := tr.cpuTime()
		change()
		time.Sleep(untilSaved)
		return (tr.cpuTime() - before).Seconds() * 1000 // with those seconds of idling
	}
	time.Sleep(untilSaved)
	var saves []float64
	for i := range 3 {
		saves = append(saves, cost(func() { tr.await(oneMore("live.log", fmt.Sprint("append_", i))) }))
	}
	slices.Sort(saves)
	f[checkpointCPU] = saves[1]
	f[coreUse] = idle(tr, d)[coreUse]
	f[newFileCPU] = cost(func() { tr.await(oneMore("new.log", "newfile1")) })
	f[memory] = max(peak, tr.PeakMiB())
	return f
}

func backlog(name, title string, lines int) *workload {
	return &workload{
		name: name, oursOnly: true, once: true, batch: 1000, conf: batched(1000), data: shape{lines: lines},
		rows: []row{{title: title, metric: speed}, {title: title + ", CPU", metric: cpu}, {title: title + ", resident memory", metric: memory, limit: 32}},
	}
}

func outage(name, title string, minutes int) *workload {
	return &workload{
		name: name, oursOnly: true, once: true, batch: 1000, conf: batched(1000), round: rotateThenDrain,
		data:    shape{lines: minutes * 60 * steadyRate, files: minutes},
		prepare: func(tr *trial) { tr.WebPort = FreePort(tr.t) },
		rows: []row{
			{title: title + ", resident memory meanwhile", metric: outageMemory, limit: 32},
			{title: title + ", catching up", metric: speed},
			{title: title + ", resident memory", metric: memory, limit: 32},
		},
	}
}

// rotateThenDrain rotates in a minute's worth of lines four times a second, with the collector down.
func rotateThenDrain(tr *trial, d dataset) figures {
	tr.AwaitBacklog(0) // what is rotated before a first start is history
	tr.Collector.Down()
	for minute, path := range d.paths {
		if minute > 0 {
			tr.Rename("live.log", fmt.Sprintf("live.log-20240501%04d", minute))
		}
		Must(tr.t, os.Link(path, tr.Path("live.log")))
		time.Sleep(250 * time.Millisecond)
	}
	tr.AwaitBacklog(d.bytes)
	meanwhile := tr.PeakMiB()
	f := tr.timed(d, func() { tr.Collector.Up() })
	f[outageMemory] = meanwhile
	return f
}
