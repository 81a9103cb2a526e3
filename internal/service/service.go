// Package service runs the agent under a supervisor: systemd, the Windows service
// manager, or none.
package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
)

// DefaultName is the name of the Windows service, unless another is chosen.
const DefaultName = "flumetail"

// Main is the program. It returns when ctx ends or when it fails.
type Main func(ctx context.Context, s *Supervisor) error

type state int

const (
	ready state = iota
	reloading
	stopping
)

// Supervisor is the program's line to whatever started it. Its methods are safe
// for concurrent use, and do nothing if there is no supervisor.
type Supervisor struct {
	report  func(state)
	reloads chan struct{}
	events  eventLog // nil where standard error is read
}

// Ready reports that a start or a reload, even a failed one, has ended.
func (s *Supervisor) Ready() { s.report(ready) }

// Reloading reports that a reload has begun. Ready must follow.
func (s *Supervisor) Reloading() { s.report(reloading) }

// Stopping reports that shutdown has begun.
func (s *Supervisor) Stopping() { s.report(stopping) }

// Reloads delivers the requests to reload that do not come as SIGHUP.
func (s *Supervisor) Reloads() <-chan struct{} { return s.reloads }

// LogHandler returns a handler for the Event Log if the program is a Windows
// service, which has no standard error, and otherwise console.
func (s *Supervisor) LogHandler(console slog.Handler, level slog.Leveler) slog.Handler {
	if s.events == nil {
		return console
	}
	return newEventHandler(s.events, level)
}

// Watchdog feeds systemd's watchdog until ctx ends, but only while healthy
// returns nil. Without a watchdog it returns at once.
func (s *Supervisor) Watchdog(ctx context.Context, healthy func(context.Context) error) {
	timeout, err := daemon.SdWatchdogEnabled(false)
	if err != nil || timeout == 0 {
		return
	}
	// Two checks in a row may fail before systemd acts.
	interval := timeout / 4
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for {
		check, cancel := context.WithTimeout(ctx, interval)
		if healthy(check) == nil {
			notify(daemon.SdNotifyWatchdog)
		}
		cancel()
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
	}
}

// runDirectly runs main as an ordinary process, perhaps one of systemd's.
func runDirectly(ctx context.Context, main Main) error {
	return main(ctx, &Supervisor{report: func(s state) {
		switch s {
		case ready:
			notify(daemon.SdNotifyReady)
		case reloading:
			notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec())
		case stopping:
			notify(daemon.SdNotifyStopping)
		}
	}})
}

// notify drops errors: systemd itself reports and handles a service that is silent.
func notify(message string) { _, _ = daemon.SdNotify(false, message) }
