//go:build interop

package sink

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/source"
	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

var record = flag.Bool("record", false, "rewrite the exchanges in avrorpc/testdata")

const password = "changeit"

// makeStores runs keytool. "own" is self-signed for another name and is in the
// truststores; "signed" is for collector.test, and was issued by ca.pem.
func makeStores(t *testing.T) string {
	dir := t.TempDir()
	for _, args := range []string{
		"-genkeypair -keystore own.jks -storetype JKS -alias own -keyalg RSA -keypass changeit -dname CN=Unknown",
		"-importkeystore -srckeystore own.jks -srcstorepass changeit -destkeystore own.p12 -deststoretype PKCS12",
		"-exportcert -keystore own.jks -alias own -file own.der",
		"-importcert -keystore trust.jks -storetype JKS -file own.der",
		"-importcert -keystore trust.p12 -storetype PKCS12 -file own.der",
		"-genkeypair -keystore signed.p12 -alias ca -keyalg EC -dname CN=ca -ext bc:c",
		"-genkeypair -keystore signed.p12 -alias leaf -keyalg EC -dname CN=leaf -ext san=dns:collector.test -signer ca",
		"-exportcert -keystore signed.p12 -alias ca -rfc -file ca.pem",
		"-delete -keystore signed.p12 -alias ca",
	} {
		cmd := exec.CommandContext(t.Context(), "keytool", strings.Fields(args+" -noprompt -J-XX:TieredStopAtLevel=1 -storepass "+password)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	return dir
}

func trusting(dir, store string) config.TLS {
	return config.TLS{Enabled: true, Truststore: filepath.Join(dir, store), TruststorePassword: password}
}

func presenting(dir, store string) []string {
	return []string{"ssl = true", "keystore = " + filepath.Join(dir, store), "keystore-password = " + password}
}

// javaAgent is one JVM with many routes, each from an avro source to a sink.
type javaAgent struct {
	names, conf []string
	ports       []int
}

func (j *javaAgent) add(name string, port int, source, sink []string) {
	source = append(source, "type = avro", "bind = 127.0.0.1", fmt.Sprint("port = ", port), "channels = "+name)
	j.names, j.ports = append(j.names, name), append(j.ports, port)
	j.conf = append(j.conf, testkit.Under("a1.sources."+name, source...),
		testkit.Under("a1.channels."+name, "type = memory", "capacity = 10000", "transactionCapacity = 100", "keep-alive = 1"),
		testkit.Under("a1.sinks."+name, strings.Split(strings.TrimSpace(strings.Join(append(sink, "channel = "+name), "\n")), "\n")...))
}

func (j *javaAgent) start(t *testing.T, v flume.Version) {
	names := strings.Join(j.names, " ")
	agent := v.NewAgent(t, append(j.conf, testkit.Under("a1", "sources = "+names, "channels = "+names, "sinks = "+names))...)
	agent.Start("-Dfile.encoding=UTF-8")
	for _, port := range j.ports {
		agent.AwaitPort(port)
	}
}

// received is the output of one of our avro sources.
type received struct {
	event.Output
	mu     sync.Mutex
	events []testkit.Event
}

func newSource(t *testing.T) *config.AvroSource {
	cfg := config.Default[config.AvroSource]()
	cfg.Bind, cfg.Port = "127.0.0.1", testkit.FreePort(t)
	return cfg
}

func runSource(t *testing.T, cfg *config.AvroSource) *received {
	out, done := new(received), make(chan error)
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s, err := source.OpenAvro(cfg, source.Env{Out: out, Log: log, Metrics: new(metrics.Source)})
	testkit.Must(t, err)
	go func() { done <- s.Run(t.Context()) }()
	t.Cleanup(func() { testkit.Must(t, <-done) })
	return out
}

func (*received) Wait(context.Context) error { return nil }

func (r *received) Send(b *event.Batch, safe func(int)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, body := range b.Bodies {
		r.events = append(r.events, testkit.Event{Headers: map[string]string{}, Body: string(body)})
		for _, h := range slices.Concat(b.Shared, b.Own(i)) {
			r.events[len(r.events)-1].Headers[h.Key] = string(h.Value)
		}
	}
	safe(b.Len())
}

func (r *received) await(t *testing.T, count int) (events []testkit.Event) {
	t.Helper()
	testkit.WaitFor(t, "events from Java", func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.Clone(r.events)
		return len(events) >= count
	})
	return events
}

func (r *received) expect(t *testing.T, headers map[string]string, bodies []string) {
	t.Helper()
	var want []testkit.Event
	for _, body := range bodies {
		want = append(want, testkit.Event{Headers: headers, Body: body})
	}
	flume.SameEvents(t, r.await(t, len(want)), want)
}

// tap relays one connection to a port. exchange waits for its end, and returns what passed.
func tap(t *testing.T, to int) (port int, exchange func() (requests, replies []byte)) {
	port = testkit.FreePort(t)
	listener, err := net.Listen("tcp", testkit.Address(port))
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	var up, down bytes.Buffer
	var relay sync.WaitGroup
	server := testkit.Dial(t, to)
	relay.Go(func() {
		defer server.Close()
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			relay.Go(func() { _, _ = io.Copy(client, io.TeeReader(server, &down)) })
			_, _ = io.Copy(server, io.TeeReader(client, &up))
		}
	})
	return port, func() ([]byte, []byte) {
		relay.Wait()
		return up.Bytes(), down.Bytes()
	}
}

func recording(t *testing.T, v flume.Version, side string) string {
	return filepath.Join(testkit.Root(t), "avrorpc", "testdata", fmt.Sprintf("flume-%s.%s", v, side))
}

// recordReplies keeps Java's answers to a handshake, an accepted call and a refused one.
func recordReplies(t *testing.T, v flume.Version, collector int) {
	port, exchange := tap(t, collector)
	s, _ := open(t, avroTo(port))
	testkit.Must(t, send(s, "a"))
	wantReason(t, send(s, make([]string, 101)...), "refused")
	testkit.Must(t, s.Close())
	_, replies := exchange()
	testkit.Must(t, os.WriteFile(recording(t, v, "replies"), replies, 0o644))
}
