package service

import (
	"context"
	"errors"
	"testing"

	"golang.org/x/sys/windows/svc"
)

func TestServiceLifeCycle(t *testing.T) {
	for name, request := range map[string]svc.Cmd{"stop": svc.Stop, "shutdown": svc.Shutdown, "preshutdown": svc.PreShutdown} {
		t.Run(name, func(t *testing.T) {
			requests, status, code := make(chan svc.ChangeRequest), make(chan svc.Status), make(chan uint32)
			h := &handler{main: func(ctx context.Context, s *Supervisor) error {
				s.Ready()
				<-s.Reloads()
				s.Reloading()
				s.Ready()
				<-ctx.Done()
				return nil
			}}
			go func() {
				_, c := h.Execute([]string{"flumetail-test"}, requests, status)
				code <- c
			}()
			expect := func(want svc.State) {
				t.Helper()
				if got := <-status; got.State != want {
					t.Fatalf("state %d, want %d", got.State, want)
				}
			}
			expect(svc.StartPending)
			expect(svc.Running)
			requests <- svc.ChangeRequest{Cmd: svc.ParamChange}
			expect(svc.Running)
			requests <- svc.ChangeRequest{Cmd: request}
			expect(svc.StopPending)
			if got := <-code; got != 0 {
				t.Fatalf("exit code %d", got)
			}
		})
	}
}

func TestFailureGivesAnExitCode(t *testing.T) {
	h := &handler{main: func(context.Context, *Supervisor) error { return errors.New("bad configuration") }}
	if own, code := h.Execute([]string{"flumetail-test"}, nil, make(chan svc.Status, 1)); !own || code == 0 {
		t.Fatalf("exit code %d", code)
	}
}
