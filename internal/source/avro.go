package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/tlsconfig"
)

// maxAvroItems bounds a call's events and headers together. One may be two bytes
// on the wire, but takes dozens once it is decoded.
const maxAvroItems = 1 << 20

// avroSource takes the calls of Flume's avro sink and RPC clients.
type avroSource struct {
	*listener
	server   *avrorpc.Server
	filter   ipFilter
	decoders sync.Pool // of *avroDecoder, so that an idle source holds no part of a call
}

// OpenAvro binds the port of an avro source.
func OpenAvro(cfg *config.AvroSource, env Env) (Source, error) {
	tlsConfig, err := tlsconfig.Server(cfg.TLS)
	if err != nil {
		return nil, err
	}
	s := &avroSource{decoders: sync.Pool{New: func() any { return new(avroDecoder) }}}
	if cfg.IPFilter {
		if s.filter, err = newIPFilter(cfg.IPRules); err != nil {
			return nil, err
		}
	}
	if s.listener, err = listen(cfg.Listener, nil, env); err != nil { // TLS may lie above deflate
		return nil, err
	}
	s.server = &avrorpc.Server{
		TLS: tlsConfig, Deflate: cfg.Compression == config.Deflate,
		MaxRequestSize: cfg.MaxFrameBytes, MaxMemory: int64(max(memoryBudget, cfg.MaxFrameBytes)),
		IdleTimeout: -1, TransferTimeout: transferTimeout, // the listener closes idle connections
		OnError: s.refused,
	}
	return s, nil
}

func (s *avroSource) Run(ctx context.Context) error { return s.serve(ctx, s.handle) }

func (s *avroSource) handle(ctx context.Context, c net.Conn) error {
	client := c.RemoteAddr()
	if !s.filter.allows(ctx, client) {
		s.report("denied", client.String(), errors.New("ipFilterRules deny this client"))
		return nil
	}
	a := newAcker(s.intake)
	return s.server.ServeConn(ctx, c, func(ctx context.Context, events []avrorpc.Span) error {
		_, err := a.deliver(ctx, func(b *event.Batch) error {
			d, _ := s.decoders.Get().(*avroDecoder)
			defer s.decoders.Put(d)
			return d.decode(events, b)
		})
		if err != nil && !undelivered(err) {
			s.refused(client, err)
		}
		return err
	})
}

func (s *avroSource) refused(client net.Addr, err error) {
	reason := "busy"
	switch {
	case errors.Is(err, avrorpc.ErrTooLarge):
		reason = "too_large"
	case errors.Is(err, avrorpc.ErrMalformed):
		reason = "malformed"
	}
	s.report(reason, client.String(), err)
}

// avroDecoder turns the events of a call into a batch.
type avroDecoder struct {
	avrorpc.Decoder
	first []event.Header // of the call's first event
}

// decode fills b, whose bodies and values are then slices of events.
func (d *avroDecoder) decode(events []avrorpc.Span, b *event.Batch) error {
	uniform, err := d.survey(events)
	if err != nil {
		return err
	}
	if uniform {
		for _, h := range d.first {
			b.SetAll(h.Key, h.Value)
		}
	}
	for _, span := range events {
		_ = d.Decode(span, func(e avrorpc.Event) { // survey has seen any error
			i := b.Add(e.Body)
			if !uniform {
				for _, h := range e.Headers {
					b.Set(i, h.Key, h.Value)
				}
			}
		})
	}
	return nil
}

// survey checks a call against the limit, and reports whether every event has the first one's headers.
func (d *avroDecoder) survey(events []avrorpc.Span) (uniform bool, err error) {
	same := func(a, b event.Header) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }
	items, uniform := 0, true
	for _, span := range events {
		err = errors.Join(err, d.Decode(span, func(e avrorpc.Event) {
			if items == 0 {
				d.first = append(d.first[:0], e.Headers...)
			}
			uniform = uniform && slices.EqualFunc(d.first, e.Headers, same)
			items += 1 + len(e.Headers)
		}))
	}
	if items > maxAvroItems {
		err = fmt.Errorf("%w: a call has %d events and headers, and the limit is %d", avrorpc.ErrTooLarge, items, maxAvroItems)
	}
	return uniform, err
}
