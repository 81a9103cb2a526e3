package source

import (
	"io"
	"time"
)

// gatherTime is how long a steady trickle of lines gathers into one batch.
const gatherTime = 4 * time.Millisecond

// pacedReader passes on the first bytes after a silence at once, and a flood as
// fast as it comes. In between it lets input gather in the kernel, so that no
// line costs a wake-up and a call of its own.
type pacedReader struct {
	in   io.Reader
	next time.Time
}

func (r *pacedReader) Read(p []byte) (int, error) {
	time.Sleep(time.Until(r.next))
	n, err := r.in.Read(p)
	if n < min(len(p), 16<<10) { // a socket may hold less than the buffer even in a flood
		r.next = time.Now().Add(gatherTime)
	}
	return n, err
}
