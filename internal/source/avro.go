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

const (
	// maxAvroItems bounds a call's events and headers together. One may be two
	// bytes on the wire, but takes about avroItemSize once it is decoded.
	maxAvroItems = 1 << 20
	avroItemSize = 64
)

// avroSource takes the calls of Flume's avro sink and RPC clients.
type avroSource struct {
	*listener
	server *avrorpc.Server
	filter ipFilter
	calls  sync.Pool // of *avroCall, so that an idle connection holds none
}

// OpenAvro binds the port of an avro source.
func OpenAvro(cfg *config.AvroSource, env Env) (Source, error) {
	tlsConfig, err := tlsconfig.Server(cfg.TLS)
	if err != nil {
		return nil, err
	}
	s := &avroSource{calls: sync.Pool{New: func() any { return new(avroCall) }}}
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
	a := newAcker(s.env)
	return s.server.ServeConn(ctx, c, func(ctx context.Context, events []avrorpc.Span) error {
		call, _ := s.calls.Get().(*avroCall)
		defer s.calls.Put(call)
		size, err := call.survey(events)
		if err == nil {
			err = s.reserve(ctx, size)
		}
		if err != nil {
			s.refused(client, err)
			return err
		}
		defer s.release(size)
		call.fill(events)
		_, err = a.deliver(ctx, &call.batch)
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

// avroCall turns the events of one call into a batch.
type avroCall struct {
	decoder avrorpc.Decoder
	batch   event.Batch
	first   []event.Header
	uniform bool // every event has the first one's headers
}

// survey checks a call against the limits, and returns the memory that fill will need.
func (c *avroCall) survey(events []avrorpc.Span) (size int, err error) {
	same := func(a, b event.Header) bool { return a.Key == b.Key && bytes.Equal(a.Value, b.Value) }
	items := 0
	c.uniform = true
	for _, span := range events {
		err = errors.Join(err, c.decoder.Decode(span, func(e avrorpc.Event) {
			if items == 0 {
				c.first = append(c.first[:0], e.Headers...)
			}
			c.uniform = c.uniform && slices.EqualFunc(c.first, e.Headers, same)
			items += 1 + len(e.Headers)
		}))
	}
	if items > maxAvroItems {
		err = fmt.Errorf("%w: a call has %d events and headers, and the limit is %d", avrorpc.ErrTooLarge, items, maxAvroItems)
	}
	return items * avroItemSize, err
}

// fill makes the batch, whose bodies and values are slices of the surveyed events.
func (c *avroCall) fill(events []avrorpc.Span) {
	c.batch.Reset()
	if c.uniform {
		for _, h := range c.first {
			c.batch.SetAll(h.Key, h.Value)
		}
	}
	for _, span := range events {
		_ = c.decoder.Decode(span, func(e avrorpc.Event) { // survey has seen any error
			i := c.batch.Add(e.Body)
			if !c.uniform {
				for _, h := range e.Headers {
					c.batch.Set(i, h.Key, h.Value)
				}
			}
		})
	}
}
