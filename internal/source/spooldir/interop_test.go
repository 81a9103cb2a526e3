//go:build interop

package spooldir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hamba/avro/v2/ocf"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

func TestInteropSameEvents(t *testing.T) {
	containers := t.TempDir()
	flume.V1_11.Java(t, "testdata/WriteAvro.java", "", containers)
	avro := func(codec string) string {
		data, err := os.ReadFile(filepath.Join(containers, codec))
		testkit.Must(t, err)
		return string(data)
	}
	type files = map[string]string
	sources := map[string]struct {
		keys   string
		files  files
		events int
	}{
		"line":    {"recursiveDirectorySearch = true; ignorePattern = skip.*", files{"a": "a1\n日志 😀\nunterminated", "d/e": "nested\n", "empty": "", "skip/x": "no\n", ".x": "no\n"}, 5},
		"gbk":     {"inputCharset = GBK; basenameHeaderKey = name", files{"a": "gbk \xc8\xd5\xd6\xbe\n"}, 1},
		"utf16":   {"inputCharset = UTF-16", files{"a": "\xff\xfeu\x00\x0a\x4e\n\x00v\x00"}, 2},
		"replace": {"decodeErrorPolicy = REPLACE", files{"a": "replace \xff \xe6\x97 \xc0\x80 end\n"}, 1},
		"ignore":  {"decodeErrorPolicy = ignore", files{"a": "ignore \xff\ufffd \xe6\x97 end\n"}, 1},
		"output":  {"deserializer.outputCharset = ISO-8859-1", files{"a": "output é 日 😀\n"}, 1},
		"hash":    {"deserializer = AVRO", files{"a": avro("null"), "b": avro("deflate"), "c": avro("bzip2")}, 15},
		"literal": {"deserializer = avro; deserializer.schemaType = LITERAL", files{"a": avro("snappy")}, 5},
		"blob": {
			"deserializer = org.apache.flume.sink.solr.morphline.BlobDeserializer$Builder; deserializer.maxBlobLength = 8",
			files{"a": "blob\r\n\x00\xff\xferest", "b": "exactly8"}, 3,
		},
	}
	scenario, names := flume.Scenario{Unordered: true}, "a1.sources ="
	for name, s := range sources {
		names += " " + name
		scenario.Events += s.events
		scenario.Conf = append(scenario.Conf, testkit.Under("a1.sources."+name, append(strings.Split(s.keys, "; "),
			"type = spooldir", "channels = c1", "spoolDir = ./logs//"+name+"/", "fileHeader = true", "basenameHeader = true")...))
	}
	scenario.Conf = append(scenario.Conf, names, "a1.channels.c1.keep-alive = 1")
	scenario.Prepare = func(h *testkit.Host) {
		for name, s := range sources {
			for file, text := range s.files {
				testkit.Must(t, os.MkdirAll(filepath.Dir(h.Path(name+"/"+file)), 0o755))
				h.Write(name+"/"+file, text)
			}
		}
	}
	flume.Each(t, func(t *testing.T, v flume.Version) { v.Compare(t, scenario) })
}

// flumetail, Flume and flumetail again each send a part of one file.
func TestInteropTrackerBothWays(t *testing.T) {
	lines := testkit.Lines("line", 1000)
	container, records := avroStrings(t, 1000, ocf.WithCodec(ocf.Deflate))
	for _, c := range []struct {
		version            flume.Version
		deserializer, file string
		events             []string
	}{
		{flume.V1_11, "LINE", testkit.Text(lines), lines},
		{flume.V1_9, "AVRO", container, records},
	} {
		t.Run(fmt.Sprint(c.version, " ", c.deserializer), func(t *testing.T) {
			h := testkit.NewHost(t, testkit.Under("a1.sources.r1", "type = spooldir", "spoolDir = ./logs/", "deserializer = "+c.deserializer),
				testkit.Under("a1.channels.c1", "capacity = 100", "transactionCapacity = 100", "keep-alive = 1"), "a1.sinks.k1.batch-size = 100")
			h.Write("a", c.file)
			var credit atomic.Int64
			h.Collector.SetPolicy(func(call testkit.Call) testkit.Verdict {
				if credit.Add(-int64(call.Events)) < 0 {
					return testkit.Failed
				}
				return testkit.OK
			})

			credit.Store(300)
			h.Run()
			h.WaitFor("a refusal", func() bool { return credit.Load() < 0 })
			h.Stop()
			h.Collector.InOrder(c.events[:300])

			credit.Store(200)
			java := testkit.NewAgent(t, h.Conf)
			c.version.Adopt(t, java)
			java.Start()
			java.WaitFor("a refusal", func() bool { return credit.Load() < 0 })
			full := strings.Count(java.Log(), "The channel is full")
			java.WaitFor("a full channel", func() bool { return strings.Count(java.Log(), "The channel is full") > full })
			java.Kill()
			h.Collector.InOrder(c.events[:500])

			// Flume's tracker is past the 100 events that died in its memory channel.
			credit.Store(1000)
			h.Start()
			h.WaitFor("completion", func() bool { return testkit.Exists(h.Path("a.COMPLETED")) })
			h.Collector.InOrder(slices.Concat(c.events[:500], c.events[600:]))
		})
	}
}
