package service

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/sys/windows/svc"
	"golang.org/x/sys/windows/svc/eventlog"
)

// pendingHint is how long the service manager is asked to wait for a start or a stop.
const pendingHint = 30 * time.Second

// Run calls main and returns its error. In a service, main's context also ends
// when the service is stopped or the system shuts down, and its error goes to
// the Event Log. Signals are left to the caller.
func Run(ctx context.Context, main Main) error {
	managed, err := svc.IsWindowsService()
	if err != nil || !managed {
		return runDirectly(ctx, main)
	}
	h := &handler{main: func(stopped context.Context, s *Supervisor) error {
		both, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(stopped, cancel)
		return main(both, s)
	}}
	// The name is ignored for a service that has a process to itself.
	if err := svc.Run(DefaultName, h); err != nil {
		return fmt.Errorf("cannot reach the service manager: %w", err)
	}
	return h.err
}

type handler struct {
	main Main
	err  error
}

// Execute implements svc.Handler. The first argument is the service's name.
func (h *handler) Execute(args []string, requests <-chan svc.ChangeRequest, status chan<- svc.Status) (ownCode bool, code uint32) {
	status <- pending(svc.StartPending)
	s := &Supervisor{reloads: make(chan struct{}, 1)}
	if log, err := eventlog.Open(args[0]); err == nil {
		defer log.Close()
		s.events = log
	}
	if h.err = restoreConsole(args[0]); h.err == nil {
		h.err = h.serve(s, requests, status)
	}
	if h.err == nil {
		return false, 0
	}
	slog.New(s.LogHandler(slog.DiscardHandler, slog.LevelError)).Error("the service failed", "error", h.err)
	return true, 1
}

// serve runs main, and carries requests to it and its state back.
func (h *handler) serve(s *Supervisor, requests <-chan svc.ChangeRequest, status chan<- svc.Status) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	states, done := make(chan state), make(chan error, 1)
	s.report = func(now state) {
		select {
		case states <- now:
		case <-ctx.Done():
		}
	}
	go func() { done <- h.main(ctx, s) }()
	for {
		select {
		case err := <-done:
			return err
		case now := <-states:
			switch {
			case now == stopping:
				status <- pending(svc.StopPending)
			case now == ready && ctx.Err() == nil:
				status <- svc.Status{State: svc.Running, Accepts: svc.AcceptStop | svc.AcceptShutdown | svc.AcceptPreShutdown | svc.AcceptParamChange}
			}
		case request := <-requests:
			switch request.Cmd {
			case svc.Stop, svc.Shutdown, svc.PreShutdown:
				status <- pending(svc.StopPending)
				stop()
			case svc.ParamChange:
				select {
				case s.reloads <- struct{}{}:
				default: // one is waiting already
				}
			default:
				status <- request.CurrentStatus
			}
		}
	}
}

func pending(state svc.State) svc.Status {
	return svc.Status{State: state, WaitHint: uint32(pendingHint.Milliseconds())}
}
