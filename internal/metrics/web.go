package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/exporter-toolkit/web"
)

const index = `<!doctype html><title>flumetail</title><h1>flumetail</h1>
<p><a href="metrics">metrics</a>, <a href="-/healthy">healthy</a>, <a href="-/ready">ready</a>
`

// Handler serves /metrics for Prometheus, /-/healthy and /-/ready.
func (r *Registry) Handler(ready func() bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.gatherer(), promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		MaxRequestsInFlight: 8,
		DisableCompression:  true, // a gzip writer takes a megabyte, to shrink a few kilobytes
	}))
	mux.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "flumetail is healthy.\n")
	})
	mux.HandleFunc("GET /-/ready", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			http.Error(w, "flumetail is not ready.", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "flumetail is ready.\n")
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, index)
	})
	return mux
}

// CheckWebConfig reports what is wrong with a Prometheus web configuration file, if one is named.
func CheckWebConfig(path string) error {
	if err := web.Validate(path); err != nil {
		return fmt.Errorf("cannot use --web.config.file %q: %w", path, err)
	}
	return nil
}

// Serve answers requests on l until stop is called. webConfig, unless empty, names
// a Prometheus web configuration file, which turns on TLS and passwords.
func Serve(l net.Listener, handler http.Handler, webConfig string, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   time.Minute,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		err := web.Serve(l, server, &web.FlagConfig{WebConfigFile: &webConfig}, slog.New(problemsOnly{log.Handler()}))
		if !errors.Is(err, http.ErrServerClosed) {
			log.Error("stopped serving requests", "address", l.Addr().String(), "error", err)
		}
	}()
	return func() {
		_, _ = server.Close(), l.Close() // the server may not have taken l over yet
		<-done
	}
}

// problemsOnly keeps the toolkit's greetings out of the log.
type problemsOnly struct{ slog.Handler }

func (h problemsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
