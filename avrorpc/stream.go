package avrorpc

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

const tlsRecordSize = 16 << 10

// stream is a socket with TLS and deflate stacked on it, in either order.
// One goroutine may read while another writes.
type stream struct {
	top    net.Conn
	in     *bufio.Reader // reads top
	layers []*layer      // lowest first
	// Sizes of buffers: a client writes much and reads little, a server the reverse.
	readSize, writeSize int
}

func newStream(socket net.Conn, readSize, writeSize int) *stream {
	return &stream{top: socket, in: bufio.NewReaderSize(socket, readSize), readSize: readSize, writeSize: writeSize}
}

// addDeflate stacks one zlib stream in each direction.
func (s *stream) addDeflate(level int) error {
	if len(s.layers) == 0 {
		s.addBuffer(s.writeSize)
	}
	out, err := zlib.NewWriterLevel(s.top, level)
	if err != nil {
		return fmt.Errorf("compression level: %w", err)
	}
	s.in = bufio.NewReaderSize(&inflater{from: s.in}, s.readSize)
	s.add(out)
	return nil
}

// addTLS stacks a TLS client or server, and runs its handshake.
func (s *stream) addTLS(side func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) error {
	if len(s.layers) == 0 {
		s.addBuffer(s.writeSize) // saves a system call for each record
	}
	conn := side(s.top, config)
	s.top, s.in = conn, bufio.NewReaderSize(conn, s.readSize)
	s.addBuffer(min(s.writeSize, tlsRecordSize)) // saves a record for each small piece
	return conn.Handshake()
}

func (s *stream) addBuffer(size int) { s.add(bufio.NewWriterSize(s.top, size)) }

func (s *stream) add(out flushWriter) {
	l := &layer{Conn: s.top, in: s.in, out: out}
	s.top, s.layers = l, append(s.layers, l)
}

// write sends pieces, and consumes them. On a bare socket that is one writev, with no copy.
func (s *stream) write(pieces *net.Buffers) error {
	for _, l := range s.layers {
		l.hold()
	}
	_, err := pieces.WriteTo(s.top)
	for _, l := range slices.Backward(s.layers) {
		if err == nil {
			err = l.release()
		}
	}
	return err
}

// first waits for the peer to begin, and returns the bytes that have come without consuming them.
func (s *stream) first() ([]byte, error) {
	if _, err := s.in.Peek(2); err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

type flushWriter interface {
	io.Writer
	Flush() error
}

// layer is a connection that flushes every write, unless it is held. TLS writes
// by itself in its handshake and while it reads, and must not wait for a flush.
type layer struct {
	net.Conn
	in io.Reader

	mu   sync.Mutex // guards out and held
	out  flushWriter
	held bool
}

func (l *layer) Read(p []byte) (int, error) { return l.in.Read(p) }

func (l *layer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	n, err := l.out.Write(p)
	if err == nil && !l.held {
		err = l.out.Flush()
	}
	return n, err
}

func (l *layer) hold() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = true
}

func (l *layer) release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = false
	return l.out.Flush()
}

// inflater starts at its first read, since making a zlib reader waits for the peer's header.
type inflater struct {
	from *bufio.Reader
	zlib io.Reader
}

func (i *inflater) Read(p []byte) (int, error) {
	if i.zlib == nil {
		reader, err := zlib.NewReader(i.from)
		if err != nil {
			return 0, err
		}
		i.zlib = reader
	}
	n, err := i.zlib.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) { // peers hang up without ending the stream
		err = io.EOF
	}
	return n, err
}
