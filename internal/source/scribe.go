package source

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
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
}

// OpenScribe returns a source that answers Scribe's Log calls.
func OpenScribe(cfg *config.Scribe, env Env) (Source, error) {
	l, err := listen(cfg.Listener, nil, env)
	if err != nil {
		return nil, err
	}
	return &scribeSource{listener: l, maxFrame: cfg.MaxFrameBytes}, nil
}

func (s *scribeSource) Run(ctx context.Context) error {
	return s.serve(ctx, func(ctx context.Context, c net.Conn) error {
		client := scribeClient{s, c, bufio.NewReader(c), scribe.NewCodec(int32(s.maxFrame)), newAcker(s.intake)}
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
	memory := c.source.memory
	if err := memory.reserve(ctx, size); err != nil {
		c.source.report("busy", c.conn.RemoteAddr().String(), err)
		return c.skip(ctx, size, func() []byte { return c.codec.Reply(ctx, scribe.TryLater) })
	}
	defer memory.release(size)
	buffer := memory.buffer(size)
	defer memory.recycle(buffer)
	buffer.Grow(size)
	frame := buffer.AvailableBuffer()[:size]
	if err := c.transfer(func() error { _, err := io.ReadFull(c.in, frame); return err }); err != nil {
		return nil, err
	}
	return c.deliver(ctx, frame), nil
}

// deliver returns the reply to a call, once its entries are safe or cannot be.
func (c *scribeClient) deliver(ctx context.Context, frame []byte) []byte {
	_, err := c.acker.deliver(ctx, func(b *event.Batch) error { return c.codec.Decode(ctx, frame, b) })
	switch {
	case err == nil:
		return c.codec.Reply(ctx, scribe.OK)
	case undelivered(err):
		c.address(ctx, frame) // it may not have had its turn
		return c.codec.Reply(ctx, scribe.TryLater)
	}
	c.source.report("malformed", c.conn.RemoteAddr().String(), err)
	return c.codec.Refuse(ctx, err)
}

// address makes the next reply answer the call that frame begins.
func (c *scribeClient) address(ctx context.Context, frame []byte) {
	_ = c.codec.Decode(ctx, frame[:min(len(frame), scribeHead)], new(event.Batch))
}

// skip passes over a call without holding it, so that its sender can read a reply.
func (c *scribeClient) skip(ctx context.Context, size int, reply func() []byte) ([]byte, error) {
	err := c.transfer(func() error {
		head, _ := c.in.Peek(min(size, scribeHead))
		c.address(ctx, head)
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
