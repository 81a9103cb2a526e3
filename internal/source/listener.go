package source

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/throttle"
	"flumetail/internal/tlsconfig"
)

const (
	// crowdedIdleTimeout closes a silent connection while a client waits for its place.
	crowdedIdleTimeout = 10 * time.Second
	// transferTimeout bounds a TLS handshake, a write, and reading a request that
	// holds part of the memory budget.
	transferTimeout = 30 * time.Second
	// closeTime is when a stopping source cuts the connections that remain.
	closeTime   = StopGrace - 500*time.Millisecond
	acceptRetry = 100 * time.Millisecond
)

// listener is the bounded net.Listener of every TCP source.
type listener struct {
	net.Listener
	env    Env
	tls    *tls.Config
	idle   time.Duration // zero is unlimited
	paced  bool          // for senders that wait for no reply
	slots  chan struct{} // one for each open connection
	memory *budget
	intake *intake
	closed chan struct{}
	logs   sync.Map // a *throttle.Throttle for each reason

	mu    sync.Mutex // guards conns and the closing of closed
	conns map[*conn]struct{}
}

// listen binds a port. tlsConfig may be nil.
func listen(cfg config.Listener, tlsConfig *tls.Config, env Env) (*listener, error) {
	socket, err := new(net.ListenConfig).Listen(context.Background(), "tcp", cfg.Address())
	if err != nil {
		return nil, fmt.Errorf("cannot %w", err)
	}
	env.Log.Info("listening", "address", socket.Addr().String(), "tls", tlsConfig != nil)
	return &listener{
		Listener: socket, env: env, tls: tlsConfig, idle: cfg.IdleTimeout,
		slots:  make(chan struct{}, cfg.MaxConnections),
		memory: newBudget(),
		intake: newIntake(env),
		closed: make(chan struct{}),
		conns:  map[*conn]struct{}{},
	}, nil
}

// listenTLS is listen for a source that may have TLS.
func listenTLS(cfg config.Listener, secure config.ServerTLS, env Env) (*listener, error) {
	tlsConfig, err := tlsconfig.Server(secure)
	if err != nil {
		return nil, err
	}
	return listen(cfg, tlsConfig, env)
}

// serve runs handle for each connection, and closes it afterwards. When ctx ends,
// reads fail once what has arrived is used up, while replies can still be written.
// It returns when every handler has. With Env.Once it accepts nothing.
func (l *listener) serve(ctx context.Context, handle func(context.Context, net.Conn) error) error {
	var handlers sync.WaitGroup
	return l.run(ctx, func() {
		for c, err := l.Accept(); err == nil; c, err = l.Accept() {
			handlers.Go(func() {
				err := handshake(ctx, c)
				if err == nil {
					err = handle(ctx, c)
				}
				if !hungUp(err) && ctx.Err() == nil {
					l.report("connection", c.RemoteAddr().String(), err)
				}
				_ = c.Close()
			})
		}
		handlers.Wait()
	})
}

// run calls a server, which returns once Accept has failed and its connections
// are done, and stops it when ctx ends.
func (l *listener) run(ctx context.Context, server func()) error {
	if l.env.Once {
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		server()
	}()
	<-ctx.Done()
	err := l.Close()
	l.each((*conn).drain)
	select {
	case <-done:
	case <-time.After(closeTime):
		l.each(func(c *conn) { _ = c.Conn.Close() })
		<-done
	}
	return err
}

// Accept fails only when the listener is closed. At the limit of connections a
// new client waits, because one that gets no replies would not notice a refusal.
func (l *listener) Accept() (net.Conn, error) {
	for {
		socket, err := l.Listener.Accept()
		if err == nil {
			return l.admit(socket)
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		l.report("accept", "", err)
		time.Sleep(acceptRetry)
	}
}

func (l *listener) admit(socket net.Conn) (net.Conn, error) {
	if !l.takeSlot(socket) {
		_ = socket.Close()
		return nil, net.ErrClosed
	}
	c := newConn(socket, l)
	l.env.Metrics.OpenConnections.Add(1)
	l.mu.Lock()
	l.conns[c] = struct{}{}
	if l.isClosed() {
		c.drain()
	}
	l.mu.Unlock()
	if l.tls != nil {
		return tls.Server(c, l.tls), nil
	}
	return c, nil
}

func (l *listener) takeSlot(socket net.Conn) bool {
	for {
		select {
		case l.slots <- struct{}{}:
			return true
		case <-l.closed:
			return false
		case <-time.After(acceptRetry):
			l.report("connection_limit", socket.RemoteAddr().String(),
				fmt.Errorf("all %d connections are in use, so the client has to wait", cap(l.slots)))
			l.dropIdlest()
		}
	}
}

func (l *listener) dropIdlest() {
	var idlest *conn
	longest := crowdedIdleTimeout
	l.each(func(c *conn) {
		if idle := c.idleFor(); idle > longest {
			idlest, longest = c, idle
		}
	})
	if idlest != nil {
		idlest.drain()
	}
}

func (l *listener) each(visit func(*conn)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.conns {
		visit(c)
	}
}

func (l *listener) forget(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, open := l.conns[c]; open {
		delete(l.conns, c)
		<-l.slots
		l.env.Metrics.OpenConnections.Add(-1)
	}
}

// Close releases the port. It may be called again.
func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed() {
		return nil
	}
	close(l.closed)
	return l.Listener.Close()
}

func (l *listener) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}

// report counts and logs a failure that concerns one client.
func (l *listener) report(reason, client string, err error) {
	l.env.Metrics.Failures.Add(reason)
	entry, _ := l.logs.LoadOrStore(reason, new(throttle.Throttle))
	log, _ := entry.(*throttle.Throttle)
	if times, due := log.Fail(); due {
		l.env.Log.Warn("cannot serve a client", "client", client, "error", err, "times", times)
	}
}

func handshake(ctx context.Context, c net.Conn) error {
	secure, ok := c.(*tls.Conn)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if err := secure.HandshakeContext(ctx); err != nil {
		return fmt.Errorf("TLS handshake: %w", err)
	}
	return nil
}

// hungUp reports whether err is an ordinary end of a connection.
func hungUp(err error) bool {
	return err == nil || errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded)
}
