// Package intercept changes and filters events as Flume's interceptors do.
package intercept

import (
	"fmt"
	"log/slog"
	"sync"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/throttle"
)

// Reasons in a source's Failures.
const (
	reasonTimeout = "regex_timeout"
	reasonDate    = "unparsable_date"
	reasonCharset = "charset"
)

// Chain is a source's interceptors. It is safe for concurrent use.
type Chain struct {
	interceptors []interceptor
}

// interceptor passes over events that an earlier one dropped.
type interceptor func(*event.Batch, *scratch)

// scratch is memory for one call of Apply.
type scratch struct {
	spans                  []int
	text, decoded, encoded []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// New builds the interceptors, in order.
func New(cfgs []config.Interceptor, log *slog.Logger, counters *metrics.Source) (*Chain, error) {
	var c Chain
	for _, cfg := range cfgs {
		built, err := build(cfg.Settings, reporter{log.With("interceptor", cfg.Name), counters})
		if err != nil {
			return nil, fmt.Errorf("interceptor %s: %w", cfg.Name, err)
		}
		c.interceptors = append(c.interceptors, built)
	}
	return &c, nil
}

func build(settings config.InterceptorSettings, r reporter) (interceptor, error) {
	switch s := settings.(type) {
	case *config.Timestamp:
		return timestamp(s), nil
	case *config.Host:
		return host(s, r.log), nil
	case *config.Static:
		return constant(s.Key, s.Value, s.PreserveExisting), nil
	case *config.UUID:
		return randomID(s), nil
	case *config.RemoveHeader:
		return removeHeader(s)
	case *config.RegexFilter:
		return filter(s, r)
	case *config.RegexExtractor:
		return extractor(s, r)
	case *config.SearchReplace:
		return searchReplace(s, r)
	}
	return nil, fmt.Errorf("settings of type %T are not supported", settings)
}

// Apply runs the interceptors on b. Events that they filter out are marked as dropped.
func (c *Chain) Apply(b *event.Batch) {
	if len(c.interceptors) == 0 {
		return
	}
	s, _ := scratches.Get().(*scratch)
	for _, apply := range c.interceptors {
		apply(b, s)
	}
	scratches.Put(s)
}

// reporter tells the operator about the events that one interceptor cannot handle.
type reporter struct {
	log      *slog.Logger
	counters *metrics.Source
}

// failure returns a function that counts one kind of failure, and logs it now
// and then. The error must not quote the event, which may hold what is to be masked.
func (r reporter) failure(reason, message string) func(error) {
	var t throttle.Throttle
	return func(err error) {
		r.counters.Failures.Add(reason)
		if events, log := t.Fail(); log {
			r.log.Warn(message, "err", err, "events", events)
		}
	}
}
