package avrorpc

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"flumetail/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func span(bodies ...string) Span {
	var b Batch
	for _, body := range bodies {
		b.Add([]byte(body), nil)
	}
	return b.Span(0, b.Len())
}

func bodies(events []Span) (all []string) {
	for _, s := range events {
		_ = new(Decoder).Decode(s, func(e Event) { all = append(all, string(e.Body)) })
	}
	return all
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %q with %q", err, kind, text)
	}
}

// tlsPair borrows httptest's certificate for 127.0.0.1.
func tlsPair() (client, server *tls.Config) {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	return &tls.Config{RootCAs: roots}, &tls.Config{Certificates: s.TLS.Certificates}
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func accept(context.Context, []Span) error { return nil }

// serve runs s until the test ends. It returns its address and what it gives OnError.
func serve(t testing.TB, s *Server) (string, <-chan error) {
	listener, done, reported := listen(t), make(chan error), make(chan error, 100)
	s.OnError = func(_ net.Addr, err error) {
		select {
		case reported <- err:
		default:
		}
	}
	if s.Handler == nil {
		s.Handler = accept
	}
	go func() { done <- s.Serve(t.Context(), listener) }()
	t.Cleanup(func() { testkit.Must(t, <-done) })
	return listener.Addr().String(), reported
}

func connect(t testing.TB, d *Dialer, address string) *Client {
	t.Helper()
	client, err := d.Dial(t.Context(), address)
	testkit.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// peer is the other end of a connection, stepped by a test.
type peer struct {
	net.Conn
	t     testing.TB
	packs packReader
}

func newPeer(t testing.TB, conn net.Conn) *peer {
	t.Cleanup(func() { _ = conn.Close() })
	return &peer{conn, t, packReader{in: bufio.NewReaderSize(conn, 16), limit: 1 << 30}}
}

func (p *peer) receive() (uint32, []byte) {
	p.t.Helper()
	serial, message, err := p.packs.read(nil)
	testkit.Must(p.t, err)
	return serial, message
}

func (p *peer) write(data []byte) {
	p.t.Helper()
	_, err := p.Write(data)
	testkit.Must(p.t, err)
}

func pack(serial uint32, message []byte) []byte {
	data := append(appendPackHead(nil, serial), message...)
	setPackSize(data, 0)
	return data
}

func (p *peer) reply(serial uint32, status byte) { p.write(pack(serial, appendStatus(nil, status))) }

// piped returns a connected client with its peer. The pipe has no buffer, so the test decides when a write ends.
func piped(t testing.TB) (*Client, *peer) {
	near, far := net.Pipe()
	client := newClient("pipe", near, newStream(near, 4096, 4096), 20*time.Second)
	t.Cleanup(func() { _ = client.Close() })
	return client, newPeer(t, far)
}

func start(t *testing.T, c *Client, events ...Span) <-chan error {
	t.Helper()
	outcome := make(chan error, 2)
	testkit.Must(t, c.Go(events, func(err error) { outcome <- err }))
	return outcome
}

// impostor runs talk for each connection, and then closes it.
func impostor(t *testing.T, talk func(net.Conn)) string {
	listener := listen(t)
	var all sync.WaitGroup
	all.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			all.Go(func() { talk(conn); _ = conn.Close() })
		}
	})
	t.Cleanup(func() { _ = listener.Close(); all.Wait() })
	return listener.Addr().String()
}
