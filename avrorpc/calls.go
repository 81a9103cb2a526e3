package avrorpc

// call is a request from Go until its done runs.
type call struct {
	serial uint32
	name   string
	events []Span
	done   func(error)

	state   callState
	outcome error
	next    *call
}

type callState int

const (
	queued   callState = iota
	writing            // the writer is reading its events
	answered           // the reply overtook the writer, which will complete it
	written
)

// callList holds calls in the order in which they were made. It recycles them,
// and finds one in constant time when replies come in order.
type callList struct {
	first, last *call
	unsent      *call // the first that is still queued
	spare       *call
}

func (l *callList) add(value call) {
	c := l.spare
	if c == nil {
		c = new(call)
	}
	l.spare = c.next
	*c = value
	if l.last == nil {
		l.first = c
	} else {
		l.last.next = c
	}
	l.last = c
	if l.unsent == nil {
		l.unsent = c
	}
}

// awaiting returns the call that a reply with this serial may answer, or nil.
func (l *callList) awaiting(serial uint32) *call {
	for c := l.first; c != l.unsent; c = c.next {
		if c.serial == serial && c.state != answered {
			return c
		}
	}
	return nil
}

// remove takes out a call that is no longer queued, and recycles it.
func (l *callList) remove(c *call) {
	var previous *call
	link := &l.first
	for *link != c {
		previous, link = *link, &(*link).next
	}
	*link = c.next
	if l.last == c {
		l.last = previous
	}
	*c = call{next: l.spare}
	l.spare = c
}
