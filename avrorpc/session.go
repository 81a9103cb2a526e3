package avrorpc

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os"
	"slices"
	"time"

	"github.com/klauspost/compress/zlib"
)

const (
	// maxBlocks bounds the blocks of a call's array. Every known client sends one.
	maxBlocks = 1 << 12
	// lingerTime is how long a stopping server drops input after its last reply.
	// Closing with input unread resets the connection, which could lose that reply.
	lingerTime = 100 * time.Millisecond
)

// session is a Server's end of one connection.
type session struct {
	server  *Server
	conn    net.Conn
	handler Handler
	stream  *stream
	packs   packReader

	connected bool // the handshake has succeeded
	events    []Span
	reply     []byte
	piece     [1][]byte
	unsent    net.Buffers
}

func (s *session) run(ctx context.Context) error {
	if !s.awaitInput(ctx) {
		return nil
	}
	if err := s.open(ctx); err != nil {
		return err
	}
	s.packs = packReader{in: s.stream.in, limit: min(4*int64(s.server.maxRequestSize()), math.MaxInt32)}
	for s.awaitInput(ctx) {
		if err := s.serveCall(ctx); err != nil {
			return err
		}
	}
	return nil
}

// awaitInput reports whether there is more to read, or an error to tell of.
func (s *session) awaitInput(ctx context.Context) bool {
	s.setReadTimeout(ctx, cmp.Or(s.server.IdleTimeout, DefaultIdleTimeout))
	_, err := s.stream.in.Peek(1)
	_, network := errors.AsType[*net.OpError](err)
	return ctx.Err() == nil && !network && !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrDeadlineExceeded)
}

func (s *session) setReadTimeout(ctx context.Context, timeout time.Duration) {
	var deadline time.Time
	if timeout > 0 {
		deadline = time.Now().Add(timeout)
	}
	_ = s.conn.SetReadDeadline(deadline) // if this fails, so does the read
	if ctx.Err() != nil {                // its own deadline may just have been overwritten
		_ = s.conn.SetReadDeadline(time.Now())
	}
}

// open stacks the configured layers, in the order that the client's bytes show.
func (s *session) open(ctx context.Context) error {
	s.setReadTimeout(ctx, s.server.transferTimeout())
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.server.transferTimeout()))
	needTLS, needDeflate := s.server.TLS != nil, s.server.Deflate
	for {
		first, err := s.stream.first()
		switch {
		case errors.Is(err, io.EOF): // a health check
			return nil
		case err != nil:
			return fmt.Errorf("%w: %w: %s", ErrHandshake, err, checkSettings)
		case needTLS && looksLikeTLS(first):
			needTLS = false
			if err := s.stream.addTLS(tls.Server, accommodateJava(s.server.TLS)); err != nil {
				return fmt.Errorf("%w: %w", ErrTLS, err)
			}
		case needDeflate && looksLikeZlib(first):
			needDeflate = false
			if err := s.stream.addDeflate(zlib.NoCompression); err != nil { // replies are too short to shrink
				return err
			}
		case recognize(first) != "":
			return fmt.Errorf("%w: %s", ErrHandshake, recognize(first))
		case needTLS:
			return fmt.Errorf("%w: the client does not use TLS: ssl must be the same on both sides", ErrHandshake)
		case needDeflate:
			return fmt.Errorf("%w: the client does not use deflate: compression-type must be the same on both sides", ErrHandshake)
		default:
			return nil
		}
	}
}

// accommodateJava keeps Java clients to TLS 1.2, where both sides allow it. Up to Flume 1.9,
// a client drops the records that arrive together with a TLS 1.3 ServerHello.
func accommodateJava(config *tls.Config) *tls.Config {
	const statusRequestV2 = 17 // an extension that only Java sends
	if config.MinVersion > tls.VersionTLS12 || config.GetConfigForClient != nil ||
		config.MaxVersion != 0 && config.MaxVersion < tls.VersionTLS13 {
		return config
	}
	choosing := config.Clone()
	choosing.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if !slices.Contains(hello.Extensions, statusRequestV2) || !slices.Contains(hello.SupportedVersions, tls.VersionTLS12) {
			return config, nil
		}
		older := config.Clone()
		older.MaxVersion = tls.VersionTLS12
		return older, nil
	}
	return choosing
}

func (s *session) serveCall(ctx context.Context) error {
	s.setReadTimeout(ctx, s.server.transferTimeout())
	serial, err := s.packs.next()
	if err != nil {
		return explainRead(err)
	}
	request := s.server.memory.first(s.server.maxRequestSize())
	request, refusal, err := s.readRequest(ctx, request)
	if err == nil {
		s.reply = appendPackHead(s.reply[:0], serial)
		err = s.respond(ctx, request.data, refusal)
	}
	clear(s.events)
	s.server.memory.release(request)
	if err != nil {
		return err
	}
	return s.sendReply(ctx)
}

// readRequest reads the current pack. With a refusal, only its beginning has been kept.
func (s *session) readRequest(ctx context.Context, b *buffer) (request *buffer, refusal, err error) {
	maxSize, budget := s.server.maxRequestSize(), s.server.maxMemory()
	for refusal == nil {
		var complete bool
		if b.data, complete, err = s.packs.fill(b.data); complete || err != nil {
			return b, nil, explainRead(err)
		}
		s.setReadTimeout(ctx, s.server.transferTimeout())
		if s.packs.size > int64(maxSize) {
			refusal = fmt.Errorf("%w: a request is above the limit of %d bytes", ErrTooLarge, maxSize)
		} else if larger := s.server.memory.grow(b, maxSize, budget); larger != nil {
			b = larger
		} else {
			refusal = fmt.Errorf("%w of %d bytes for all requests together", ErrBusy, budget)
		}
	}
	return b, refusal, explainRead(s.packs.discard())
}

// respond runs a request, and appends the response to s.reply.
func (s *session) respond(ctx context.Context, request []byte, refusal error) error {
	c := newCursor(request)
	if !s.connected {
		match, err := readHandshakeRequest(&c)
		if err != nil {
			return cmp.Or(refusal, err)
		}
		s.reply = appendHandshakeResponse(s.reply, match)
		if s.connected = match != matchNone; !s.connected {
			return nil
		}
	}
	c.skipMap()
	name := c.Bytes()
	switch {
	case refusal != nil:
	case c.Failed:
		return fmt.Errorf("%w: a request has no message name", ErrMalformed)
	case string(name) == ping:
		return nil
	case string(name) == appendOne, string(name) == appendMany:
		refusal = s.readEvents(&c, string(name) == appendMany)
	default:
		s.reply = appendRemoteError(s.reply, fmt.Sprintf("no message named %.80q", name))
		return nil
	}
	s.server.report(s.conn.RemoteAddr(), refusal)
	if refusal != nil || len(s.events) > 0 && s.handler(ctx, s.events) != nil {
		s.reply = appendStatus(s.reply, statusFailed)
	} else {
		s.reply = appendStatus(s.reply, statusOK)
	}
	return nil
}

func (s *session) readEvents(c *cursor, array bool) error {
	s.events = s.events[:0]
	if array {
		for n := c.Block(); n > 0; n = c.Block() {
			if len(s.events) == maxBlocks {
				return fmt.Errorf("%w: a call's array has more than %d blocks", ErrTooLarge, maxBlocks)
			}
			s.events = append(s.events, c.span(n))
		}
	} else {
		s.events = append(s.events, c.span(1))
	}
	if c.Failed || len(c.Rest) > 0 {
		return fmt.Errorf("%w in the events of a call", ErrMalformed)
	}
	if c.mostHeaders > MaxHeaders {
		return fmt.Errorf("%w: an event has %d headers, and the limit is %d", ErrTooLarge, c.mostHeaders, MaxHeaders)
	}
	return nil
}

func (s *session) sendReply(ctx context.Context) error {
	setPackSize(s.reply, 0)
	s.piece[0] = s.reply
	s.unsent = s.piece[:]
	_ = s.conn.SetWriteDeadline(time.Now().Add(s.server.transferTimeout()))
	if err := s.stream.write(&s.unsent); err != nil {
		return fmt.Errorf("%w before the reply: %w", ErrDisconnected, err)
	}
	if ctx.Err() != nil {
		_ = s.conn.SetReadDeadline(time.Now().Add(lingerTime))
		_, _ = io.Copy(io.Discard, s.conn)
	}
	return nil
}

func explainRead(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrMalformed), errors.Is(err, ErrTooLarge):
		return fmt.Errorf("%w: %s", err, checkSettings)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("%w in the middle of a request", ErrTimeout)
	}
	return fmt.Errorf("%w in the middle of a request (%s)", ErrDisconnected, err.Error()) // never io.EOF to a caller
}
