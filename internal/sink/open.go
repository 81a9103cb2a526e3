package sink

import (
	"context"
	"fmt"
	"log/slog"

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
