package avrorpc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A pack frames one message for Avro's Netty transport. Where its buffers are cut means nothing.
//
//	serial:int32  count:int32  count × (length:int32 bytes)
const (
	packHeadSize = 12      // with the length of the first buffer
	maxBuffers   = 1 << 20 // Java's hold 8 KiB each
)

// appendPackHead starts a pack of one buffer, whose length setPackSize fills in.
func appendPackHead(dst []byte, serial uint32) []byte {
	return append(binary.BigEndian.AppendUint32(dst, serial), 0, 0, 0, 1, 0, 0, 0, 0)
}

// setPackSize records that the message is what follows the head in pack, and more bytes after that.
func setPackSize(pack []byte, more int) {
	binary.BigEndian.PutUint32(pack[packHeadSize-4:], uint32(len(pack)-packHeadSize+more))
}

// packReader reads the message of one pack after another.
type packReader struct {
	in    *bufio.Reader
	limit int64 // on a message's size

	buffers uint32 // not yet begun
	unread  int    // of the current buffer
	size    int64  // of the buffers begun
}

// next starts a pack. It returns io.EOF if the stream ends between packs.
func (p *packReader) next() (serial uint32, err error) {
	if _, err := p.in.Peek(1); err != nil {
		return 0, err
	}
	if serial, err = p.word(); err != nil {
		return 0, err
	}
	if p.buffers, err = p.word(); err != nil {
		return 0, err
	}
	if p.buffers > maxBuffers {
		return 0, fmt.Errorf("%w: the peer announced %d buffers", ErrMalformed, p.buffers)
	}
	p.unread, p.size = 0, 0
	return serial, nil
}

// more reports whether the current message has unread bytes.
func (p *packReader) more() (bool, error) {
	for ; p.unread == 0 && p.buffers > 0; p.buffers-- {
		length, err := p.word()
		if err != nil {
			return false, err
		}
		if p.size += int64(length); p.size > p.limit {
			return false, fmt.Errorf("%w: the peer announced %d bytes, and the limit is %d", ErrTooLarge, p.size, p.limit)
		}
		p.unread = int(length)
	}
	return p.unread > 0, nil
}

// fill appends the current message to dst until it is complete or dst is at its capacity.
func (p *packReader) fill(dst []byte) (filled []byte, complete bool, err error) {
	for {
		more, err := p.more()
		if !more || len(dst) == cap(dst) {
			return dst, !more && err == nil, err
		}
		n, err := io.ReadFull(p.in, dst[len(dst):][:min(p.unread, cap(dst)-len(dst))])
		dst, p.unread = dst[:len(dst)+n], p.unread-n
		if err != nil {
			return dst, false, unexpected(err)
		}
	}
}

// discard skips the rest of the current message.
func (p *packReader) discard() error {
	for {
		if more, err := p.more(); !more {
			return err
		}
		if _, err := p.in.Discard(p.unread); err != nil {
			return unexpected(err)
		}
		p.unread = 0
	}
}

// read reads a whole pack into buffer, which grows only as bytes arrive.
func (p *packReader) read(buffer []byte) (serial uint32, message []byte, err error) {
	serial, err = p.next()
	message = buffer[:0]
	for complete := false; err == nil && !complete; {
		message, complete, err = p.fill(append(message, 0)[:len(message)])
	}
	return serial, message, err
}

func (p *packReader) word() (uint32, error) {
	data, err := p.in.Peek(4)
	if err != nil {
		return 0, unexpected(err)
	}
	value := binary.BigEndian.Uint32(data)
	_, err = p.in.Discard(4)
	return value, err
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
