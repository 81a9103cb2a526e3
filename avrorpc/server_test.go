package avrorpc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/testkit"
)

// callOfSize returns events that make a request of exactly size bytes, for sizes near 100,000.
func callOfSize(size int) Span { return span(strings.Repeat("x", size-len("..appendBatch...123"))) }

func TestRequestSizeLimit(t *testing.T) {
	const limit = 100_000
	for _, deflate := range []bool{false, true} {
		address, reported := serve(t, &Server{MaxRequestSize: limit, Deflate: deflate})
		client := connect(t, &Dialer{Deflate: deflate}, address)
		wantError(t, client.AppendBatch(t.Context(), callOfSize(limit+1)), ErrRefused, "")
		wantError(t, <-reported, ErrTooLarge, "100000")
		testkit.Must(t, client.AppendBatch(t.Context(), callOfSize(limit)))
		wantError(t, client.AppendBatch(t.Context(), callOfSize(4*limit+1)), ErrDisconnected, "")
		wantError(t, <-reported, ErrTooLarge, "400001")
	}
}

func TestBadEventsAreRefused(t *testing.T) {
	address, reported := serve(t, new(Server))
	client := connect(t, new(Dialer), address)
	headers := make([]Header, MaxHeaders+1)
	testkit.Must(t, client.Append(t.Context(), Event{Headers: headers[1:]}))
	wantError(t, client.Append(t.Context(), Event{Headers: headers}), ErrRefused, "")
	wantError(t, <-reported, ErrTooLarge, "1025 headers")
	wantError(t, client.AppendBatch(t.Context(), Span{Data: span("a").Data, Count: 2}), ErrRefused, "")
	wantError(t, <-reported, ErrMalformed, "")
}

func TestMemoryBudget(t *testing.T) {
	held, release := make(chan bool), make(chan bool)
	s := &Server{MaxRequestSize: 100_000, MaxMemory: 150_000, Handler: func(_ context.Context, events []Span) error {
		if events[0].Count == 2 {
			held <- true
			<-release
		}
		return nil
	}}
	address, reported := serve(t, s)
	holder, other := connect(t, new(Dialer), address), connect(t, new(Dialer), address)
	outcome := start(t, holder, callOfSize(90_000), span("hold"))
	<-held
	wantError(t, other.AppendBatch(t.Context(), callOfSize(90_000)), ErrRefused, "")
	wantError(t, <-reported, ErrBusy, "150000")
	testkit.Must(t, other.AppendBatch(t.Context(), span("small")))
	close(release)
	testkit.Must(t, <-outcome)
	testkit.Must(t, other.AppendBatch(t.Context(), callOfSize(90_000)))
	if lent := s.memory.lent.Load(); lent != 0 {
		t.Fatal(lent, "bytes are still lent")
	}
}

func TestConnectionLimit(t *testing.T) {
	address, reported := serve(t, &Server{MaxConnections: 1})
	first := connect(t, new(Dialer), address)
	_, err := new(Dialer).Dial(t.Context(), address)
	wantError(t, err, ErrHandshake, "closed the connection")
	wantError(t, <-reported, ErrBusy, "1 connections")
	testkit.Must(t, first.Ping(t.Context()))
}

// served returns the client's end of a pipe that s serves, and the outcome of that.
func served(ctx context.Context, t *testing.T, s *Server, handler Handler) (*peer, <-chan error) {
	near, far := net.Pipe()
	outcome := make(chan error, 1)
	go func() {
		outcome <- s.ServeConn(ctx, far, handler)
		_ = far.Close()
	}()
	return newPeer(t, near), outcome
}

func firstCall(name string, parameters ...byte) []byte {
	return pack(1, append(appendBytes(append(appendHandshakeRequest(nil), end), name), parameters...))
}

func TestServerTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, idle := served(t.Context(), t, new(Server), accept)
		slow, stalled := served(t.Context(), t, new(Server), accept)
		slow.write(firstCall(ping)[:100])
		deaf, unread := served(t.Context(), t, new(Server), accept)
		deaf.write(firstCall(ping))
		wantError(t, <-stalled, ErrTimeout, "")
		wantError(t, <-unread, ErrDisconnected, "")
		transfer := time.Since(began)
		if testkit.Must(t, <-idle); transfer != DefaultTransferTimeout || time.Since(began) != DefaultIdleTimeout {
			t.Fatal(transfer, time.Since(began))
		}
	})
}

func TestAStoppingServerAnswersTheCallInHand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		p, outcome := served(ctx, t, new(Server), func(context.Context, []Span) error {
			stop()
			synctest.Wait()
			return nil
		})
		p.write(firstCall(appendOne, span("a").Data...))
		if _, reply := p.receive(); !bytes.Equal(reply, appendStatus(appendHandshakeResponse(nil, matchBoth), statusOK)) {
			t.Fatalf("reply %q", reply)
		}
		testkit.Must(t, <-outcome)
	})
}

func TestAnUnknownHashAndAnUnknownMessage(t *testing.T) {
	p, _ := served(t.Context(), t, new(Server), func(context.Context, []Span) error {
		t.Error("the call ran")
		return nil
	})
	hash := make([]byte, hashSize)
	p.write(pack(1, slices.Concat(hash, []byte{absent}, hash, []byte{absent, end}, appendBytes(nil, appendOne), span("a").Data)))
	if _, reply := p.receive(); !bytes.Equal(reply, appendHandshakeResponse(nil, matchNone)) {
		t.Fatalf("reply %q", reply)
	}
	p.write(firstCall("remove"))
	_, reply := p.receive()
	_, outcome := readStatus(reply[len(appendHandshakeResponse(nil, matchBoth)):])
	wantError(t, outcome, ErrRemote, "remove")
}

func TestServerNamesTheCause(t *testing.T) {
	_, serverTLS := tlsPair()
	for _, c := range []struct {
		server     *Server
		sent, text string
	}{
		{&Server{}, "GET / HTTP/1.1\r\n\r\n", "speaks HTTP"},
		{&Server{}, "\x16\x03\x01\x02\x00", "uses TLS"},
		{&Server{}, "\x78\x9c\x00", "uses deflate"},
		{&Server{Deflate: true}, string(firstCall(ping)), "does not use deflate"},
		{&Server{TLS: serverTLS}, string(firstCall(ping)), "does not use TLS"},
	} {
		p, outcome := served(t.Context(), t, c.server, accept)
		_, _ = io.WriteString(p, c.sent)
		wantError(t, <-outcome, ErrHandshake, c.text)
	}
}

func BenchmarkCalls(b *testing.B) {
	clientTLS, serverTLS := tlsPair()
	for _, c := range []struct {
		name           string
		events, window int
		dialer         *Dialer
		server         *Server
	}{
		{"1000x1", 1000, 1, &Dialer{}, &Server{}},
		{"100x16", 100, 16, &Dialer{}, &Server{}},
		{"tls", 1000, 1, &Dialer{TLS: clientTLS}, &Server{TLS: serverTLS}},
		{"deflate", 1000, 1, &Dialer{Deflate: true}, &Server{Deflate: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var batch Batch
			batch.Share([]Header{{"file", []byte("/var/log/app/access.log")}})
			for i := range c.events {
				batch.Add(fmt.Appendf(nil, "%-200s", fmt.Sprintf("10.0.%d.%d GET /item/%x 200 %d", i%7, i%251, i*i*7919, i*31)), nil)
			}
			address, _ := serve(b, c.server)
			client, events := connect(b, c.dialer, address), []Span{batch.Span(0, c.events)}
			b.SetBytes(int64(len(events[0].Data)))
			b.ReportAllocs()
			b.ResetTimer()
			pump(b, client, events, c.window, b.N)
		})
	}
}
