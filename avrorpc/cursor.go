package avrorpc

import "flumetail/avrorpc/avrobin"

// cursor reads the values of which Flume's messages are made.
type cursor struct {
	avrobin.Cursor
	// mostHeaders is the most that an event passed over by span has had.
	mostHeaders int
}

func newCursor(data []byte) cursor { return cursor{Rest: data} }

// optional reports whether a value follows in a union of null and one other type.
func (c *cursor) optional() bool {
	branch := c.Long()
	if branch != 0 && branch != 1 {
		c.Fail()
	}
	return branch == 1
}

// skipMap passes over a map of strings or bytes, and returns its number of entries.
func (c *cursor) skipMap() (entries int) {
	for n := c.Block(); n > 0; n = c.Block() {
		entries += int(n)
		for ; n > 0 && !c.Failed; n-- {
			c.Bytes()
			c.Bytes()
		}
	}
	return entries
}

// span passes over count events, and returns them.
func (c *cursor) span(count int64) Span {
	start := c.Rest
	for n := count; n > 0 && !c.Failed; n-- {
		c.mostHeaders = max(c.mostHeaders, c.skipMap())
		c.Bytes()
	}
	size := len(start) - len(c.Rest)
	return Span{Data: start[:size:size], Count: int(count)}
}
