package avrorpc

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"flumetail/internal/testkit"
)

func TestEveryTransport(t *testing.T) {
	clientTLS, serverTLS := tlsPair()
	for _, name := range []string{"plain", "deflate", "tls", "deflate in tls", "tls in deflate"} {
		t.Run(name, func(t *testing.T) {
			got := make(chan string, 1)
			d := &Dialer{Deflate: strings.Contains(name, "deflate")}
			s := &Server{Deflate: d.Deflate, Handler: func(_ context.Context, events []Span) error {
				got <- strings.Join(bodies(events), ",")
				return nil
			}}
			if strings.Contains(name, "tls") {
				d.TLS, s.TLS = clientTLS, serverTLS
			}
			d.deflateOutermost.Store(name == "tls in deflate")
			address, reported := serve(t, s)
			client, large := connect(t, d, address), strings.Repeat("0123456789", 100_000)
			expect := func(err error, want string) {
				t.Helper()
				if testkit.Must(t, err); <-got != want {
					t.Fatalf("did not receive %.20q", want)
				}
			}
			testkit.Must(t, client.Ping(t.Context()))
			testkit.Must(t, client.AppendBatch(t.Context()))
			expect(client.Append(t.Context(), Event{Body: []byte("one")}), "one")
			expect(client.AppendBatch(t.Context(), span("a", ""), span(), span(large)), "a,,"+large)
			if len(reported) > 0 {
				t.Fatal(<-reported)
			}
		})
	}
}

func TestLayeringIsFoundAndRemembered(t *testing.T) {
	clientTLS, serverTLS := tlsPair()
	var connections atomic.Int32
	server := &Server{TLS: serverTLS, Deflate: true}
	address := impostor(t, func(conn net.Conn) { // hangs up unless zlib comes first, as Flume 1.11 does
		connections.Add(1)
		s := newStream(conn, 4096, 4096)
		if first, _ := s.first(); looksLikeZlib(first) {
			_ = server.ServeConn(t.Context(), &layer{Conn: conn, in: s.in, out: unbuffered{conn}}, accept)
		}
	})
	d := &Dialer{TLS: clientTLS, Deflate: true}
	for range 2 {
		testkit.Must(t, connect(t, d, address).AppendBatch(t.Context(), span("a")))
	}
	if n := connections.Load(); n != 3 {
		t.Fatal(n, "connections")
	}
}

type unbuffered struct{ io.Writer }

func (unbuffered) Flush() error { return nil }

func TestDialNamesTheCause(t *testing.T) {
	clientTLS, serverTLS := tlsPair()
	web := httptest.NewServer(nil)
	defer web.Close()
	says := func(text string) string {
		return impostor(t, func(conn net.Conn) {
			_, _ = io.WriteString(conn, text)
			_, _ = io.Copy(io.Discard, conn)
		})
	}
	secure, _ := serve(t, &Server{TLS: serverTLS, Deflate: true})
	other := append(appendBytes([]byte{matchClient << 1, present}, `{"protocol":"Mail"}`), absent, absent)
	for name, c := range map[string]struct {
		dialer  *Dialer
		address string
		kind    error
		text    string
	}{
		"refused":     {&Dialer{}, testkit.Address(testkit.FreePort(t)), ErrConnect, "collector is running"},
		"http":        {&Dialer{}, web.Listener.Addr().String(), ErrHandshake, "speaks HTTP"},
		"tls to http": {&Dialer{TLS: clientTLS}, says("HTTP/1.1 400"), ErrTLS, "speaks HTTP"},
		"ssh":         {&Dialer{}, says("SSH-2.0\r\n"), ErrHandshake, "speaks SSH"},
		"smtp":        {&Dialer{}, says("220 mail\r\n"), ErrHandshake, `"220 mail\r\n"`},
		"alert":       {&Dialer{}, says("\x15\x03\x03\x00\x02\x02\x0a"), ErrHandshake, "uses TLS"},
		"2 GB":        {&Dialer{}, says("\x00\x00\x00\x00\x00\x00\x00\x01\x7f\xff\xff\xff"), ErrTooLarge, "2147483647 bytes"},
		"not Flume":   {&Dialer{}, says(string(pack(0, other))), ErrHandshake, "Mail"},
		"silent":      {&Dialer{ConnectTimeout: 300 * time.Millisecond}, says(""), ErrHandshake, "did not answer in time"},
		"mismatch":    {&Dialer{}, secure, ErrHandshake, "ssl and compression-type"},
		"untrusted":   {&Dialer{TLS: &tls.Config{}, Deflate: true}, secure, ErrTLS, "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.dialer.Dial(t.Context(), c.address)
			wantError(t, err, c.kind, c.text)
			wantError(t, err, c.kind, c.address)
		})
	}
}

func TestContextEndsAHandshake(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := new(Dialer).Dial(ctx, impostor(t, func(conn net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	}))
	wantError(t, err, context.Canceled, "")
}
