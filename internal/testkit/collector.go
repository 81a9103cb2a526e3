package testkit

import (
	"bufio"
	"compress/zlib"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// Event is one AvroFlumeEvent as the collector received it.
type Event struct {
	Headers map[string]string
	Body    string
}

// Verdict is what the collector does with one call.
type Verdict int

// The first three are numbered as Flume's Status is.
const (
	OK      Verdict = iota // store, answer OK
	Failed                 // discard, answer FAILED
	Unknown                // discard, answer UNKNOWN
	Silent                 // discard, never answer
	Hangup                 // discard, close the connection
)

// Call describes one append or appendBatch to a Policy.
type Call struct{ Conn, Events int }

// Policy decides a call's fate. It may sleep: like Flume 1.10 and later, the
// collector serves the calls of one connection concurrently.
type Policy func(Call) Verdict

// Collector stands in for a Flume avro source on loopback. Set its fields before Up.
type Collector struct {
	Port    int
	Deflate bool
	TLS     *tls.Config
	// Tally, if set, is shown each body as it is read, and events are only counted.
	// Calls never overlap.
	Tally func(body []byte)

	Count     atomic.Int64 // events answered with OK
	WireBytes atomic.Int64 // bytes read from sockets

	t      testing.TB
	policy atomic.Pointer[Policy]

	mu     sync.Mutex // guards open, events and calls of Tally
	open   []io.Closer
	events []Event
}

// NewCollector reserves a port. Nothing listens on it until Up.
func NewCollector(t testing.TB) *Collector {
	c := &Collector{Port: FreePort(t), t: t}
	c.SetPolicy(nil)
	t.Cleanup(c.Down)
	return c
}

// SetPolicy replaces the policy; nil accepts everything.
func (c *Collector) SetPolicy(p Policy) { c.policy.Store(&p) }

// Events returns what has been stored, in commit order.
func (c *Collector) Events() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.events)
}

// Take returns what has been stored and forgets it, which keeps a long run small.
func (c *Collector) Take() []Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	events := c.events
	c.events = nil
	return events
}

// Up starts listening.
func (c *Collector) Up() *Collector {
	var listener net.Listener
	WaitFor(c.t, "the collector's port to be free", func() bool {
		listener, _ = net.Listen("tcp", Address(c.Port))
		return listener != nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open = append(c.open, listener)
	go c.accept(listener)
	return c
}

// Down closes the listener and every connection.
func (c *Collector) Down() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, socket := range c.open {
		_ = socket.Close()
	}
	c.open = nil
}

func (c *Collector) accept(listener net.Listener) {
	for id := 0; ; id++ {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		c.mu.Lock()
		if slices.Contains(c.open, io.Closer(listener)) {
			c.open = append(c.open, conn)
			go c.serve(meteredConn{conn, &c.WireBytes}, id)
		} else {
			_ = conn.Close() // accepted just before Down
		}
		c.mu.Unlock()
	}
}

type meteredConn struct {
	net.Conn
	bytes *atomic.Int64
}

func (m meteredConn) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	m.bytes.Add(int64(n))
	return n, err
}

// layer adds TLS and deflate as Flume 1.9 does. A failed send shows as the next read's error.
func (c *Collector) layer(conn net.Conn) (in io.Reader, send func([]byte), err error) {
	if c.TLS != nil {
		conn = tls.Server(conn, c.TLS)
	}
	in = bufio.NewReaderSize(conn, 16<<10)
	out, flush := io.Writer(conn), func() error { return nil }
	if c.Deflate {
		z := zlib.NewWriter(conn)
		out, flush = z, z.Flush
		in, err = zlib.NewReader(in)
	}
	var sending sync.Mutex
	return in, func(b []byte) {
		sending.Lock()
		defer sending.Unlock()
		_, _ = out.Write(b)
		_ = flush()
	}, err
}

func (c *Collector) serve(conn net.Conn, id int) {
	defer conn.Close()
	defer func() { _ = recover() }() // a malformed or cut request ends the connection, as in Flume
	in, send, err := c.layer(conn)
	if err != nil {
		return
	}
	var request []byte
	for connected := false; ; {
		var serial uint32
		serial, request = readPack(in, request[:0])
		d := decoder(request)
		var shake []byte
		if !connected {
			if shake, connected = d.handshake(); !connected {
				send(pack(serial, shake))
				continue
			}
		}
		d.skipMap() // call metadata
		message := string(d.bytes())
		if message == "" {
			send(pack(serial, shake))
			continue
		}
		events, count := c.parameters(&d, message)
		settle := func(v Verdict) {
			if v == OK {
				c.store(events, count)
			}
			if v <= Unknown {
				send(pack(serial, shake, []byte{0}, []byte{0, byte(v) << 1}))
			} else if v == Hangup {
				_ = conn.Close()
			}
		}
		if policy := *c.policy.Load(); policy == nil || count == 0 {
			settle(OK)
		} else {
			go func() { settle(policy(Call{Conn: id, Events: count})) }()
		}
	}
}

func (c *Collector) parameters(d *decoder, message string) (events []Event, count int) {
	if c.Tally != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
	read := func() {
		count++
		if c.Tally != nil {
			c.Tally(d.body())
		} else {
			events = append(events, d.event())
		}
	}
	switch message {
	case "append":
		read()
	case "appendBatch":
		d.blocks(read)
	default:
		panic("unknown message " + message)
	}
	return events, count
}

func (c *Collector) store(events []Event, count int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, events...)
	c.Count.Add(int64(count))
}
