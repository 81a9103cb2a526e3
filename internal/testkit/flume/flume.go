// Package flume runs released versions of Java Flume for tests. It needs bash, a JDK,
// and Maven for the first use of each version.
package flume

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

// Version is a release of Flume.
type Version string

// The releases that tests use.
const (
	V1_11 Version = "1.11.0" // Netty 4: commits one connection's calls concurrently
	V1_9  Version = "1.9.0"  // Netty 3
	V1_7  Version = "1.7.0"  // as an old collector only
)

// QuickStart holds JVM options that favour start-up over peak speed.
const QuickStart = "-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"

// Each runs test as a subtest for 1.11 and for 1.9, which between them show every
// difference that matters on the wire.
func Each(t *testing.T, test func(*testing.T, Version)) {
	for _, v := range []Version{V1_11, V1_9} {
		t.Run(string(v), func(t *testing.T) { test(t, v) })
	}
}

func launcher(t testing.TB) string {
	return filepath.Join(testkit.Root(t), "internal", "testkit", "flume", "flume-ng")
}

func (v Version) env() []string {
	return []string{"FLUME_VERSION=" + string(v), "JAVA_OPTS=" + QuickStart}
}

// Command returns `flume-ng args…`, for example for avro-client.
func (v Version) Command(t testing.TB, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), launcher(t), args...)
	cmd.Env = append(os.Environ(), v.env()...)
	return cmd
}

// ClassPath returns Flume's class path, resolving the release if it is not yet cached.
func (v Version) ClassPath(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(output(t, v.Command(t, "classpath")))
}

// Java runs a single-file Java program with Flume's classes, and returns its standard output.
func (v Version) Java(t testing.TB, sourceFile, stdin string, args ...string) string {
	t.Helper()
	options := append(strings.Fields(QuickStart), "-Dfile.encoding=UTF-8", "-cp", v.ClassPath(t), sourceFile)
	cmd := exec.CommandContext(t.Context(), "java", slices.Concat(options, args)...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(t, cmd)
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

// Adopt makes later starts of an agent run this version of Flume in place of flumetail.
func (v Version) Adopt(t testing.TB, a *testkit.Agent) {
	v.ClassPath(t) // resolve it now, with the real home folder and no deadline
	a.Program, a.Env, a.WebPort = launcher(t), append(a.Env, v.env()...), 0
}

// NewAgent prepares a Flume agent a1 with the given configuration, in which @DIR is a
// fresh folder. After Start, use AwaitPort or AwaitLog.
func (v Version) NewAgent(t testing.TB, conf ...string) *testkit.Agent {
	dir := t.TempDir()
	a := testkit.NewAgent(t, filepath.Join(dir, "flume.conf"))
	testkit.Must(t, os.WriteFile(a.Conf, []byte(strings.ReplaceAll(testkit.Text(conf), "@DIR", dir)), 0o644))
	v.Adopt(t, a)
	return a
}

// NewHost is testkit.NewHost with Flume as the agent.
func (v Version) NewHost(t testing.TB, conf ...string) *testkit.Host {
	h := testkit.NewHost(t, conf...)
	v.Adopt(t, h.Agent)
	return h
}
