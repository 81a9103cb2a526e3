//go:build soak && linux

package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flumetail/checkpoint"
	. "flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

var (
	minutes = flag.Float64("minutes", 30, "how long faults go on")
	seed    = flag.Uint64("seed", rand.Uint64(), "for the schedule of faults")
	slack   = flag.Duration("slack", time.Second, "allowance for calls in flight and for fsync on a busy machine")
)

type soak struct {
	t      *testing.T
	random *rand.Rand

	logs             *Host
	writers          []*writer
	tiers            [2]*flume.Collector
	links            [2]*link
	volume           *volume
	victim, survivor *agent

	usage []usage
}

// agent is a flumetail, and the record of what it delivered.
type agent struct {
	*Host
	name         string
	positionFile string
	conf         []string
	reloads      int
	ledger       ledger
}

func TestSoak(t *testing.T) {
	NeedsLogrotate(t)
	t.Logf("seed %d", *seed)
	s := &soak{t: t, random: rand.New(rand.NewPCG(*seed, 0)), logs: NewHost(t), volume: newVolume(t)}
	for i, v := range []flume.Version{flume.V1_11, flume.V1_9} {
		s.tiers[i] = v.NewCollector(t, flume.FileChannel, "a1.sinks.k1.batch-size = 1000",
			Under("a1.channels.c1", "checkpointInterval = 5000", "maxFileSize = 20000000"),
			Under("a1.sources.r1", "interceptors = at id", "interceptors.at.type = timestamp",
				"interceptors.id.type = org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder")).Up()
		s.links[i] = newLink(t, s.tiers[i].Port)
	}
	s.victim, s.survivor = s.newAgent("victim"), s.newAgent("survivor")
	for id := range rotations {
		s.writers = append(s.writers, startWriter(t, s.logs, id))
	}

	s.inflictFaults(time.Duration(*minutes * float64(time.Minute)))

	written := make([]int, len(s.writers))
	for i, w := range s.writers {
		written[i] = w.stop()
	}
	Eventually(func() bool {
		s.collect()
		return len(s.victim.ledger.lost(written))+len(s.survivor.ledger.lost(written)) == 0
	})
	for _, a := range s.agents() {
		a.AwaitBacklog(0)
		if lost, _ := a.Metric("flumetail_lost_bytes_total"); lost > 0 {
			t.Errorf("%s counts %v bytes as lost", a.name, lost)
		}
		a.Stop()
	}
	s.collect()
	for _, a := range s.agents() {
		a.ledger.judge(t, a.name, written)
	}
	s.judgeUsage()
}

func (s *soak) agents() []*agent { return []*agent{s.victim, s.survivor} }

func (s *soak) newAgent(name string) *agent {
	state := filepath.Join(s.volume.dir, name)
	Must(s.t, os.Mkdir(state, 0o755))
	positionFile := filepath.Join(state, "position.json")
	a := &agent{Host: NewHost(s.t), name: name, positionFile: positionFile, conf: []string{
		Under("a1.sources.r1", "type = TAILDIR", "positionFile = "+positionFile, "idleTimeout = 10000",
			"filegroups = f1", "filegroups.f1 = "+s.logs.Path(".*[.]log"), "headers.f1.agent = "+name),
		"a1.sinks = k1 k2", AvroSink("k1", "c1", s.links[0].port), AvroSink("k2", "c1", s.links[1].port),
		"a1.sinks.k1.request-timeout = 3000", "a1.sinks.k2.request-timeout = 3000",
		"a1.sinks.k1.connect-timeout = 3000", "a1.sinks.k2.connect-timeout = 3000",
		"a1.sinkgroups = g", Under("a1.sinkgroups.g", "sinks = k1 k2", "processor.type = load_balance"),
	}}
	a.Args = []string{"--state-dir", state}
	a.Configure(a.conf...)
	a.up()
	return a
}

func (a *agent) up() {
	a.Start()
	a.WaitFor("the agent to be ready", func() bool {
		_, found := a.Metric("flumetail_backlog_bytes")
		return found
	})
}

// collect books what the collectors have passed on.
func (s *soak) collect() {
	for _, tier := range s.tiers {
		for _, e := range tier.Out.Take() {
			switch e.Headers["agent"] {
			case s.victim.name:
				s.victim.ledger.book(e)
			case s.survivor.name:
				s.survivor.ledger.book(e)
			default:
				s.t.Errorf("an event from no agent: %q", e)
			}
		}
	}
	for _, a := range s.agents() {
		if a.ledger.torn > 100 {
			s.t.Fatalf("%s keeps sending torn lines, first %q", a.name, a.ledger.firstTorn)
		}
	}
}

// usage is one look at the surviving agent.
type usage struct{ mib, goroutines, descriptors, spareRecords float64 }

func (s *soak) sampleUsage() {
	goroutines, found := s.survivor.Metric("go_goroutines")
	if !found {
		s.t.Fatal("the surviving agent does not answer")
	}
	state, err := checkpoint.Load(s.survivor.positionFile)
	Must(s.t, err)
	files, err := os.ReadDir(s.logs.Path(""))
	Must(s.t, err)
	s.usage = append(s.usage, usage{
		s.survivor.ResidentMiB(), goroutines, float64(len(s.survivor.OpenFiles())), float64(len(state.Records) - len(files)),
	})
}

// judgeUsage compares the last quarter of the run with the second, when it had warmed up.
func (s *soak) judgeUsage() {
	check := func(name string, allowance float64, of func(usage) float64) {
		var means []float64
		for quarter := range 4 {
			samples, sum := s.usage[quarter*len(s.usage)/4:(quarter+1)*len(s.usage)/4], 0.0
			for _, u := range samples {
				sum += of(u)
			}
			means = append(means, sum/float64(len(samples)))
		}
		s.t.Logf("%s, mean of each quarter: %s", name, strings.Trim(fmt.Sprintf("%.1f", means), "[]"))
		if means[3] > means[1]+allowance {
			s.t.Errorf("%s grew by more than %v", name, allowance)
		}
	}
	check("resident MiB", 4, func(u usage) float64 { return u.mib })
	check("goroutines", 5, func(u usage) float64 { return u.goroutines })
	check("descriptors", 5, func(u usage) float64 { return u.descriptors })
	check("records of files that have gone", 30, func(u usage) float64 { return u.spareRecords })
}
