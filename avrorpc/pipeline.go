package avrorpc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"
)

// Calls join one write until it has this size. No call is done before its write
// has ended, so a longer one could keep a reply waiting.
const coalesceSize = 256 << 10

// writeCalls is the client's only writer. It returns when the connection fails.
func (c *Client) writeCalls() {
	var calls []*call
	var out requests
	for {
		var err error
		if calls, err = c.takeQueued(calls[:0]); err != nil {
			return
		}
		if len(calls) == 0 {
			<-c.wake
			continue
		}
		err = c.stream.write(out.encode(calls))
		c.markWritten(calls)
		if err != nil {
			// The reader fails the connection, after the replies that have already come.
			_ = c.socket.SetReadDeadline(time.Now().Add(time.Second))
			return
		}
	}
}

func (c *Client) takeQueued(calls []*call) ([]*call, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for size := 0; c.err == nil && c.calls.unsent != nil && size < coalesceSize; {
		call := c.calls.unsent
		call.state, c.calls.unsent = writing, call.next
		calls, size = append(calls, call), size+packHeadSize+sizeOf(call.events)
	}
	return calls, c.err
}

func (c *Client) markWritten(calls []*call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, call := range calls {
		if call.state == answered {
			c.complete(call)
		} else {
			call.state = written
		}
	}
}

// readReplies is the client's only reader. It returns when the connection fails.
func (c *Client) readReplies() error {
	packs := packReader{in: c.stream.in, limit: maxReplySize}
	var buffer []byte
	for {
		serial, reply, err := packs.read(buffer)
		switch {
		case errors.Is(err, ErrMalformed), errors.Is(err, ErrTooLarge):
			return err
		case err != nil:
			return fmt.Errorf("%w: %w", ErrDisconnected, err)
		}
		if err := c.answer(serial, reply); err != nil {
			return err
		}
		buffer = reply
	}
}

func (c *Client) answer(serial uint32, reply []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := c.calls.awaiting(serial)
	if call == nil {
		return fmt.Errorf("%w: a reply to call %d, which is not in flight", ErrMalformed, serial)
	}
	if call.name != ping {
		var valid bool
		if valid, call.outcome = readStatus(reply); !valid {
			return fmt.Errorf("%w: the reply %.40q is not a status", ErrMalformed, reply)
		}
	}
	if call.state == writing {
		call.state = answered
	} else {
		c.complete(call)
	}
	return nil
}

// requests lays calls out for one write, with their events left in place.
type requests struct {
	framing []byte
	pieces  net.Buffers
	unsent  net.Buffers // a view of pieces for the write to consume
}

func (r *requests) encode(calls []*call) *net.Buffers {
	r.framing, r.pieces = r.framing[:0], r.pieces[:0]
	from := 0 // of the framing that is not yet a piece
	for _, call := range calls {
		start, tail := len(r.framing), 0
		r.framing = appendBytes(append(appendPackHead(r.framing, call.serial), end), call.name)
		if call.name == appendMany {
			if count := Count(call.events); count > 0 {
				r.framing = binary.AppendVarint(r.framing, int64(count))
			}
			tail = 1
		}
		setPackSize(r.framing[start:], sizeOf(call.events)+tail)
		r.pieces, from = append(r.pieces, r.framing[from:]), len(r.framing)
		for _, s := range call.events {
			r.pieces = append(r.pieces, s.Data)
		}
		if tail > 0 {
			r.framing = append(r.framing, end)
		}
	}
	r.pieces = append(r.pieces, r.framing[from:])
	r.unsent = r.pieces
	return &r.unsent
}
