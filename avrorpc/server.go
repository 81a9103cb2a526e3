package avrorpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// The limits of a Server that sets none.
const (
	DefaultMaxRequestSize  = 64 << 20
	DefaultMaxConnections  = 1024
	DefaultIdleTimeout     = time.Hour
	DefaultTransferTimeout = 30 * time.Second
)

// MaxHeaders is the most headers that a Server accepts on one event.
const MaxHeaders = 1024

// Handler stores the events of one call. Nil answers OK, and any error FAILED.
// The spans are well formed, and valid until it returns.
type Handler func(ctx context.Context, events []Span) error

// Server is a Flume avro source. It runs each connection's calls one at a time,
// in order. Its fields must not change once it serves, and it must not be copied.
type Server struct {
	// Handler is called by Serve, for many connections at once.
	Handler Handler
	// TLS and Deflate must match the clients'. With both, each client's layering is detected.
	TLS     *tls.Config
	Deflate bool

	// MaxRequestSize bounds a request, after inflating. A larger one is answered
	// FAILED, so that its sender can split it; at four times the size, the connection is closed.
	MaxRequestSize int
	// MaxMemory bounds the sum of the requests above 16 KiB that are held at once.
	// One that does not fit is answered FAILED. Zero means twice MaxRequestSize.
	MaxMemory int64
	// MaxConnections bounds the connections of Serve. One more is closed at once.
	MaxConnections int
	// IdleTimeout closes a connection that sends no request. Negative means never.
	IdleTimeout time.Duration
	// TransferTimeout bounds the TLS handshake, writing a reply, and reading each
	// part of a request: its first 16 KiB, and then four times what has come.
	TransferTimeout time.Duration

	// OnError, unless it is nil, learns of each request that was refused before it
	// reached the handler, and of each connection of Serve that failed.
	OnError func(client net.Addr, err error)

	memory requestMemory
}

// Serve serves connections until ctx ends, which gives nil, or the listener is
// closed. It closes the listener, and returns once every handler has.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	serving, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(serving, func() { _ = listener.Close() })
	slots := make(chan struct{}, cmp.Or(s.MaxConnections, DefaultMaxConnections))
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			s.admit(serving, conn, slots, &sessions)
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as too many open files, which passes
			s.report(listener.Addr(), err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (s *Server) admit(ctx context.Context, conn net.Conn, slots chan struct{}, sessions *sync.WaitGroup) {
	select {
	case slots <- struct{}{}:
	default:
		s.report(conn.RemoteAddr(), fmt.Errorf("%w of %d connections", ErrBusy, cap(slots)))
		_ = conn.Close()
		return
	}
	sessions.Go(func() {
		s.report(conn.RemoteAddr(), s.ServeConn(ctx, conn, s.Handler))
		<-slots
		_ = conn.Close()
	})
}

// ServeConn serves one connection with its own handler, for a caller that does the
// accepting and closing. It returns nil when the client hangs up between calls,
// has been idle too long, or ctx ends. A call that has reached the handler is answered first.
func (s *Server) ServeConn(ctx context.Context, conn net.Conn, handler Handler) error {
	defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
	session := session{server: s, conn: conn, handler: handler, stream: newStream(conn, 16<<10, 4<<10)}
	if err := session.run(ctx); ctx.Err() == nil {
		return err
	}
	return nil
}

func (s *Server) report(client net.Addr, err error) {
	if err != nil && s.OnError != nil {
		s.OnError(client, err)
	}
}

func (s *Server) maxRequestSize() int { return cmp.Or(s.MaxRequestSize, DefaultMaxRequestSize) }

func (s *Server) maxMemory() int64 { return cmp.Or(s.MaxMemory, 2*int64(s.maxRequestSize())) }

func (s *Server) transferTimeout() time.Duration {
	return cmp.Or(s.TransferTimeout, DefaultTransferTimeout)
}
