package flume

import (
	"strconv"
	"testing"

	"flumetail/internal/testkit"
)

// FileChannel gives a Collector a channel that outlives a kill.
const FileChannel = `a1.channels.c1.type = file
a1.channels.c1.capacity = 1000000
a1.channels.c1.checkpointDir = @DIR/checkpoint
a1.channels.c1.dataDirs = @DIR/data
a1.channels.c1.minimumRequiredSpace = 1048576`

// Collector is a real Flume agent with avro source r1 on Port and memory channel c1.
// Its avro sink k1 passes what it accepts on to Out, where a test can read it.
type Collector struct {
	*testkit.Agent
	Port int
	Out  *testkit.Collector
}

// NewCollector prepares a collector. The given lines override its configuration.
func (v Version) NewCollector(t testing.TB, conf ...string) *Collector {
	c := &Collector{Port: testkit.FreePort(t), Out: testkit.NewCollector(t).Up()}
	c.Agent = v.NewAgent(t, append([]string{
		"a1.sources = r1", "a1.channels = c1", "a1.sinks = k1",
		testkit.Under("a1.sources.r1", "type = avro", "bind = 127.0.0.1", "port = "+strconv.Itoa(c.Port), "channels = c1"),
		testkit.Under("a1.channels.c1", "type = memory", "capacity = 200000", "transactionCapacity = 10000"),
		testkit.AvroSink("k1", "c1", c.Out.Port),
	}, conf...)...)
	return c
}

// Up starts the collector and waits until it listens.
func (c *Collector) Up() *Collector {
	c.Start()
	c.AwaitPort(c.Port)
	return c
}
