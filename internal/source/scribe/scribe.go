// Package scribe reads and answers calls of Scribe's one Thrift method, Log.
package scribe

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/thrift/lib/go/thrift"

	"flumetail/internal/event"
)

// Result is Scribe's answer to a call.
type Result int32

// The results of Log.
const (
	OK Result = iota
	TryLater
)

const (
	// LengthSize is the size of the big-endian length before each frame and string.
	LengthSize = 4
	// MaxEntries bounds the memory that a frame of tiny entries can take.
	MaxEntries = 1 << 18

	entriesField  = 1
	categoryField = 1
	messageField  = 2
)

var errUnknownMethod = errors.New("unknown method")

// Codec decodes the calls of one connection, and encodes the reply to the latest.
type Codec struct {
	frame, reply *thrift.TMemoryBuffer
	in, out      *thrift.TBinaryProtocol

	method   string
	sequence int32
}

// NewCodec returns a Codec for frames of up to maxFrame bytes.
func NewCodec(maxFrame int32) *Codec {
	// Flume accepts both kinds of message header, and writes the unversioned one.
	config := &thrift.TConfiguration{MaxMessageSize: maxFrame, TBinaryStrictWrite: new(false)}
	c := &Codec{frame: thrift.NewTMemoryBuffer(), reply: thrift.NewTMemoryBuffer()}
	c.in = thrift.NewTBinaryProtocolConf(c.frame, config)
	c.out = thrift.NewTBinaryProtocolConf(c.reply, config)
	return c
}

// Decode adds the entries of a call to b, which then refers to the frame's memory.
// The start of a frame is enough for a reply to find its call.
func (c *Codec) Decode(ctx context.Context, frame []byte, b *event.Batch) (err error) {
	*c.frame.Buffer = *bytes.NewBuffer(frame)
	defer func() { *c.frame.Buffer = bytes.Buffer{} }() // an idle connection holds no frame
	if c.method, _, c.sequence, err = c.in.ReadMessageBegin(ctx); err != nil {
		return fmt.Errorf("not Thrift's binary protocol: %w", err)
	}
	if c.method != "Log" {
		return fmt.Errorf("%w %.40q", errUnknownMethod, c.method)
	}
	found := false
	err = c.fields(func(id int16, kind thrift.TType) error {
		if id != entriesField || kind != thrift.LIST {
			return c.in.Skip(ctx, kind)
		}
		found = true
		return c.entries(ctx, b)
	})
	switch {
	case err != nil:
		return fmt.Errorf("malformed Log call: %w", err)
	case !found:
		return errors.New("malformed Log call: no list of entries")
	}
	return nil
}

// field begins a struct's next field, or gives thrift.STOP at its end. It and text
// read the frame themselves: through the library they took a fifth of the agent's time.
func (c *Codec) field() (id int16, kind thrift.TType, err error) {
	switch head := c.frame.Bytes(); {
	case len(head) > 0 && head[0] == thrift.STOP:
		c.frame.Next(1)
		return 0, thrift.STOP, nil
	case len(head) >= 3:
		c.frame.Next(3)
		return int16(binary.BigEndian.Uint16(head[1:])), thrift.TType(head[0]), nil
	}
	return 0, thrift.STOP, io.ErrUnexpectedEOF
}

func (c *Codec) fields(read func(id int16, kind thrift.TType) error) error {
	for {
		id, kind, err := c.field()
		if kind == thrift.STOP {
			return err
		}
		if err := read(id, kind); err != nil {
			return err
		}
	}
}

func (c *Codec) entries(ctx context.Context, b *event.Batch) error {
	kind, count, err := c.in.ReadListBegin(ctx)
	switch {
	case err != nil:
		return err
	case kind != thrift.STRUCT && count > 0:
		return fmt.Errorf("entries of type %v", kind)
	case count > MaxEntries-b.Len():
		return fmt.Errorf("more than %d entries", MaxEntries)
	}
	for range count {
		i := b.Add(nil)
		err := c.fields(func(id int16, kind thrift.TType) error {
			if id != categoryField && id != messageField {
				return c.in.Skip(ctx, kind)
			}
			text, err := c.text(kind)
			if id == categoryField {
				b.Set(i, "category", text)
			} else {
				b.Bodies[i] = text
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// text is ReadBinary without the copy.
func (c *Codec) text(kind thrift.TType) ([]byte, error) {
	if kind != thrift.STRING {
		return nil, fmt.Errorf("a category or message of type %v", kind)
	}
	length := c.frame.Next(LengthSize)
	if len(length) < LengthSize {
		return nil, io.ErrUnexpectedEOF
	}
	size := int32(binary.BigEndian.Uint32(length))
	if size < 0 || int(size) > c.frame.Len() {
		return nil, fmt.Errorf("a string of %d bytes where %d remain", size, c.frame.Len())
	}
	return c.frame.Next(int(size)), nil
}

// Reply returns the frame that answers the latest call. It is valid until the next.
func (c *Codec) Reply(ctx context.Context, result Result) []byte {
	c.begin(ctx, thrift.REPLY)
	_ = c.out.WriteFieldBegin(ctx, "success", thrift.I32, 0)
	_ = c.out.WriteI32(ctx, int32(result))
	_ = c.out.WriteFieldStop(ctx)
	return c.end()
}

// Refuse is like Reply for a call that would fail again, and raises an exception in the client.
func (c *Codec) Refuse(ctx context.Context, cause error) []byte {
	var kind int32 = thrift.PROTOCOL_ERROR
	if errors.Is(cause, errUnknownMethod) {
		kind = thrift.UNKNOWN_METHOD
	}
	c.begin(ctx, thrift.EXCEPTION)
	_ = thrift.NewTApplicationException(kind, cause.Error()).Write(ctx, c.out)
	return c.end()
}

// begin starts a reply. It is written to memory, which cannot fail.
func (c *Codec) begin(ctx context.Context, kind thrift.TMessageType) {
	const maxMethod = 256
	c.reply.Reset()
	_ = c.out.WriteI32(ctx, 0)
	_ = c.out.WriteMessageBegin(ctx, c.method[:min(len(c.method), maxMethod)], kind, c.sequence)
	c.method = ""
}

func (c *Codec) end() []byte {
	frame := c.reply.Bytes()
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-LengthSize))
	return frame
}
