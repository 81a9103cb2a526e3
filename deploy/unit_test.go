//go:build deploy

package deploy

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	testkit.Must(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run requires a command to succeed, and returns all that it printed.
func run(t *testing.T, stdin string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

// start runs a command until the test ends, and shows its output on failure.
func start(t *testing.T, dir string, env []string, command ...string) *exec.Cmd {
	t.Helper()
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(os.Environ(), env...), &out, &out
	testkit.Must(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Log(out.String())
		}
	})
	return cmd
}

func TestSystemdAcceptsTheUnit(t *testing.T) {
	text := strings.ReplaceAll(read(t, "linux/flumetail.service"), "/usr/bin/flumetail", testkit.Binary(t))
	unit := write(t, filepath.Join(t.TempDir(), "flumetail.service"), text)
	// An unknown key is only a warning, so the exit code is not enough.
	if out := run(t, "", "systemd-analyze", "verify", unit); strings.Contains(out, "flumetail") {
		t.Fatal(out)
	}
	run(t, "", "systemd-analyze", "security", "--offline=true", "--threshold=40", unit)
}

// The unit's own command line, settings and example, moved to a temporary folder.
func TestTheUnitsCommandRunsTheExample(t *testing.T) {
	dir, collector, webPort := t.TempDir(), testkit.NewCollector(t), testkit.FreePort(t)
	move := strings.NewReplacer(
		"/usr/bin/flumetail", testkit.Binary(t), "/etc/flumetail", dir, "/var/lib/flumetail", dir, "/var/log/app", dir,
		"4141", fmt.Sprint(collector.Port), "=:9763", "="+testkit.Address(webPort)).Replace
	write(t, filepath.Join(dir, "flume.conf"), move(read(t, "flume.conf")))
	lines := testkit.Lines("app", 10)
	write(t, filepath.Join(dir, "app.log"), testkit.Text(lines))

	socket := filepath.Join(dir, "notify")
	systemd, err := net.ListenPacket("unixgram", socket)
	testkit.Must(t, err)
	defer systemd.Close()
	await := func(message string) {
		t.Helper()
		testkit.Must(t, systemd.SetReadDeadline(time.Now().Add(testkit.Patience)))
		for buf, got := make([]byte, 1024), ""; !strings.HasPrefix(got, message); {
			n, _, err := systemd.ReadFrom(buf)
			if err != nil {
				t.Fatalf("no %s: %v", message, err)
			}
			got = string(buf[:n])
		}
	}

	execStart := regexp.MustCompile(`(?m)^ExecStart=(.*)$`).FindStringSubmatch(read(t, "linux/flumetail.service"))[1]
	agent := start(t, dir, []string{"NOTIFY_SOCKET=" + socket, "WATCHDOG_USEC=400000"},
		"sh", "-c", move(read(t, "linux/flumetail.default")+"exec "+execStart))
	await("READY=1") // with no collector
	await("WATCHDOG=1")
	await("WATCHDOG=1")
	collector.Up().InOrder(lines)
	if !strings.Contains(testkit.Get(webPort, "/metrics"), "flumetail_build_info") {
		t.Error("the metrics endpoint is off")
	}
	testkit.Must(t, agent.Process.Signal(syscall.SIGHUP))
	await("RELOADING=1")
	await("READY=1")
	testkit.Must(t, agent.Process.Signal(syscall.SIGTERM))
	await("STOPPING=1")
	testkit.Must(t, agent.Wait())
}
