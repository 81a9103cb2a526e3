package main

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"

	"flumetail/internal/agent"
	"flumetail/internal/cmdline"
	"flumetail/internal/service"
)

func runAgent(o *cmdline.Options) error {
	beFrugal()
	ctx, stop := interruptible()
	defer stop()
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	// A reader of the log that goes away must not end the agent.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	opts := agent.Options{
		Input: o.Input(), Version: buildVersion(), StateDir: o.StateDir, Once: o.Once,
		WebListenAddress: o.WebListenAddress, WebConfigFile: o.WebConfigFile,
	}
	if !o.NoReload {
		opts.PollInterval = o.PollInterval
	}
	var console io.Writer = os.Stderr
	if o.Once && term.IsTerminal(int(os.Stderr.Fd())) {
		bar := &progressBar{out: os.Stderr}
		defer bar.Close()
		console, opts.Progress = bar, bar.Show
	}
	var logged error
	err := service.Run(ctx, func(ctx context.Context, s *service.Supervisor) error {
		opts.Log = slog.New(s.LogHandler(logHandler(o, console), o.LogLevel))
		opts.Supervisor, opts.Reloads = s, reloads(ctx, hangups, s.Reloads())
		for _, warning := range o.Warnings {
			opts.Log.Warn(warning)
		}
		if logged = agent.Run(ctx, opts); logged != nil {
			agent.LogError(opts.Log, "exiting", logged)
		}
		return logged
	})
	if logged != nil {
		return errors.Join(errReported, err)
	}
	return err
}

// interruptible ignores a second signal: some supervisors send two, and a stop is brief.
func interruptible() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
}

func logHandler(o *cmdline.Options, w io.Writer) slog.Handler {
	opts := &slog.HandlerOptions{Level: o.LogLevel}
	if o.LogFormat == "json" {
		return slog.NewJSONHandler(w, opts)
	}
	return slog.NewTextHandler(w, opts)
}

// reloads merges both kinds of request. Those that come during a reload make one more.
func reloads(ctx context.Context, hangups <-chan os.Signal, requests <-chan struct{}) <-chan struct{} {
	merged := make(chan struct{}, 1)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-hangups:
			case <-requests:
			}
			select {
			case merged <- struct{}{}:
			default:
			}
		}
	}()
	return merged
}
