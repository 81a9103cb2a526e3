package sink

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/metrics"
	"flumetail/internal/tlsconfig"
)

func newDialer(cfg *config.AvroSink) (*avrorpc.Dialer, error) {
	tlsConfig, err := tlsconfig.Client(cfg.TLS, cfg.Hostname)
	if err != nil {
		return nil, err
	}
	level := cfg.CompressionLevel
	if level == 0 {
		level = -1 // zlib's level 0
	}
	return &avrorpc.Dialer{
		TLS: tlsConfig, Deflate: cfg.Compression == config.Deflate, Level: level,
		ConnectTimeout: cfg.ConnectTimeout, RequestTimeout: cfg.RequestTimeout,
	}, nil
}

// avro keeps at most one connection to a collector, and makes it when a call needs it.
type avro struct {
	address  string
	dialer   *avrorpc.Dialer
	lifetime time.Duration // of a connection; zero is unlimited
	log      *slog.Logger
	metrics  *metrics.Sink
	stop     context.CancelFunc
	waiting  *queue // for the next connection
	stopped  chan struct{}

	mu        sync.Mutex // guards the rest, and keeps a new call from overtaking those that wait
	client    *avrorpc.Client
	connected time.Time
}

func newAvro(cfg *config.AvroSink, dialer *avrorpc.Dialer, log *slog.Logger, m *metrics.Sink) *avro {
	ctx, stop := context.WithCancel(context.Background())
	a := &avro{
		address: cfg.Address(), dialer: dialer, lifetime: cfg.ResetConnectionInterval, log: log, metrics: m,
		stop: stop, waiting: newQueue(), stopped: make(chan struct{}),
	}
	go a.run(ctx)
	return a
}

func (a *avro) Send(events []avrorpc.Span, done func(error)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.client != nil {
		if (a.lifetime == 0 || time.Since(a.connected) < a.lifetime) && a.client.Go(events, done) == nil {
			return
		}
		// The calls in flight end first, so that none is repeated or overtaken.
		a.client.Shutdown()
		a.client = nil
	}
	a.waiting.add(call{events, done})
}

func (a *avro) Close() error {
	a.stop()
	<-a.stopped
	return nil
}

func (a *avro) run(ctx context.Context) {
	defer close(a.stopped)
	for ctx.Err() == nil {
		select {
		case <-a.waiting.ready:
			a.connect(ctx)
		case <-ctx.Done():
		}
	}
	a.waiting.close()
}

// connect dials for the waiting calls, and returns when that connection has ended.
func (a *avro) connect(ctx context.Context) {
	client, err := a.dialer.Dial(ctx, a.address)
	if err != nil {
		if ctx.Err() == nil {
			a.metrics.ConnectionsFailed.Add(1)
			finish(a.waiting.take(nil), err)
		}
		return
	}
	a.metrics.ConnectionsCreated.Add(1)
	a.log.Debug("connected", "address", a.address)
	finish(a.adopt(client))
	select {
	case <-client.Done():
	case <-ctx.Done():
	}
	_ = client.Close() // always nil
	a.metrics.ConnectionsClosed.Add(1)
	a.log.Debug("disconnected", "reason", client.Err())
}

// adopt starts the waiting calls on a new connection, and returns those that it would not take.
func (a *avro) adopt(client *avrorpc.Client) (rejected []call, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.client, a.connected = client, time.Now()
	for _, c := range a.waiting.take(nil) {
		if goErr := client.Go(c.events, c.done); goErr != nil {
			rejected, err = append(rejected, c), goErr
		}
	}
	return rejected, err
}
