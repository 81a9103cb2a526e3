package event

import "context"

// Output is a source's way into its channels. It is safe for concurrent use,
// as long as one stream is fed by one goroutine at a time.
type Output interface {
	// Send runs the interceptors on b, encodes it and queues it. It does not wait
	// for room, and the caller may reuse b and its memory when it returns.
	//
	// Unless it is nil, safe is called with a growing count of b's leading events
	// that are acknowledged, spooled or filtered out, last with b.Len(). A stream's
	// batches become safe in order. safe may run on any goroutine, also inside
	// Send; it must not block or call the Output.
	Send(b *Batch, safe func(events int))

	// Wait blocks until the required channels have room. A source that does not
	// bound its own unsafe bytes calls it before each Send. If there is room, it
	// returns nil even though ctx has ended.
	Wait(ctx context.Context) error

	// MarkUnrepeatable makes the stream's queued batches Unrepeatable, as when
	// their file has been deleted.
	MarkUnrepeatable(stream uint64)

	// Withdraw takes back what is still queued of a stream, for a sender that is
	// about to be refused and will send it again. Its safe functions are not called
	// after Withdraw returns.
	Withdraw(stream uint64)
}
