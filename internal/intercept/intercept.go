// Package intercept changes and filters events as Flume's interceptors do.
package intercept

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"golang.org/x/text/transform"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
)

// Chain is a source's interceptors. It is safe for concurrent use.
type Chain struct {
	interceptors []interceptor
	interrupt    context.CancelFunc
}

// interceptor passes over events that an earlier one dropped.
type interceptor func(*event.Batch, *scratch)

// scratch is memory for one call of Apply.
type scratch struct {
	spans                  []int
	text, decoded, encoded []byte
	decoder, encoder       transform.Transformer
	withheld               bool // the batch is not to be sent
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// New builds the interceptors, in order.
func New(cfgs []config.Interceptor, log *slog.Logger, counters *metrics.Source) (*Chain, error) {
	ctx, interrupt := context.WithCancel(context.Background())
	c := Chain{interrupt: interrupt}
	for _, cfg := range cfgs {
		built, err := build(ctx, cfg.Settings, reporter{log.With("interceptor", cfg.Name), counters})
		if err != nil {
			return nil, fmt.Errorf("interceptor %s: %w", cfg.Name, err)
		}
		c.interceptors = append(c.interceptors, built)
	}
	return &c, nil
}

func build(ctx context.Context, settings config.InterceptorSettings, r reporter) (interceptor, error) {
	switch s := settings.(type) {
	case *config.Timestamp:
		return timestamp(s), nil
	case *config.Host:
		return host(ctx, s, r.log), nil
	case *config.Static:
		return constant(s.Key, s.Value, s.PreserveExisting), nil
	case *config.UUID:
		return randomID(s), nil
	case *config.RemoveHeader:
		return removeHeader(s)
	case *config.RegexFilter:
		return filter(ctx, s, r)
	case *config.RegexExtractor:
		return extractor(ctx, s, r)
	case *config.SearchReplace:
		return searchReplace(ctx, s, r)
	}
	return nil, fmt.Errorf("settings of type %T are not supported", settings)
}

// Apply runs the interceptors on b. Events that they filter out are marked as dropped.
// A regex takes as long as it takes, unless Interrupt ends it: then Apply may return
// false, and b must be neither sent nor reported safe, so that it is read again.
func (c *Chain) Apply(b *event.Batch) (finished bool) {
	if len(c.interceptors) == 0 {
		return true
	}
	s, _ := scratches.Get().(*scratch)
	defer scratches.Put(s)
	s.withheld = false
	for _, apply := range c.interceptors {
		if apply(b, s); s.withheld {
			return false
		}
	}
	return true
}

// Interrupt ends costly searches, now and from now on, for a stop or reload that
// can wait no longer. Ordinary events still pass.
func (c *Chain) Interrupt() { c.interrupt() }
