package agent

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"flumetail/internal/config"
	"flumetail/internal/inspect"
	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig runs an agent in this process, on a testkit host.
type rig struct {
	*testkit.Host
	t       *testing.T
	opts    Options
	web     int
	reloads chan struct{}
	readies chan struct{}
	result  chan error
	cancel  context.CancelFunc

	mu  sync.Mutex // guards log
	log strings.Builder
}

func newRig(t *testing.T, conf ...string) *rig {
	r := &rig{Host: testkit.NewHost(t, conf...), t: t, web: testkit.FreePort(t), reloads: make(chan struct{})}
	r.opts = Options{
		Input:   config.Input{Files: []string{r.Conf}, Properties: map[string]string{"user.home": r.Dir}},
		Version: "test", Log: slog.New(slog.NewTextHandler(logWriter{r}, nil)),
		Reloads: r.reloads, Supervisor: r, WebListenAddress: testkit.Address(r.web),
	}
	t.Cleanup(func() {
		if r.cancel != nil {
			r.cancel()
			_ = r.wait()
		}
		if t.Failed() {
			t.Log(r.logged())
		}
	})
	return r
}

type logWriter struct{ *rig }

func (w logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(p)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) Ready() {
	select {
	case r.readies <- struct{}{}:
	default:
	}
}

func (*rig) Reloading() {}
func (*rig) Stopping()  {}

func (*rig) Watchdog(ctx context.Context, healthy func(context.Context) error) { _ = healthy(ctx) }

func (r *rig) launch() {
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(context.Background())
	r.readies, r.result = make(chan struct{}, 1), make(chan error, 1)
	go func() { r.result <- Run(ctx, r.opts) }()
}

func (r *rig) wait() error {
	err := <-r.result
	r.cancel()
	r.cancel = nil
	return err
}

func (r *rig) awaitReady() {
	r.t.Helper()
	select {
	case <-r.readies:
	case err := <-r.result:
		r.result <- err
		r.t.Fatal("the agent has ended: ", err)
	}
}

func (r *rig) start() { r.t.Helper(); r.launch(); r.awaitReady() }

func (r *rig) stop() { r.t.Helper(); r.cancel(); testkit.Must(r.t, r.wait()) }

// reload returns when the agent has taken or refused the configuration.
func (r *rig) reload(conf ...string) {
	r.t.Helper()
	r.Configure(conf...)
	r.reloads <- struct{}{}
	r.awaitReady()
}

func (r *rig) once() error {
	r.opts.Once = true
	r.launch()
	return r.wait()
}

func (r *rig) status() *inspect.Status {
	r.t.Helper()
	in := r.opts.Input
	in.Agent = "a1"
	status, err := inspect.FindStatus(in, r.opts.StateDir)
	testkit.Must(r.t, err)
	return status
}

func (r *rig) awaitMetric(sample string) {
	r.t.Helper()
	testkit.WaitFor(r.t, sample, func() bool { return strings.Contains(testkit.Get(r.web, "/metrics"), "\nflumetail_"+sample+"\n") })
}

// wantRefused requires that the last reload has failed, and for the given reason.
func (r *rig) wantRefused(reason string) {
	r.t.Helper()
	r.awaitMetric("last_reload_successful 0")
	if got := r.status().Process.ReloadError; !strings.Contains(got, reason) {
		r.t.Fatalf("refused with %q, want %q", got, reason)
	}
}

func skipOnWindows(t *testing.T, why string) {
	if runtime.GOOS == "windows" {
		t.Skip(why)
	}
}

// script configures r1 to run a shell script in the host's folder.
func script(t *testing.T, text string) string {
	skipOnWindows(t, "needs sh")
	return testkit.Under("a1.sources.r1", "type = exec", "shell = sh -c", "command = cd @DIR; "+text)
}

func netcat(name string, port int) string {
	return testkit.Under("a1.sources."+name, "type = netcat", "channels = c1", "bind = 127.0.0.1", fmt.Sprint("port = ", port))
}

func busyPort(t *testing.T) int {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l.Addr().(*net.TCPAddr).Port
}

func batchSize(n int) string { return fmt.Sprint("a1.sinks.k1.batch-size = ", n) }

// blockHome puts a file where the default state folder would be made.
func (r *rig) blockHome() {
	testkit.Must(r.t, os.WriteFile(filepath.Join(r.Dir, ".flume"), nil, 0o600))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error with %q", err, text)
	}
}
