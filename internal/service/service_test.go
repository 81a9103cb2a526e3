//go:build linux

package service

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// systemd listens as systemd does, and returns a function that gives the next message.
func systemd(t *testing.T) func() string {
	path := filepath.Join(t.TempDir(), "notify")
	conn, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	t.Setenv("NOTIFY_SOCKET", path)
	return func() string {
		buf := make([]byte, 256)
		_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
		n, _, err := conn.ReadFrom(buf)
		if err != nil {
			t.Fatal(err)
		}
		return string(buf[:n])
	}
}

func TestStatesReachSystemd(t *testing.T) {
	next, failure := systemd(t), errors.New("failure")
	err := Run(t.Context(), func(_ context.Context, s *Supervisor) error {
		s.Ready()
		s.Reloading()
		s.Ready()
		s.Stopping()
		return failure
	})
	if !errors.Is(err, failure) {
		t.Fatalf("Run returned %v", err)
	}
	for _, want := range []string{"READY=1", "RELOADING=1\nMONOTONIC_USEC=", "READY=1", "STOPPING=1"} {
		if got := next(); !strings.HasPrefix(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestWatchdogIsFedOnlyWhileHealthy(t *testing.T) {
	next := systemd(t)
	t.Setenv("WATCHDOG_USEC", "4000")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	checks := 0
	_ = Run(ctx, func(ctx context.Context, s *Supervisor) error {
		s.Watchdog(ctx, func(check context.Context) error {
			if checks++; checks <= 2 {
				return nil
			} else if checks == 6 {
				cancel()
			}
			<-check.Done()
			return check.Err()
		})
		s.Stopping()
		return nil
	})
	for _, want := range []string{"WATCHDOG=1", "WATCHDOG=1", "STOPPING=1"} {
		if got := next(); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestNoSupervisor(t *testing.T) {
	t.Setenv("NOTIFY_SOCKET", "")
	t.Setenv("WATCHDOG_USEC", "")
	_ = Run(t.Context(), func(ctx context.Context, s *Supervisor) error {
		s.Ready()
		s.Watchdog(ctx, func(context.Context) error {
			t.Fatal("health was checked without a watchdog")
			return nil
		})
		return nil
	})
}
