package source

import (
	"io"
	"net"
	"sync"
	"time"
)

const (
	// A stopping source reads on until its input pauses for drainPause, and at most
	// for drainTime or drainBytes: a sender that gets no reply cannot send that again.
	drainPause = 100 * time.Millisecond
	drainTime  = time.Second
	drainBytes = 8 << 20
)

// conn is an accepted connection on which no read or write can wait for ever.
type conn struct {
	net.Conn
	owner *listener
	in    io.Reader

	mu       sync.Mutex // guards the rest, and the socket's read deadline
	deadline time.Time  // the handler's own
	reading  time.Time  // when the read in progress began
	drainBy  time.Time
	drained  int
}

func newConn(socket net.Conn, owner *listener) *conn {
	c := &conn{Conn: socket, owner: owner, in: socket}
	if owner.paced {
		c.in = &pacedReader{in: socket}
	}
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	c.update(func() { c.reading = time.Now() })
	n, err := c.in.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reading = time.Time{}
	if !c.drainBy.IsZero() {
		if c.drained += n; c.drained > drainBytes {
			c.drainBy = time.Now()
		}
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	_ = c.SetWriteDeadline(time.Now().Add(transferTimeout)) // if this fails, so does Write
	return c.Conn.Write(p)
}

// SetReadDeadline can only shorten the wait that the listener allows.
func (c *conn) SetReadDeadline(t time.Time) error {
	c.update(func() { c.deadline = t })
	return nil
}

func (c *conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

func (c *conn) Close() error {
	c.owner.forget(c)
	return c.Conn.Close()
}

// CloseWrite lets a client read a refusal before its unread input resets the connection.
func (c *conn) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

// drain makes reads fail once what has already arrived is used up.
func (c *conn) drain() {
	c.update(func() {
		if c.drainBy.IsZero() {
			c.drainBy = time.Now().Add(drainTime)
		}
	})
}

func (c *conn) idleFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.reading.IsZero() || !c.drainBy.IsZero() {
		return 0
	}
	return time.Since(c.reading)
}

// update makes a change and gives the read in progress its new deadline.
func (c *conn) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.reading.IsZero() {
		return
	}
	deadline := c.deadline
	if c.owner.idle > 0 {
		deadline = earlier(c.reading.Add(c.owner.idle), deadline)
	}
	if !c.drainBy.IsZero() {
		deadline = earlier(time.Now().Add(drainPause), earlier(c.drainBy, deadline))
	}
	_ = c.Conn.SetReadDeadline(deadline) // if this fails, so does the read
}

// earlier returns the first of two deadlines, of which b may be unset.
func earlier(a, b time.Time) time.Time {
	if b.IsZero() || a.Before(b) {
		return a
	}
	return b
}
