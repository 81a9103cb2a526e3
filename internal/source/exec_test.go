//go:build unix

package source

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
	"flumetail/tailer/lines"
)

func script(text string) *config.Exec {
	return &config.Exec{Shell: "/bin/sh -c", Command: text, Charset: config.UTF8}
}

func runOnce(t *testing.T, cfg *config.Exec, env Env) error {
	t.Helper()
	env.Once = true
	s, err := OpenExec(cfg, env)
	testkit.Must(t, err)
	return s.Run(t.Context())
}

func TestExecLines(t *testing.T) {
	for _, c := range []struct {
		cfg  *config.Exec
		want []string
	}{
		{script(`printf 'a\nb\r\nc\r\r\377\n\nlast'`), []string{"a", "b", "c", "", "\xff", "", "last"}},
		{&config.Exec{Command: `echo "a   b"  $HOME`, Restart: true}, []string{`"a b" $HOME`}},
		{script(`(sleep 0.1; echo late) & echo early`), []string{"early", "late"}},
		{&config.Exec{Command: `printf \310\325\377\n`, Charset: "GBK"}, []string{"\xc8\xd5\xff"}},
		{&config.Exec{Command: `printf \012\116\r\000\n\000a\000`, Charset: "UTF-16LE"}, []string{"\x0a\x4e", "a\x00"}},
	} {
		out := new(fakeOutput)
		testkit.Must(t, runOnce(t, c.cfg, testEnv(out)))
		if out.expect(t, c.want...); out.repeatable > 0 {
			t.Error("an outage would not spool the events")
		}
	}
}

func TestExecSendsALongLineInPieces(t *testing.T) {
	out := new(fakeOutput)
	testkit.Must(t, runOnce(t, script("head -c "+strconv.Itoa(lines.DefaultMax)+" /dev/zero; echo rest"), testEnv(out)))
	events := out.expect(t, string(make([]byte, lines.DefaultMax)), "rest")
	if events[0].Headers["continued"] != "true" || len(events[1].Headers) > 0 {
		t.Errorf("headers %v and %v", events[0].Headers, events[1].Headers)
	}
}

func TestExecFailure(t *testing.T) {
	var log bytes.Buffer
	out, cfg := new(fakeOutput), script("echo out; echo oops >&2; exit 3")
	env := testEnv(out)
	env.Log, cfg.LogStdErr = slog.New(slog.NewTextHandler(&log, nil)), true
	if err := runOnce(t, cfg, env); err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.Contains(log.String(), "line=oops") {
		t.Errorf("error %v, log %s", err, &log)
	}
	out.expect(t, "out")
	if _, err := OpenExec(&config.Exec{Command: "no-such-program"}, env); err == nil {
		t.Error("a missing program is no start error")
	}
}

func TestExecRestarts(t *testing.T) {
	out, cfg := new(fakeOutput), script("echo again; false")
	cfg.Restart, cfg.RestartThrottle = true, time.Millisecond
	env := testEnv(out)
	start(t, OpenExec, cfg, env)
	if out.await(t, 3); env.Metrics.Failures.Counts()["command"] < 2 {
		t.Errorf("failures %v", env.Metrics.Failures.Counts())
	}
}

func TestExecKeepsItsOutputThroughAFullChannelAndAStop(t *testing.T) {
	t.Parallel()
	dir, want := t.TempDir(), testkit.Lines("a", 500)
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "lines"), []byte(testkit.Text(want)), 0o600))
	out := &fakeOutput{full: make(chan struct{})}
	stop := start(t, OpenExec, script("cd '"+dir+"'; trap 'printf bye; exit' TERM; cat lines; sleep 600 & : >written; wait"), testEnv(out))
	testkit.WaitFor(t, "the output", func() bool { return testkit.Exists(filepath.Join(dir, "written")) })
	out.expect(t)
	stop()
	out.expect(t, append(want, "bye")...)
}
