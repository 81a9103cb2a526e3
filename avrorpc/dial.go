package avrorpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/zlib"
)

// DefaultTimeout is Flume's default for connecting and for a call.
const DefaultTimeout = 20 * time.Second

// maxReplySize leaves room for a protocol text or a Java stack trace.
const maxReplySize = 1 << 20

// Dialer connects to Flume avro sources. The zero value dials plain TCP.
// It is safe for concurrent use, and must not be copied after the first.
//
// With both TLS and deflate, Flume up to 1.9 compresses and then encrypts, and
// later versions encrypt and then compress. A Dialer finds the order and remembers it.
type Dialer struct {
	// TLS turns encryption on. An empty ServerName means the dialled host.
	TLS *tls.Config
	// Deflate turns compression on. It must match the collector.
	Deflate bool
	// Level is zlib's, from 1 to 9. Zero means 6, and a negative level only stores.
	Level int
	// ConnectTimeout covers connecting and, separately, the handshakes. Zero means DefaultTimeout.
	ConnectTimeout time.Duration
	// RequestTimeout is how long the oldest call in flight may wait for its reply,
	// counted from when it became the oldest. Zero means DefaultTimeout.
	RequestTimeout time.Duration

	deflateOutermost atomic.Bool
}

// Dial resolves address, which is host:port, connects and shakes hands. It sends
// no event. The context has no effect on the client that is returned.
func (d *Dialer) Dial(ctx context.Context, address string) (*Client, error) {
	outermost := d.deflateOutermost.Load()
	client, err := d.dial(ctx, address, outermost)
	if !d.Deflate || !errors.Is(err, ErrTLS) || peerSpokeTLS(err) {
		return client, err
	}
	client, otherErr := d.dial(ctx, address, !outermost)
	if otherErr == nil {
		d.deflateOutermost.Store(!outermost)
	} else if ctx.Err() == nil && !peerSpokeTLS(otherErr) {
		return nil, err
	}
	return client, otherErr
}

func (d *Dialer) dial(ctx context.Context, address string, deflateOutermost bool) (*Client, error) {
	timeout := cmp.Or(d.ConnectTimeout, DefaultTimeout)
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), explainConnect(address, err))
	}
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	_ = socket.SetDeadline(time.Now().Add(timeout)) // fails only once closed
	s := newStream(socket, 4<<10, 64<<10)
	if err = d.stack(s, address, deflateOutermost); err == nil {
		err = shakeHands(s)
	}
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	_ = socket.SetDeadline(time.Time{})
	return newClient(address, socket, s, cmp.Or(d.RequestTimeout, DefaultTimeout)), nil
}

func (d *Dialer) stack(s *stream, address string, deflateOutermost bool) error {
	if deflateOutermost {
		// Encrypted bytes do not shrink, so trying would only waste time.
		if err := s.addDeflate(zlib.NoCompression); err != nil {
			return err
		}
	}
	if d.TLS != nil {
		config := d.TLS.Clone()
		host, _, _ := net.SplitHostPort(address) // it has been dialled
		config.ServerName = cmp.Or(config.ServerName, host)
		if err := s.addTLS(tls.Client, config); err != nil {
			return explainTLS(err)
		}
	}
	if d.Deflate && !deflateOutermost {
		return s.addDeflate(max(cmp.Or(d.Level, 6), zlib.NoCompression))
	}
	return nil
}

// shakeHands sends the handshake with a ping, so that no event depends on its outcome.
func shakeHands(s *stream) error {
	request := appendBytes(append(appendHandshakeRequest(appendPackHead(nil, 0)), end), ping)
	setPackSize(request, 0)
	if err := s.write(&net.Buffers{request}); err != nil {
		return explainHandshake(err)
	}
	first, err := s.first()
	if err != nil {
		return explainHandshake(err)
	}
	if first[0] != 0 { // of the serial
		return fmt.Errorf("%w: %s", ErrHandshake,
			cmp.Or(recognize(first), fmt.Sprintf("the peer answered %.40q: %s", first, checkSettings)))
	}
	_, reply, err := (&packReader{in: s.in, limit: maxReplySize}).read(nil)
	if err != nil {
		return explainHandshake(err)
	}
	return readHandshakeResponse(reply)
}

func explainConnect(address string, err error) error {
	advice := "check that the collector is running and listens on this host and port"
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		advice = "check the host name"
	} else if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		advice = "check that the host is up and that no firewall drops the port"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // without the address again
	}
	return fmt.Errorf("%w to %s: %w: %s", ErrConnect, address, err, advice)
}

func explainTLS(err error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: %w", ErrTLS, err)
	}
	if peerSpokeTLS(err) {
		return fmt.Errorf("%w: %w: the collector wants a client certificate that it trusts, "+
			"shares no protocol or cipher suite, or has a DSA key", ErrTLS, err)
	}
	if record, ok := errors.AsType[tls.RecordHeaderError](err); ok && !looksLikeTLS(record.RecordHeader[:]) {
		return fmt.Errorf("%w: %w: %s", ErrTLS, err, cmp.Or(recognize(record.RecordHeader[:]), checkSettings))
	}
	return fmt.Errorf("%w: %s (%w): %s", ErrTLS, describeSilence(err), err, checkSettings)
}

func explainHandshake(err error) error {
	if peerSpokeTLS(err) { // TLS 1.3 rejects a client's certificate only after the handshake
		return explainTLS(err)
	}
	return fmt.Errorf("%w: %s (%w): %s", ErrHandshake, describeSilence(err), err, checkSettings)
}

func describeSilence(err error) string {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return "the peer did not answer in time"
	case errors.Is(err, ErrMalformed), errors.Is(err, ErrTooLarge), errors.Is(err, zlib.ErrHeader):
		return "the peer's answer makes no sense"
	}
	return "the peer closed the connection"
}

// peerSpokeTLS reports whether err is about a certificate or an alert, and so not about layering.
func peerSpokeTLS(err error) bool {
	_, certificate := errors.AsType[*tls.CertificateVerificationError](err)
	op, ok := errors.AsType[*net.OpError](err)
	return certificate || ok && op.Op == "remote error"
}
