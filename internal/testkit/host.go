package testkit

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const baseConf = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 10000
a1.channels.c1.transactionCapacity = 1000
a1.sources.r1.channels = c1
a1.sinks.k1.channel = c1
a1.sinks.k1.type = avro
a1.sinks.k1.hostname = 127.0.0.1
a1.sinks.k1.port = @PORT
`

// Taildir tails logs/*.log. In a configuration, @DIR is the host's folder,
// @PORT the collector's port, and the last value of a key wins.
const Taildir = `a1.sources.r1.type = TAILDIR
a1.sources.r1.positionFile = @DIR/position.json
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = @DIR/logs/.*[.]log
a1.sources.r1.writePosInterval = 200
a1.sources.r1.backoffSleepIncrement = 50
a1.sources.r1.maxBackoffSleep = 100
`

// Host is a log folder, an agent and a collector that is not yet up.
type Host struct {
	*Agent
	Collector *Collector
	Dir       string
	t         testing.TB
}

// NewHost configures flumetail with source r1, memory channel c1, avro sink k1 to the
// collector, and then the given lines, which must at least give r1 a type.
func NewHost(t testing.TB, conf ...string) *Host {
	h := &Host{Dir: TempDir(t), Collector: NewCollector(t), t: t}
	h.Agent = NewAgent(t, filepath.Join(h.Dir, "agent.conf"))
	h.WebPort = FreePort(t)
	Must(t, os.Mkdir(h.Path(""), 0o755))
	h.Configure(conf...)
	return h
}

// Configure rewrites the configuration.
func (h *Host) Configure(conf ...string) {
	h.ConfigureExactly(baseConf + Text(conf))
}

// ConfigureExactly makes text, with @DIR and @PORT replaced, the whole configuration.
func (h *Host) ConfigureExactly(text string) {
	text = strings.NewReplacer("@DIR", filepath.ToSlash(h.Dir), "@PORT", strconv.Itoa(h.Collector.Port)).Replace(text)
	Must(h.t, os.WriteFile(h.Conf+".new", []byte(text), 0o644))
	Must(h.t, os.Rename(h.Conf+".new", h.Conf))
}

// AvroSink returns the lines that configure an avro sink to a loopback port.
func AvroSink(name, channel string, port int) string {
	return Under("a1.sinks."+name, "type = avro", "hostname = 127.0.0.1", "port = "+strconv.Itoa(port), "channel = "+channel)
}

// Under returns configuration lines, each with prefix and a dot put before it.
func Under(prefix string, lines ...string) string {
	return prefix + "." + strings.Join(lines, "\n"+prefix+".")
}

// Run brings the collector up and starts the agent.
func (h *Host) Run() { h.Collector.Up(); h.Start() }

// Path returns the path of a name in the log folder.
func (h *Host) Path(name string) string { return filepath.Join(h.Dir, "logs", name) }

// Open opens a log file for appending, as a logger would.
func (h *Host) Open(name string) *os.File {
	Must(h.t, os.MkdirAll(filepath.Dir(h.Path(name)), 0o755))
	f, err := os.OpenFile(h.Path(name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	Must(h.t, err)
	return f
}

// Write appends raw text to a log file.
func (h *Host) Write(name, text string) {
	f := h.Open(name)
	defer f.Close()
	_, err := f.WriteString(text)
	Must(h.t, err)
}

// Append appends lines to a log file and returns them.
func (h *Host) Append(name string, lines []string) []string {
	h.Write(name, Text(lines))
	return lines
}

// Rename renames a log file.
func (h *Host) Rename(from, to string) { Must(h.t, os.Rename(h.Path(from), h.Path(to))) }

// Remove deletes a log file.
func (h *Host) Remove(name string) { Must(h.t, os.Remove(h.Path(name))) }

// Read returns a log file's content.
func (h *Host) Read(name string) string {
	b, err := os.ReadFile(h.Path(name))
	Must(h.t, err)
	return string(b)
}

// CopyTruncate rotates a file as logrotate's copytruncate does.
func (h *Host) CopyTruncate(from, to string) {
	h.Write(to, h.Read(from))
	Must(h.t, os.Truncate(h.Path(from), 0))
}

// Gzip replaces name with name.gz.
func (h *Host) Gzip(name string) {
	f := h.Open(name + ".gz")
	z := gzip.NewWriter(f)
	_, err := z.Write([]byte(h.Read(name)))
	Must(h.t, err)
	Must(h.t, z.Close())
	Must(h.t, f.Close())
	h.Remove(name)
}

// Position is one entry of Flume's position file.
type Position struct {
	Inode uint64 `json:"inode"`
	Pos   int64  `json:"pos"`
	File  string `json:"file"`
}

// Positions reads the position file as strictly as Flume does: an unknown key is an error.
func (h *Host) Positions() (positions []Position, err error) {
	f, err := os.Open(filepath.Join(h.Dir, "position.json"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	d := json.NewDecoder(f)
	d.DisallowUnknownFields()
	err = d.Decode(&positions)
	return positions, err
}

// Lines returns n distinct lines.
func Lines(tag string, n int) []string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("%s %07d GET /orders/%d 200", tag, i, i*7919)
	}
	return lines
}

// Text joins lines, ending each with a newline.
func Text(lines []string) string { return strings.Join(lines, "\n") + "\n" }
