package agent

import (
	"context"
	"fmt"
	"net"
	"reflect"

	"flumetail/internal/config"
	"flumetail/internal/inspect"
	"flumetail/internal/source"
	"flumetail/internal/source/spooldir"
)

func openSource(settings config.SourceSettings, env source.Env, unsaved source.Unsaved) (source.Source, error) {
	switch cfg := settings.(type) {
	case *config.Spooldir:
		return spooldir.Open(cfg, env)
	case *config.Exec:
		return source.OpenExec(cfg, env)
	case *config.Scribe:
		return source.OpenScribe(cfg, env)
	case *config.Netcat:
		return source.OpenNetcat(cfg, env)
	case *config.Syslog:
		return source.OpenSyslog(cfg, env)
	case *config.HTTP:
		return source.OpenHTTP(cfg, env)
	case *config.Seq:
		return source.OpenSeq(cfg, env)
	case *config.Taildir:
		return source.OpenTaildir(cfg, env, unsaved)
	case *config.AvroSource:
		return source.OpenAvro(cfg, env)
	}
	return nil, fmt.Errorf("the type %s is not built in", settings.Type())
}

// runner is an open source with its goroutine. It may pass from one pipeline to the next.
type runner struct {
	source   source.Source
	settings config.SourceSettings
	keys     stamp
	env      source.Env
	gate     *gate

	cancel context.CancelFunc // nil until the start
	done   chan struct{}
	err    error // may be read once done is closed
}

func newRunner(settings config.SourceSettings, env source.Env, unsaved source.Unsaved) (r *runner, err error) {
	r = &runner{settings: settings, keys: keyStamp(inspect.ServerTLS(settings).TLS), env: env, gate: newGate(), done: make(chan struct{})}
	r.env.Out = r.gate
	if r.source, err = openSource(settings, r.env, unsaved); err != nil {
		r.source = unopened{err}
	}
	return r, err
}

// unopened stands in for a source that could not be opened.
type unopened struct{ err error }

func (u unopened) Run(context.Context) error { return u.err }
func (unopened) Close() error                { return nil }

func (r *runner) started() bool { return r.cancel != nil }

func (r *runner) start() {
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	go func() {
		defer close(r.done)
		err := r.source.Run(ctx)
		if err != nil && ctx.Err() == nil {
			r.err = err
			r.env.Metrics.Failures.Add("stopped")
			r.env.Log.Error("the source has stopped; a reload starts it again", "error", err)
		}
	}()
}

// ended reports whether Run has returned, and how.
func (r *runner) ended() (bool, error) {
	select {
	case <-r.done:
		return true, r.err
	default:
		return false, nil
	}
}

// serves reports whether opening settings would only give r again.
func (r *runner) serves(settings config.SourceSettings) bool {
	_, err := r.ended()
	return err == nil && reflect.DeepEqual(r.settings, settings) && r.keys.equal(keyStamp(inspect.ServerTLS(settings).TLS))
}

// readsFiles is true of the sources that resume from a position, and so need not outlive a router.
func readsFiles(settings config.SourceSettings) bool {
	switch settings.(type) {
	case *config.Taildir, *config.Spooldir:
		return true
	}
	return false
}

// port is empty for a source that does not listen.
func port(settings config.SourceSettings) (port string) {
	if listener, ok := settings.(interface{ Address() string }); ok {
		_, port, _ = net.SplitHostPort(listener.Address())
	}
	return port
}
