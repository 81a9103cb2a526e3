// Package avrobin reads Avro's binary encoding in place, and checks every length.
package avrobin

import "encoding/binary"

// Cursor reads one value after another. A read past the end, or of a negative
// length, sets Failed; every later read then gives zero.
type Cursor struct {
	Rest   []byte
	Failed bool
}

// Fail ends the reading, as for a value that the caller finds wrong.
func (c *Cursor) Fail() { c.Rest, c.Failed = nil, true }

// Long reads an int, a long, an enum or a union's branch.
func (c *Cursor) Long() int64 {
	value, size := binary.Varint(c.Rest)
	if size <= 0 {
		c.Fail()
		return 0
	}
	c.Rest = c.Rest[size:]
	return value
}

// Fixed reads size bytes, without a copy.
func (c *Cursor) Fixed(size int64) []byte {
	if size < 0 || size > int64(len(c.Rest)) {
		c.Fail()
		return nil
	}
	value := c.Rest[:size:size]
	c.Rest = c.Rest[size:]
	return value
}

// Bytes reads bytes or a string, without a copy.
func (c *Cursor) Bytes() []byte { return c.Fixed(c.Long()) }

// Block returns the number of items in the next block of a map or array, or zero at
// its end. Items may be empty, so the data does not bound that number: a loop over
// them must stop once the cursor has failed.
func (c *Cursor) Block() int64 {
	count := c.Long()
	if count < 0 {
		count = -count
		c.Long() // the block's size in bytes
	}
	if count < 0 || c.Failed { // the least long has no opposite
		c.Fail()
		return 0
	}
	return count
}
