//go:build bench && linux

package bench

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	only   = flag.String("only", "", "comma-separated workloads or groups; by default headline,wide")
	alone  = flag.Bool("alone", false, "measure flumetail only")
	size   = flag.Float64("size", 1, "scale lines and durations by this")
	rounds = flag.Int("rounds", 3, "measured rounds")
)

type contender string

const (
	java contender = "Flume"
	ours contender = "flumetail"
	bare contender = "Bare"
)

// A metric is one kind of figure.
type metric struct {
	name, unit   string
	moreIsBetter bool
}

var (
	speed    = metric{"speed", "lines/s", true}
	cpu      = metric{"CPU", "s per million", false}
	memory   = metric{"memory", "MiB", false}
	wireSize = metric{"wire", "bytes per line", false}
	coreUse  = metric{"core", "% of a core", false}
	latency  = metric{"latency", "ms", false}
)

type figures map[metric]float64

// A row of the report shows one metric of a workload.
type row struct {
	title  string
	metric metric
	gain   float64 // the goal, as a factor over Flume; 0 for none
	limit  float64 // the goal, as flumetail's highest figure; 0 for none
}

// A workload is one job, given alike to each contender.
type workload struct {
	name  string
	rows  []row
	conf  []string // added to the host's memory channel and avro sink
	batch int      // for the source and the sink; 0 leaves Flume's defaults
	data  shape    // of each round
	// warmUp, if it has lines, is linked into the log folder in place of a first round.
	warmUp shape
	// moreWarmUps repeats the first round, where the JVM's compilers need many requests.
	moreWarmUps int

	prepare func(*trial)                  // optional; runs before the agent starts
	round   func(*trial, dataset) figures // fromFiles if nil

	bare     bool // the bare loop can do it too
	oursOnly bool // Flume lacks the feature
	once     bool // one measured round and no warm-up
	light    bool // mostly waiting, so the contenders can run at the same time
}

type result struct {
	*workload
	medians map[contender]figures
}

func TestBench(t *testing.T) {
	var results []result
	for _, w := range selected(t) {
		start := time.Now()
		r := result{w, map[contender]figures{}}
		if t.Run(w.name, r.measure) {
			results = append(results, r)
		}
		fmt.Printf("%-16s took %3.0f s\n", w.name, time.Since(start).Seconds())
	}
	publish(t, results)
}

func selected(t *testing.T) (chosen []*workload) {
	if *only == "" {
		return slices.Concat(headline, wide)
	}
	known, names := map[string][]*workload{"headline": headline, "wide": wide, "scale": scale}, "headline wide scale"
	for _, w := range slices.Concat(headline, wide, scale) {
		known[w.name], names = []*workload{w}, names+" "+w.name
	}
	for name := range strings.SplitSeq(*only, ",") {
		if known[name] == nil {
			t.Fatalf("no workload %q; there are: %s", name, names)
		}
		chosen = append(chosen, known[name]...)
	}
	return chosen
}

func (r result) measure(t *testing.T) {
	source := newGenerator(t)
	var warmUp dataset
	measured := make([]dataset, *rounds)
	switch {
	case r.once:
		measured = measured[:1]
	case r.warmUp.lines > 0:
		warmUp = source.write(r.warmUp)
	default:
		warmUp = source.write(r.data)
	}
	for i := range measured {
		measured[i] = source.write(r.data)
	}

	var mu sync.Mutex
	for _, c := range r.contenders() {
		t.Run(string(c), func(t *testing.T) {
			if r.light {
				t.Parallel()
			}
			medians := newTrial(t, r.workload, c).run(warmUp, measured)
			mu.Lock()
			defer mu.Unlock()
			r.medians[c] = medians
		})
	}
}

func (w *workload) contenders() []contender {
	switch {
	case *alone || w.oursOnly:
		return []contender{ours}
	case w.bare:
		return []contender{java, ours, bare}
	default:
		return []contender{java, ours}
	}
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func scaled(d time.Duration) time.Duration { return time.Duration(float64(d) * *size) }
