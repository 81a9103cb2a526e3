package avroclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

func run(ctx context.Context, stdin io.Reader, args ...string) (output string, err error) {
	var out strings.Builder
	err = Run(ctx, args, Env{Stdin: stdin, Stdout: &out, Stderr: &out})
	return out.String(), err
}

func sendTo(t *testing.T, c *testkit.Collector, stdin string, args ...string) error {
	_, err := run(t.Context(), strings.NewReader(stdin), append(args, "-H", "127.0.0.1", fmt.Sprint("--port=", c.Port))...)
	return err
}

func write(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q", err, text)
	}
}

func TestAFileWithHeaders(t *testing.T) {
	dir := testkit.TempDir(t)
	for _, text := range []string{"a\nb\n\nc", "\ufeffa\r\nb\r\r\nc\r\n", "\xff\xfea\x00\n\x00b\x00\n\x00\n\x00c\x00"} {
		c := testkit.NewCollector(t).Up()
		testkit.Must(t, sendTo(t, c, "", "-F", write(t, dir, "log", text), "-R", write(t, dir, "headers", "site = 北\n")))
		if got := fmt.Sprint(c.Events()); got != "[{map[site:北] a} {map[site:北] b} {map[site:北] } {map[site:北] c}]" {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func TestRefusedBatchesShrink(t *testing.T) {
	c, lines := testkit.NewCollector(t).Up(), testkit.Lines("a", 1000)
	full := 7 // refusals, which take a batch down to one event
	c.SetPolicy(func(call testkit.Call) testkit.Verdict {
		if full--; full >= 0 || call.Events > 30 {
			return testkit.Failed
		}
		return testkit.OK
	})
	testkit.Must(t, sendTo(t, c, testkit.Text(lines)))
	c.InOrder(lines)
}

func TestAFolder(t *testing.T) {
	c, dir := testkit.NewCollector(t), testkit.TempDir(t)
	write(t, dir, "a", "new\n")
	write(t, dir, ".hidden", "hidden\n")
	testkit.Must(t, os.Chtimes(write(t, dir, "b", "old\n"), time.Time{}, time.Now().Add(-time.Hour)))
	wantError(t, sendTo(t, c, "", "--dirname", dir), "after its first 0 lines")
	c.Up()
	for range 2 {
		testkit.Must(t, sendTo(t, c, "", "--dirname", dir))
	}
	write(t, dir, "a", "same name\n")
	wantError(t, sendTo(t, c, "", "--dirname", dir), "afileSuffix")
	if got := fmt.Sprint(c.Bodies()); got != "[old new]" {
		t.Fatal(got)
	}
}

func TestRPCProperties(t *testing.T) {
	down, first, second := testkit.NewCollector(t), testkit.NewCollector(t).Up(), testkit.NewCollector(t).Up()
	for _, c := range []struct{ kind, want string }{{"default_failover", "[a b c] []"}, {"default_loadbalance", "[a b c a c] [b]"}} {
		properties := write(t, testkit.TempDir(t), "rpc", fmt.Sprintf(
			"client.type = %s\nbatch-size = 1\nbatch-sise = 2\nhosts = x y z\nhosts.x = %s\nhosts.y = %s\nhosts.z = %s\n",
			c.kind, testkit.Address(down.Port), testkit.Address(first.Port), testkit.Address(second.Port)))
		output, err := run(t.Context(), strings.NewReader("a\nb\nc\n"), "-P", properties)
		testkit.Must(t, err)
		if got := fmt.Sprint(first.Bodies(), second.Bodies()); got != c.want || !strings.Contains(output, ":3: batch-sise") {
			t.Fatalf("%s: got %s, and %s", c.kind, got, output)
		}
	}
}

func TestALineIsSentAtOnceAndAWaitCanBeEnded(t *testing.T) {
	c, outcome := testkit.NewCollector(t).Up(), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	stdin, terminal := io.Pipe()
	defer terminal.Close()
	go func() {
		_, err := run(ctx, stdin, "-H", "127.0.0.1", "-p", fmt.Sprint(c.Port))
		outcome <- err
	}()
	_, _ = io.WriteString(terminal, "a\n")
	c.Await([]string{"a"})
	cancel()
	wantError(t, <-outcome, "canceled")
}

func TestUsage(t *testing.T) {
	for _, line := range []string{"", "-H h", "-H h -p x", "-H h -p 65536", "-H h -p 1 file", "-H h -p 1 -F a --dirname b", "--nope"} {
		if _, err := run(t.Context(), nil, strings.Fields(line)...); !errors.Is(err, ErrUsage) {
			t.Errorf("%q gave %v", line, err)
		}
	}
	if output, err := run(t.Context(), nil, "--help"); err != nil || output != help {
		t.Fatal(output, err)
	}
}
