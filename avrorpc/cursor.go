package avrorpc

import "encoding/binary"

// cursor reads Avro's binary encoding in place. A read past the end, or of a
// negative length, sets bad; every later read then gives zero.
type cursor struct {
	rest []byte
	bad  bool
	// mostHeaders is the most that an event passed over by span has had.
	mostHeaders int
}

func (c *cursor) fail() { c.rest, c.bad = nil, true }

func (c *cursor) long() int64 {
	value, size := binary.Varint(c.rest)
	if size <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return value
}

func (c *cursor) fixed(size int64) []byte {
	if size < 0 || size > int64(len(c.rest)) {
		c.fail()
		return nil
	}
	value := c.rest[:size:size]
	c.rest = c.rest[size:]
	return value
}

func (c *cursor) bytes() []byte { return c.fixed(c.long()) }

// block returns the number of items in the next block of a map or array, or zero at its end.
func (c *cursor) block() int {
	count := c.long()
	if count < 0 {
		count = -count
		c.long() // the block's size in bytes
	}
	if count < 0 || count > int64(len(c.rest)) { // no item of ours is empty
		c.fail()
		return 0
	}
	return int(count)
}

// skipMap passes over a map of strings or bytes, and returns its number of entries.
func (c *cursor) skipMap() (entries int) {
	for n := c.block(); n > 0; n = c.block() {
		entries += n
		for ; n > 0 && !c.bad; n-- {
			c.bytes()
			c.bytes()
		}
	}
	return entries
}

// span passes over count events, and returns them.
func (c *cursor) span(count int) Span {
	start := c.rest
	for n := count; n > 0 && !c.bad; n-- {
		c.mostHeaders = max(c.mostHeaders, c.skipMap())
		c.bytes()
	}
	size := len(start) - len(c.rest)
	return Span{Data: start[:size:size], Count: count}
}
