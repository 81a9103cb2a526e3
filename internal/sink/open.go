package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/metrics"
)

// Open makes a sink. An avro sink connects at its first call, so it opens during an outage too.
func Open(cfg config.Sink, log *slog.Logger, m *metrics.Sink) (Sink, error) {
	switch settings := cfg.Settings.(type) {
	case *config.AvroSink:
		dialer, err := newDialer(settings)
		if err != nil {
			return nil, err
		}
		return newAvro(settings, dialer, log, m), nil
	case *config.FileRoll:
		roller, err := openRoller(settings, m)
		if err != nil {
			return nil, err
		}
		return startLocal(roller, settings.RollInterval), nil
	case *config.Logger:
		return startLocal(&logger{log: log, maxBytes: settings.MaxBytesToLog}, 0), nil
	case *config.Null:
		return startLocal(&null{log: log, every: int64(settings.LogEveryNEvents)}, 0), nil
	}
	return nil, fmt.Errorf("sink %s has no known type", cfg.Name)
}

// Probe shakes hands with an avro sink's collector, and sends no event. Its error
// names the likely cause. Other sinks have no peer, and give nil.
func Probe(ctx context.Context, cfg config.Sink) error {
	settings, ok := cfg.Settings.(*config.AvroSink)
	if !ok {
		return nil
	}
	dialer, err := newDialer(settings)
	if err != nil {
		return err
	}
	client, err := dialer.Dial(ctx, settings.Address())
	if err != nil {
		return err
	}
	return client.Close()
}

// Reason sorts the error of a call into one of a few words, for metrics: refused,
// remote, dns, connect, tls, handshake, timeout, disconnected, protocol, closed, disk or other.
func Reason(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "dns"
	}
	for _, r := range []struct {
		err  error
		word string
	}{
		{avrorpc.ErrRefused, "refused"},
		{avrorpc.ErrRemote, "remote"},
		{avrorpc.ErrConnect, "connect"},
		{avrorpc.ErrTLS, "tls"},
		{avrorpc.ErrHandshake, "handshake"},
		{avrorpc.ErrTimeout, "timeout"},
		{avrorpc.ErrDisconnected, "disconnected"},
		{avrorpc.ErrMalformed, "protocol"},
		{avrorpc.ErrTooLarge, "protocol"},
		{avrorpc.ErrClosed, "closed"},
		{errClosed, "closed"},
		{errDisk, "disk"},
	} {
		if errors.Is(err, r.err) {
			return r.word
		}
	}
	return "other"
}
