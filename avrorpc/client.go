package avrorpc

import (
	"context"
	"fmt"
	"net"
	"sync"
	"time"
)

// maxCallSize keeps a call within what Java can hold in one array.
const maxCallSize = 1 << 30

// Client is one connection to a collector. It is safe for concurrent use, and
// sends each call without waiting for the replies to earlier ones. It never
// retries or reconnects: once it has failed, dial a new one.
//
// Flume 1.10 and later may store the calls of one connection out of order.
// Where order matters, start a call only when the one before it is done.
type Client struct {
	address string
	socket  net.Conn
	stream  *stream
	timeout time.Duration
	wake    chan struct{} // for the writer
	ended   chan struct{}

	mu          sync.Mutex // guards the rest
	calls       callList
	serial      uint32
	draining    bool
	err         error
	oldestSince time.Time
	watchdog    *time.Timer // one for all calls; idle while there are none
	watching    bool
}

func newClient(address string, socket net.Conn, s *stream, timeout time.Duration) *Client {
	c := &Client{
		address: address, socket: socket, stream: s, timeout: timeout,
		wake: make(chan struct{}, 1), ended: make(chan struct{}),
	}
	c.watchdog = time.AfterFunc(time.Hour, c.checkDeadline)
	c.watchdog.Stop()
	go func() {
		var writer sync.WaitGroup
		writer.Go(c.writeCalls)
		c.fail(c.readReplies())
		writer.Wait()
		c.abandonCalls()
		close(c.ended)
	}()
	return c
}

// Go starts an appendBatch call with the events of all spans, and never blocks.
// If it returns an error, nothing was sent and done is not called.
//
// Otherwise done is called exactly once, on a goroutine of the client, when events
// is no longer being read. It may call Go, but must not block or close the client.
// Nil means stored and ErrRefused means not stored; after any other error the
// outcome is unknown, and sending the events again may repeat them.
func (c *Client) Go(events []Span, done func(error)) error {
	return c.start(appendMany, events, done)
}

// AppendBatch sends events and waits for the outcome, as described for Go.
// A call cannot be taken back, so if ctx ends first, the client is closed.
func (c *Client) AppendBatch(ctx context.Context, events ...Span) error {
	return c.wait(ctx, appendMany, events)
}

// Append sends one event with Flume's append message. Otherwise it is like AppendBatch.
func (c *Client) Append(ctx context.Context, event Event) error {
	data := appendBytes(appendHeaders(nil, nil, event.Headers), event.Body)
	return c.wait(ctx, appendOne, []Span{{Data: data, Count: 1}})
}

// Ping checks that the collector still answers. If ctx ends first, the client is closed.
func (c *Client) Ping(ctx context.Context) error { return c.wait(ctx, ping, nil) }

// Shutdown refuses new calls, and closes the client once those in flight are done. It does not wait.
func (c *Client) Shutdown() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draining = true
	c.closeIfDrained()
}

// Close fails the calls in flight with ErrClosed, and returns once their done has run.
func (c *Client) Close() error {
	c.fail(ErrClosed)
	<-c.ended
	return nil
}

// Done is closed when the connection has ended and every call is done.
func (c *Client) Done() <-chan struct{} { return c.ended }

// Err returns why the connection ended, or nil while it lasts.
func (c *Client) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *Client) wait(ctx context.Context, name string, events []Span) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	outcome := make(chan error, 1)
	if err := c.start(name, events, func(err error) { outcome <- err }); err != nil {
		return err
	}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		c.fail(ErrClosed)
		if <-outcome == nil {
			return nil
		}
		return ctx.Err()
	}
}

func (c *Client) start(name string, events []Span, done func(error)) error {
	if size := sizeOf(events); size > maxCallSize {
		return fmt.Errorf("%w: a call of %d bytes, and the limit is %d", ErrTooLarge, size, maxCallSize)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.err != nil:
		return c.err
	case c.draining:
		return ErrClosed
	case c.calls.first == nil:
		c.oldestSince = time.Now()
	}
	if !c.watching {
		c.watching = true
		c.watchdog.Reset(c.timeout)
	}
	c.serial++
	c.calls.add(call{serial: c.serial, name: name, events: events, done: done})
	c.wakeWriter()
	return nil
}

// complete runs a call's done. The caller holds c.mu, which is released meanwhile.
func (c *Client) complete(call *call) {
	done, outcome := call.done, call.outcome
	if call == c.calls.first && call.next != nil {
		c.oldestSince = time.Now()
	}
	c.calls.remove(call)
	c.closeIfDrained()
	c.mu.Unlock()
	defer c.mu.Lock()
	done(outcome)
}

func (c *Client) checkDeadline() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watching = c.err == nil && c.calls.first != nil; !c.watching {
		return
	}
	if left := c.timeout - time.Since(c.oldestSince); left > 0 {
		c.watchdog.Reset(left)
		return
	}
	c.failLocked(fmt.Errorf("%w: no reply within %v: the collector is stalled, or request-timeout is too short", ErrTimeout, c.timeout))
}

func (c *Client) closeIfDrained() {
	if c.draining && c.calls.first == nil {
		c.failLocked(ErrClosed)
	}
}

func (c *Client) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failLocked(err)
}

// failLocked stops the reader and the writer. The first error is the one that counts.
func (c *Client) failLocked(err error) {
	if c.err != nil {
		return
	}
	c.err = fmt.Errorf("%s: %w", c.address, err)
	c.watchdog.Stop()
	_ = c.socket.Close()
	c.wakeWriter()
}

// abandonCalls runs once nothing else touches the calls.
func (c *Client) abandonCalls() {
	c.mu.Lock()
	first, err := c.calls.first, c.err
	c.calls = callList{}
	c.mu.Unlock()
	for call := first; call != nil; call = call.next {
		call.done(err)
	}
}

func (c *Client) wakeWriter() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func sizeOf(events []Span) (size int) {
	for _, s := range events {
		size += len(s.Data)
	}
	return size
}
