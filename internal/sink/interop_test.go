//go:build interop

package sink

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

func TestInteropTransports(t *testing.T) {
	dir := makeStores(t)
	flume.Each(t, func(t *testing.T, v flume.Version) {
		// Each of Java's sources passes on to one of ours, over the same transport.
		java, hops := new(javaAgent), map[string]*config.AvroSink{}
		ours := map[string]*received{}
		for _, name := range []string{"plain", "deflate", "tls", "tlsdeflate"} {
			hop, back := avroTo(testkit.FreePort(t)), newSource(t)
			var both, source, sink []string
			if strings.Contains(name, "deflate") {
				hop.Compression, back.Compression, both = config.Deflate, config.Deflate, []string{"compression-type = deflate"}
			}
			if strings.Contains(name, "tls") {
				kind := map[string]string{"tls": "jks", "tlsdeflate": "p12"}[name]
				hop.TLS.TLS = trusting(dir, "trust."+kind)
				back.TLS.TLS = config.TLS{Enabled: true, Keystore: filepath.Join(dir, "own."+kind), KeystorePassword: password}
				source = presenting(dir, "own.jks")
				sink = []string{"ssl = true", "truststore = " + filepath.Join(dir, "trust.jks"), "truststore-password = " + password}
			}
			hops[name], ours[name] = hop, runSource(t, back)
			sink = append(sink, "type = avro", "hostname = 127.0.0.1", fmt.Sprint("port = ", back.Port))
			java.add(name, hop.Port, append(source, both...), append(sink, both...))
		}
		signed := testkit.FreePort(t)
		java.add("signed", signed, presenting(dir, "signed.p12"), []string{"type = null"})
		java.start(t, v)

		for name, hop := range hops {
			t.Run(name, func(t *testing.T) {
				s, m := open(t, hop)
				lines := append(testkit.Lines(name, 999), "", "\x00\xff\n", strings.Repeat("long ", 100_000))
				for i := 0; i < len(lines); i += 100 {
					testkit.Must(t, <-start(s, encode(headerList("k", "é"), lines[i:min(i+100, len(lines))]...)))
					if i == 0 {
						wantReason(t, send(s, make([]string, 101)...), "refused") // above transactionCapacity
					}
				}
				ours[name].expect(t, map[string]string{"k": "é"}, lines)
				outcomes := []<-chan error{start(s, nil), start(s, encode(nil, strings.Repeat("x", 16<<20)))}
				for range 64 {
					outcomes = append(outcomes, start(s, encode(nil, lines[:50]...)))
				}
				for _, outcome := range outcomes {
					testkit.Must(t, <-outcome)
				}
				ours[name].await(t, len(lines)+1+64*50)
				if m.ConnectionsCreated.Load() != 1 {
					t.Fatal(m.ConnectionsCreated.Load(), "connections")
				}
				for range 20 { // Netty 3 is sensitive to how TLS records share packets
					testkit.Must(t, Probe(t.Context(), config.Sink{Settings: hop}))
				}
			})
		}
		t.Run("refusals", func(t *testing.T) { testRefusals(t, dir, hops, signed) })
		if *record {
			recordReplies(t, v, hops["plain"].Port)
		}
	})
}

func testRefusals(t *testing.T, dir string, hops map[string]*config.AvroSink, signed int) {
	byIssuer := config.ClientTLS{TLS: trusting(dir, "ca.pem"), VerifyHostname: true}
	named, unchecked := byIssuer, byIssuer
	named.ServerName, unchecked.VerifyHostname = "collector.test", false
	for name, c := range map[string]struct {
		port    int
		tls     config.ClientTLS
		deflate bool
		want    string
	}{
		"wrong certificate":     {hops["tls"].Port, byIssuer, false, "truststore"},
		"the same with deflate": {hops["tlsdeflate"].Port, byIssuer, true, "truststore"},
		"wrong host name":       {signed, byIssuer, false, "server-name"},
		"server-name":           {signed, named, false, ""},
		"verify-hostname":       {signed, unchecked, false, ""},
		"plain to TLS":          {hops["tls"].Port, config.ClientTLS{}, false, "ssl"},
		"TLS to plain":          {hops["plain"].Port, unchecked, false, "ssl"},
		"plain to deflate":      {hops["deflate"].Port, config.ClientTLS{}, false, "compression-type"},
		"deflate to plain":      {hops["plain"].Port, config.ClientTLS{}, true, "compression-type"},
	} {
		cfg := avroTo(c.port)
		cfg.TLS, cfg.Compression = c.tls, map[bool]config.Compression{true: config.Deflate}[c.deflate]
		err := Probe(t.Context(), config.Sink{Settings: cfg})
		if t.Log(name+":", err); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestInteropOldCollector(t *testing.T) {
	c := flume.V1_7.NewCollector(t, "a1.channels.c1.keep-alive = 1").Up()
	s, _ := open(t, avroTo(c.Port))
	lines := testkit.Lines("a", 1000)
	testkit.Must(t, send(s, lines...))
	c.Out.InOrder(lines)
}

func TestInteropFileRoll(t *testing.T) {
	// With 7 to 11 headers, Java's map has 16 buckets whichever way it was made.
	headers := headerList("host", "h", "timestamp", "1", "file", "/a b", "日", "志", "a", "", "type", "x", "b", "2")
	lines := append(testkit.Lines("a", 20), "", "\x00\xff\r")
	flume.Each(t, func(t *testing.T, v flume.Version) {
		cases := []struct {
			serializer config.Serializer
			newline    bool
			codec      string
			port       int
			dir        string
		}{
			{serializer: "text", newline: true}, {serializer: "text"},
			{serializer: "header_and_text", newline: true}, {serializer: "header_and_text"},
			{serializer: "avro_event"}, {serializer: "avro_event", codec: "deflate"},
		}
		java := new(javaAgent)
		for i := range cases {
			c := &cases[i]
			c.port, c.dir, c.codec = testkit.FreePort(t), t.TempDir(), cmp.Or(c.codec, "null")
			java.add(fmt.Sprint("n", i), c.port, nil, []string{"type = file_roll", testkit.Under("sink",
				"directory = "+c.dir, "rollInterval = 0", fmt.Sprint("batchSize = ", len(lines)), fmt.Sprint("serializer = ", c.serializer),
				fmt.Sprint("serializer.appendNewline = ", c.newline), "serializer.compressionCodec = "+c.codec, "serializer.syncIntervalBytes = 500")})
		}
		java.start(t, v)
		for _, c := range cases {
			hop, _ := open(t, avroTo(c.port))
			testkit.Must(t, <-start(hop, encode(headers, lines...)))
		}
		for _, c := range cases {
			cfg := fileRoll(t)
			cfg.Serializer, cfg.AppendNewline, cfg.CompressionCodec, cfg.SyncIntervalBytes = c.serializer, c.newline, c.codec, 500
			s, _ := open(t, cfg)
			testkit.Must(t, <-start(s, encode(headers, lines...)))
			_, ours := rolled(t, cfg.Directory)
			var javas []string
			same := testkit.Eventually(func() bool {
				_, javas = rolled(t, c.dir)
				return len(javas) == 1 && (javas[0] == ours[0] || c.serializer == "avro_event" && sameContainer(t, ours[0], javas[0]))
			})
			if !same {
				t.Errorf("%+v:\nours  %q\nJava's %q", c, ours, javas)
			}
		}
	})
}

// sameContainer compares events and blocks, since a container's marker is random.
func sameContainer(t *testing.T, ours, javas string) bool {
	blocks := func(s string) int { return strings.Count(s, s[max(0, len(s)-16):]) }
	return blocks(ours) == blocks(javas) && strings.Contains(javas, eventSchema) &&
		reflect.DeepEqual(readContainer(t, ours), readContainer(t, javas))
}

func TestInteropRPCClientAndLogger(t *testing.T) {
	flume.Each(t, func(t *testing.T, v flume.Version) {
		cfg := newSource(t)
		ours := runSource(t, cfg)
		port, exchange := tap(t, cfg.Port)
		printed := v.Java(t, "testdata/RpcClient.java", "", fmt.Sprint(port))
		long := strings.Repeat("three ", 2000)
		flume.SameEvents(t, ours.await(t, 3), []testkit.Event{
			{Headers: map[string]string{"k": "é"}, Body: "one"},
			{Headers: map[string]string{}, Body: "\x00\xff\n"}, {Headers: map[string]string{}, Body: long},
		})
		if requests, _ := exchange(); *record {
			testkit.Must(t, os.WriteFile(recording(t, v, "requests"), requests, 0o644))
		}

		var log bytes.Buffer
		s, _ := openWith(t, config.Default[config.Logger](), slog.NewJSONHandler(&log, nil))
		testkit.Must(t, <-start(s, append(encode(headerList("k", "é"), "one"), encode(nil, "\x00\xff\n", long, "")...)))
		var logged strings.Builder
		for line := range bytes.Lines(log.Bytes()) {
			var entry struct{ Msg string }
			testkit.Must(t, json.Unmarshal(line, &entry))
			logged.WriteString(entry.Msg + "\n")
		}
		if logged.String() != printed {
			t.Fatalf("ours:\n%sJava's:\n%s", &logged, printed)
		}
	})
}
