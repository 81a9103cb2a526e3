package process

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary play the commands.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1][0] == '-' {
		os.Exit(m.Run())
	}
	switch role, address := os.Args[1], os.Args[2]; role {
	case "fail":
		fmt.Print("out")
		fmt.Fprint(os.Stderr, "err")
		os.Exit(3)
	case "polite":
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGTERM)
		fmt.Println("first")
		<-stop
		fmt.Print("last")
	case "agent":
		_ = Run(context.Background(), self("parent", address), discard, nil)
	case "parent":
		signal.Ignore(syscall.SIGTERM)
		_ = exec.CommandContext(context.Background(), os.Args[0], "grandchild", address).Run()
	case "grandchild":
		signal.Ignore(syscall.SIGTERM)
		if c, err := new(net.Dialer).DialContext(context.Background(), "tcp", address); err == nil {
			discard(c)
		}
	}
}

func self(role, address string) []string { return []string{os.Args[0], role, address} }

func discard(r io.Reader) { _, _ = io.Copy(io.Discard, r) }

func into(text *[]byte) func(io.Reader) {
	return func(r io.Reader) { *text, _ = io.ReadAll(r) }
}

func TestOutputAndExitStatus(t *testing.T) {
	var stdout, stderr []byte
	err := Run(t.Context(), self("fail", "none"), into(&stdout), into(&stderr))
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || string(stdout) != "out" || string(stderr) != "err" {
		t.Errorf("%v, %q, %q", err, stdout, stderr)
	}
}

func TestLastOutputIsKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows ends a command without warning")
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var last []byte
	err := Run(ctx, self("polite", "none"), func(r io.Reader) {
		lines := bufio.NewReader(r)
		_, _ = lines.ReadString('\n')
		stop()
		last, _ = io.ReadAll(lines)
	}, nil)
	if err != nil || string(last) != "last" {
		t.Errorf("%v, %q", err, last)
	}
}

// endsGrandchild checks that a grandchild, which lives as long as its connection
// to the test, dies from the function that start returns.
func endsGrandchild(t *testing.T, start func(address string) (end func())) {
	t.Helper()
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	end := start(l.Addr().String())
	c, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = c.Close() }()
	end()
	_ = c.SetReadDeadline(time.Now().Add(10 * time.Second))
	if _, err := c.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the grandchild still runs")
	}
}

func TestStopEndsTheWholeGroup(t *testing.T) {
	endsGrandchild(t, func(address string) func() {
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _ = Run(ctx, self("parent", address), discard, nil) })
		return func() { stop(); running.Wait() }
	})
}

func TestKilledAgentLeavesNoOrphan(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" {
		t.Skip("the system has no means to")
	}
	endsGrandchild(t, func(address string) func() {
		agent := exec.CommandContext(t.Context(), os.Args[0], "agent", address)
		if err := agent.Start(); err != nil {
			t.Fatal(err)
		}
		return func() { _, _ = agent.Process.Kill(), agent.Wait() }
	})
}
