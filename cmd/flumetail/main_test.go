package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"flumetail": main, "flume-ng": main})
}

type collectorKey struct{}

// Each script has a collector on $PORT, which is down at first, and a spare port in $FREE.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			collector := testkit.NewCollector(t)
			env.Values[collectorKey{}] = collector
			env.Setenv("PORT", strconv.Itoa(collector.Port))
			env.Setenv("FREE", strconv.Itoa(testkit.FreePort(t)))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("USERPROFILE", env.Getenv("HOME"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			base, err := os.ReadFile("testdata/base.conf")
			if err != nil {
				return err
			}
			return os.WriteFile(filepath.Join(env.WorkDir, "base.conf"), base, 0o644)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"collector": func(ts *testscript.TestScript, _ bool, _ []string) { collector(ts).Up() },
			"received":  received,
			"page":      page,
			"exits":     exits,
			"until":     until,
		},
	})
}

func collector(ts *testscript.TestScript) *testkit.Collector {
	return ts.Value(collectorKey{}).(*testkit.Collector)
}

// received BODY... waits until the collector has exactly these events.
func received(ts *testscript.TestScript, _ bool, want []string) {
	testkit.Eventually(func() bool { return len(collector(ts).Bodies()) >= len(want) })
	if got := collector(ts).Bodies(); !slices.Equal(got, want) {
		ts.Fatalf("received %q", got)
	}
}

// page PATH REGEX waits until a page on $FREE matches.
func page(ts *testscript.TestScript, _ bool, args []string) {
	port, err := strconv.Atoi(ts.Getenv("FREE"))
	ts.Check(err)
	await(ts, args[1], func() string { return testkit.Get(port, args[0]) })
}

// until REGEX COMMAND... repeats a command until its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	await(ts, args[0], func() string {
		_ = ts.Exec(args[1], args[2:]...)
		return ts.ReadFile("stdout")
	})
}

func await(ts *testscript.TestScript, pattern string, get func() string) {
	if want := regexp.MustCompile("(?m)" + pattern); !testkit.Eventually(func() bool { return want.MatchString(get()) }) {
		ts.Fatalf("no %s in:\n%s", pattern, get())
	}
}

// exits CODE COMMAND... runs a command that must fail with this code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || !strings.HasSuffix(err.Error(), "exit status "+args[0]) {
		ts.Fatalf("got %v", err)
	}
}

func TestProgressBarMakesWayForTheLog(t *testing.T) {
	var screen strings.Builder
	bar := &progressBar{out: &screen}
	bar.Show(0, 0)
	bar.Show(1024, 2048)
	_, err := bar.Write([]byte("log\n"))
	testkit.Must(t, err)
	bar.Close()
	line := "[###############               ]  50%  1.0 KiB of 2.0 KiB"
	if want := "\r" + line + "\r" + strings.Repeat(" ", len(line)) + "\rlog\n"; screen.String() != want {
		t.Fatalf("%q", screen.String())
	}
}
