// Package sink delivers encoded events to a collector, a file or the log.
package sink

import "flumetail/avrorpc"

// Sink delivers calls. It never retries: that is the router's job.
type Sink interface {
	// Send starts one call with the events of all spans, and never blocks. It calls
	// done exactly once, never from inside Send, and only when it no longer reads
	// the spans. done may call Send.
	//
	// A nil error means stored. avrorpc.ErrRefused means not stored, by a healthy
	// peer that may take fewer events. After any other error the outcome is unknown.
	Send(events []avrorpc.Span, done func(error))
	// Close fails the calls in flight, and returns once their done has run.
	Close() error
}
