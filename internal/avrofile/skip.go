package avrofile

import "flumetail/avrorpc/avrobin"

// maxDepth limits the nesting of values, which a recursive schema leaves open.
const maxDepth = 10000

// skip passes over one value.
func skip(c *avrobin.Cursor, s *shape, depth int) {
	if c.Failed || depth > maxDepth {
		c.Fail()
		return
	}
	switch s.kind {
	case fixedSize:
		c.Fixed(s.size)
	case varint:
		c.Long()
	case sized:
		c.Bytes()
	case sequence:
		for _, part := range s.parts {
			if skip(c, part, depth+1); c.Failed {
				return
			}
		}
	case choice:
		if branch := c.Long(); branch >= 0 && branch < int64(len(s.parts)) {
			skip(c, s.parts[branch], depth+1)
		} else {
			c.Fail()
		}
	case repeated:
		for count := c.Block(); count > 0; count = c.Block() {
			for ; count > 0 && !c.Failed && !s.parts[0].empty(); count-- {
				skip(c, s.parts[0], depth+1)
			}
		}
	}
}
