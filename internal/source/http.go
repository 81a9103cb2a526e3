package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"mime"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/source/jsonevents"
)

type httpSource struct {
	*listener
	maxBody int
	json    jsonevents.Decoder
	ackers  sync.Pool // of *acker
}

// OpenHTTP returns a source that takes events posted as JSON.
func OpenHTTP(cfg *config.HTTP, env Env) (Source, error) {
	l, err := listenTLS(cfg.Listener, cfg.TLS, env)
	if err != nil {
		return nil, err
	}
	s := &httpSource{listener: l, maxBody: cfg.MaxFrameBytes}
	s.ackers.New = func() any { return newAcker(l.intake) }
	return s, nil
}

func (s *httpSource) Run(ctx context.Context) error {
	var conns sync.WaitGroup
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.respond(ctx, w, r) }),
		ReadHeaderTimeout: transferTimeout,
		MaxHeaderBytes:    smallRequest,
		ErrorLog:          log.New(httpErrors{s.listener}, "", 0),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				conns.Add(1)
			case http.StateClosed:
				conns.Done()
			}
		},
	}
	return s.run(ctx, func() {
		_ = server.Serve(s.listener) // fails only because the listener was closed
		conns.Wait()
	})
}

func (s *httpSource) respond(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
	status, err := s.accept(ctx, w, r)
	if err == nil {
		return
	}
	if !undelivered(err) {
		s.report(httpReason(status), r.RemoteAddr, err)
	}
	refuseHTTP(w, r, status, err.Error()+"\n")
}

// refuseHTTP replies at once and then reads the rest of the request, since unread
// input resets the connection, and with it the reply, of a client that is still sending.
func refuseHTTP(w http.ResponseWriter, r *http.Request, status int, reason string) {
	control := http.NewResponseController(w)
	_ = control.EnableFullDuplex()
	w.Header().Set("Connection", "close") // the request may not end where it says
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.Itoa(len(reason)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, reason)
	if control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func httpReason(status int) string {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return "too_large"
	case http.StatusServiceUnavailable:
		return "busy"
	}
	return "malformed"
}

// accept returns a nil error once the request's events are safe.
func (s *httpSource) accept(ctx context.Context, w http.ResponseWriter, r *http.Request) (int, error) {
	switch r.Method {
	case http.MethodPost, http.MethodGet:
	case http.MethodTrace, http.MethodOptions:
		return http.StatusForbidden, errors.New("send events with POST")
	default:
		w.Header().Set("Allow", "GET, POST")
		return http.StatusMethodNotAllowed, errors.New("send events with POST")
	}
	charset, err := requestCharset(r.Header.Get("Content-Type"))
	if err != nil {
		return http.StatusInternalServerError, err // Flume's status
	}
	body := s.memory.buffer(int(r.ContentLength))
	defer s.memory.recycle(body)
	reserved, err := s.read(ctx, w, r, body)
	defer s.memory.release(reserved)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the request is above maxFrameBytes (%d)", s.maxBody)
	}
	if err == nil {
		a, _ := s.ackers.Get().(*acker)
		defer s.ackers.Put(a)
		_, err = a.deliver(ctx, func(b *event.Batch) error { return s.decode(body.Bytes(), charset, b) })
	}
	if undelivered(err) || errors.Is(err, errBusy) || ctx.Err() != nil {
		return http.StatusServiceUnavailable, err
	}
	return http.StatusBadRequest, err
}

// read fills body, and returns how much of the memory budget it has taken.
func (s *httpSource) read(ctx context.Context, w http.ResponseWriter, r *http.Request, body *bytes.Buffer) (int, error) {
	if r.ContentLength > int64(s.maxBody) {
		return 0, &http.MaxBytesError{Limit: int64(s.maxBody)}
	}
	in := http.MaxBytesReader(w, r.Body, int64(s.maxBody))
	if _, err := io.CopyN(body, in, smallRequest); errors.Is(err, io.EOF) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	size := int(r.ContentLength)
	if size < 0 {
		size = s.maxBody
	}
	if err := s.memory.reserve(ctx, size); err != nil {
		return 0, err
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
	body.Grow(max(int(r.ContentLength)-body.Len(), 0) + bytes.MinRead)
	_, err := body.ReadFrom(in)
	s.memory.shrink(size, body.Len()) // a chunked request's size is known only now
	return body.Len(), err
}

// decode fills b. As in Flume, bodies keep the request's character set.
func (s *httpSource) decode(request []byte, charset encoding.Encoding, b *event.Batch) error {
	if charset == nil {
		return s.json.Decode(request, b)
	}
	text, err := charset.NewDecoder().Bytes(request)
	if err == nil {
		err = s.json.Decode(text, b)
	}
	encoder := charset.NewEncoder()
	for i, body := range b.Bodies {
		if err == nil && len(body) > 0 {
			b.Bodies[i], err = encoder.Bytes(body)
		}
	}
	return err
}

// requestCharset returns nil for UTF-8.
func requestCharset(contentType string) (encoding.Encoding, error) {
	_, parameters, _ := mime.ParseMediaType(contentType)
	switch name := parameters["charset"]; strings.ToLower(name) {
	case "", "utf-8", "utf8":
		return nil, nil
	case "utf-16":
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	case "utf-32":
		return javaUTF32{utf32.UTF32(utf32.BigEndian, utf32.UseBOM)}, nil
	default:
		return nil, fmt.Errorf("character set %.40q is not supported; use UTF-8, UTF-16 or UTF-32", name)
	}
}

// javaUTF32 reads a byte order mark and writes none.
type javaUTF32 struct{ encoding.Encoding }

func (javaUTF32) NewEncoder() *encoding.Encoder {
	return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM).NewEncoder()
}

// httpErrors takes what package http logs, such as a failed TLS handshake.
type httpErrors struct{ *listener }

func (l httpErrors) Write(line []byte) (int, error) {
	l.report("connection", "", errors.New(string(bytes.TrimSpace(line))))
	return len(line), nil
}
