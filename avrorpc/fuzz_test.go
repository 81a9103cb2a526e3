package avrorpc

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"testing"
	"time"
)

// playback is a connection whose peer has already said all that it will.
type playback struct {
	net.Conn
	in io.Reader
}

func (p playback) Read(b []byte) (int, error)     { return p.in.Read(b) }
func (playback) Write(b []byte) (int, error)      { return len(b), nil }
func (playback) SetReadDeadline(time.Time) error  { return nil }
func (playback) SetWriteDeadline(time.Time) error { return nil }
func (playback) RemoteAddr() net.Addr             { return nil }

func FuzzSpan(f *testing.F) {
	f.Add(span("a", "bc").Data, 2)
	f.Add([]byte("\x01\x08\x02k\x02v\x00\x02b"), 1)
	f.Fuzz(func(t *testing.T, data []byte, count int) {
		s, visited := Span{data, count}, 0
		decodeErr := new(Decoder).Decode(s, func(Event) { visited++ })
		_, _, splitErr := s.Split(count)
		if (decodeErr == nil) != (splitErr == nil) || decodeErr == nil && visited != count {
			t.Fatalf("Decode: %v after %d; Split: %v", decodeErr, visited, splitErr)
		}
	})
}

func FuzzRequests(f *testing.F) {
	f.Add(append(firstCall(appendOne, span("a").Data...), pack(2, []byte("\x00\x16appendBatch\x02\x00\x02a\x00"))...), false)
	f.Add([]byte("\x78\x01\x00\x02\x00\xfd\xff\x00\x00"), true)
	f.Fuzz(func(t *testing.T, data []byte, deflate bool) {
		s := &Server{MaxRequestSize: 20_000, Deflate: deflate}
		_ = s.ServeConn(t.Context(), playback{in: bytes.NewReader(data)}, func(_ context.Context, events []Span) error {
			for _, span := range events {
				if err := new(Decoder).Decode(span, func(Event) {}); err != nil {
					t.Error("the handler got", err)
				}
			}
			return nil
		})
		if lent := s.memory.lent.Load(); lent != 0 {
			t.Fatal(lent, "bytes are still lent")
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add(pack(0, appendHandshakeResponse(nil, matchClient)))
	f.Add(append(pack(2, appendStatus(nil, statusOK)), pack(1, appendRemoteError(nil, "boom"))...))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = shakeHands(newStream(playback{in: bytes.NewReader(data)}, 64, 64))

		var done [3]int
		c := &Client{stream: &stream{in: bufio.NewReader(bytes.NewReader(data))}}
		for i := range done {
			c.calls.add(call{serial: uint32(i + 1), name: appendMany, state: written, done: func(error) { done[i]++ }})
		}
		c.calls.unsent = nil
		c.err = c.readReplies()
		if c.abandonCalls(); done != [3]int{1, 1, 1} {
			t.Fatal("done ran", done, "times")
		}
	})
}
