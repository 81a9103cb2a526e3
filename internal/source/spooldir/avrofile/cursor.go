package avrofile

import "encoding/binary"

// maxDepth limits the nesting of values, which a recursive schema leaves open.
const maxDepth = 10000

// cursor walks over Avro's binary encoding. After a failure it yields zeros.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) fail() { c.data, c.failed = nil, true }

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.data)) {
		c.fail()
		return nil
	}
	taken := c.data[:n:n]
	c.data = c.data[n:]
	return taken
}

func (c *cursor) long() int64 {
	value, n := binary.Varint(c.data)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.data = c.data[n:]
	return value
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// items returns the length of an array's or map's next run, and 0 at its end.
func (c *cursor) items() int64 {
	count := c.long()
	if count < 0 {
		c.long() // the run's size in bytes
		return -count
	}
	return count
}

// skip passes over one value.
func (c *cursor) skip(s *shape, depth int) {
	if c.failed || depth > maxDepth {
		c.fail()
		return
	}
	switch s.kind {
	case fixedSize:
		c.take(s.size)
	case varint:
		c.long()
	case sized:
		c.bytes()
	case sequence:
		for _, part := range s.parts {
			if c.skip(part, depth+1); c.failed {
				return
			}
		}
	case choice:
		if branch := c.long(); branch >= 0 && branch < int64(len(s.parts)) {
			c.skip(s.parts[branch], depth+1)
		} else {
			c.fail()
		}
	case repeated:
		for count := c.items(); count > 0; count = c.items() {
			for ; count > 0 && !c.failed && !s.parts[0].empty(); count-- {
				c.skip(s.parts[0], depth+1)
			}
		}
	}
}
