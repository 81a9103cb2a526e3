package inspect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"flumetail/internal/route"
	"flumetail/internal/source"
	"flumetail/internal/testkit"
)

func text(t *testing.T, files ...source.File) string {
	t.Helper()
	var out strings.Builder
	testkit.Must(t, (&Status{Sources: []SourceStatus{{Name: "r1", Files: files}}}).WriteText(&out))
	return out.String()
}

func TestFileNamesStayText(t *testing.T) {
	got := text(t, source.File{Path: "a\x1b[2J\nb\t\xff%s"}, source.File{Path: "/日志/a b.log"})
	if !strings.Contains(got, `"a\x1b[2J\nb\t\xff%s"`+"\n") || !strings.Contains(got, " /日志/a b.log\n") {
		t.Fatal(got)
	}
}

func TestALongTableShowsTheFilesThatAreBehind(t *testing.T) {
	files := make([]source.File, statusFiles+3)
	for i := range files {
		files[i] = source.File{Path: fmt.Sprintf("/logs/%d.log", i), Size: int64(10 + i), Position: 10}
	}
	got := text(t, files...)
	if !strings.Contains(got, "/logs/3.log") || strings.Contains(got, "/logs/2.log") || !strings.Contains(got, "3 other files with a backlog of 3 B") {
		t.Fatal(got)
	}
}

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.5 KiB", 1<<20 - 1: "1.0 MiB", 1<<63 - 1: "8.0 EiB"} {
		if got := Size(bytes); got != want {
			t.Errorf("%d is %s, want %s", bytes, got, want)
		}
	}
}

func TestAskFindsTheAgentThatServes(t *testing.T) {
	dir := testkit.TempDir(t)
	home := route.Home{Agent: "a1", StateDir: dir, ConfigPath: filepath.Join(dir, "a.conf")}
	wantRunning := func(home route.Home, want bool) {
		t.Helper()
		status, err := Ask(home)
		if want && (err != nil || status.Agent != "a1") || !want && !errors.Is(err, ErrNotRunning) {
			t.Fatalf("%+v: %v, %v", home, status, err)
		}
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "status.sock"), nil, 0o600)) // as a crash leaves it
	wantRunning(home, false)
	stop, err := Serve(home, func() *Status { return &Status{Agent: "a1"} })
	if err != nil && runtime.GOOS == "darwin" {
		t.Skip("the temporary folder's path is too long for a socket: ", err)
	}
	testkit.Must(t, err)
	wantRunning(home, true)
	elsewhere := route.Home{Agent: "a1", StateDir: filepath.Join(dir, "other"), ConfigPath: home.ConfigPath}
	wantRunning(elsewhere, runtime.GOOS == "linux" || runtime.GOOS == "windows")
	elsewhere.Agent = "a2"
	wantRunning(elsewhere, false)
	stop()
	wantRunning(home, false)
}

func TestStatusShowsASourcesFailures(t *testing.T) {
	status := Status{Process: &Process{}, Sources: []SourceStatus{{Name: "r1", Failures: map[string]int64{"read": 2}}}}
	var text strings.Builder
	if err := status.WriteText(&text); err != nil || !strings.Contains(text.String(), "source r1: 2 failures (read) since the start") {
		t.Errorf("got %q, %v", text.String(), err)
	}
}

func TestStatusOfAnAgentThatIsStillStarting(t *testing.T) {
	var text strings.Builder
	err := (&Status{Process: &Process{}}).WriteText(&text)
	if err != nil || !strings.Contains(text.String(), "still opening its sources") || strings.Contains(text.String(), "BACKLOG") {
		t.Errorf("got %q, %v", text.String(), err)
	}
}
