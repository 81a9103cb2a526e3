package source

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/source/scribe"
)

// scribeHead is enough of a call to address a reply to it.
const scribeHead = 256

type scribeSource struct {
	*listener
	maxFrame int
	calls    sync.Pool // of *scribeCall
}

// scribeCall is the memory for one call, which an idle connection does not hold.
type scribeCall struct {
	frame []byte
	batch event.Batch
}

// OpenScribe returns a source that answers Scribe's Log calls.
func OpenScribe(cfg *config.Scribe, env Env) (Source, error) {
	l, err := listen(cfg.Listener, nil, env)
	if err != nil {
		return nil, err
	}
	s := &scribeSource{listener: l, maxFrame: cfg.MaxFrameBytes}
	s.calls.New = func() any { return new(scribeCall) }
	return s, nil
}

func (s *scribeSource) Run(ctx context.Context) error {
	return s.serve(ctx, func(ctx context.Context, c net.Conn) error {
		client := scribeClient{s, c, bufio.NewReader(c), scribe.NewCodec(int32(s.maxFrame)), newAcker(s.env)}
		for {
			reply, err := client.answer(ctx)
			if err != nil {
				return err
			}
			if _, err := c.Write(reply); err != nil {
				return err
			}
		}
	})
}

type scribeClient struct {
	source *scribeSource
	conn   net.Conn
	in     *bufio.Reader
	codec  *scribe.Codec
	acker  *acker
}

// answer reads a call and returns its reply. An error ends the connection.
func (c *scribeClient) answer(ctx context.Context) ([]byte, error) {
	var length [scribe.LengthSize]byte
	if _, err := io.ReadFull(c.in, length[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(length[:])))
	switch {
	case size < 0:
		return nil, errors.New("the client does not use Thrift's framed transport")
	case size > c.source.maxFrame:
		err := fmt.Errorf("a call of %d bytes is above maxReadBufferBytes (%d)", size, c.source.maxFrame)
		c.source.report("too_large", c.conn.RemoteAddr().String(), err)
		return c.skip(ctx, size, func() []byte { return c.codec.Refuse(ctx, err) })
	}
	if err := c.source.reserve(ctx, size); err != nil {
		c.source.report("busy", c.conn.RemoteAddr().String(), err)
		return c.skip(ctx, size, func() []byte { return c.codec.Reply(ctx, scribe.TryLater) })
	}
	defer c.source.release(size)

	call, _ := c.source.calls.Get().(*scribeCall)
	defer c.source.calls.Put(call)
	call.batch.Reset()
	call.frame = slices.Grow(call.frame[:0], size)[:size]
	if err := c.transfer(func() error { _, err := io.ReadFull(c.in, call.frame); return err }); err != nil {
		return nil, err
	}
	if err := c.codec.Decode(ctx, call.frame, &call.batch); err != nil {
		c.source.report("malformed", c.conn.RemoteAddr().String(), err)
		return c.codec.Refuse(ctx, err), nil
	}
	if _, err := c.acker.deliver(ctx, &call.batch); err != nil {
		return c.codec.Reply(ctx, scribe.TryLater), nil
	}
	return c.codec.Reply(ctx, scribe.OK), nil
}

// skip passes over a call without holding it, so that its sender can read a reply.
func (c *scribeClient) skip(ctx context.Context, size int, reply func() []byte) ([]byte, error) {
	err := c.transfer(func() error {
		head, _ := c.in.Peek(min(size, scribeHead))
		_ = c.codec.Decode(ctx, head, new(event.Batch)) // fails, but learns which call this is
		_, err := c.in.Discard(size)
		return err
	})
	return reply(), err
}

func (c *scribeClient) transfer(read func() error) error {
	return errors.Join(
		c.conn.SetReadDeadline(time.Now().Add(transferTimeout)),
		read(),
		c.conn.SetReadDeadline(time.Time{}),
	)
}
