package sink

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func encode(headers []avrorpc.Header, bodies ...string) []avrorpc.Span {
	var b avrorpc.Batch
	b.Share(headers)
	for _, body := range bodies {
		b.Add([]byte(body), nil)
	}
	return []avrorpc.Span{b.Span(0, b.Len())}
}

func headerList(pairs ...string) (list []avrorpc.Header) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, avrorpc.Header{Key: pairs[i], Value: []byte(pairs[i+1])})
	}
	return list
}

func openWith(t *testing.T, settings config.SinkSettings, log slog.Handler) (Sink, *metrics.Sink) {
	t.Helper()
	m := new(metrics.Sink)
	s, err := Open(config.Sink{Name: "k1", Settings: settings}, slog.New(log), m)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s, m
}

func open(t *testing.T, settings config.SinkSettings) (Sink, *metrics.Sink) {
	t.Helper()
	return openWith(t, settings, slog.DiscardHandler)
}

func start(s Sink, events []avrorpc.Span) <-chan error {
	outcome := make(chan error, 1)
	s.Send(events, func(err error) { outcome <- err })
	return outcome
}

func send(s Sink, bodies ...string) error { return <-start(s, encode(nil, bodies...)) }

func avroTo(port int) *config.AvroSink {
	cfg := config.Default[config.AvroSink]()
	cfg.Hostname, cfg.Port = "127.0.0.1", port
	return cfg
}

func fileRoll(t *testing.T) *config.FileRoll {
	cfg := config.Default[config.FileRoll]()
	cfg.Directory, cfg.RollInterval = filepath.Join(testkit.TempDir(t), "out"), 0
	return cfg
}

// rolled returns a folder's files in the order of their names.
func rolled(t *testing.T, dir string) (names, contents []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		testkit.Must(t, err)
		names, contents = append(names, entry.Name()), append(contents, string(data))
	}
	return names, contents
}

func wantReason(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || Reason(err) != want {
		t.Fatalf("got %v (%s), want the reason %s", err, Reason(err), want)
	}
}
