package sink

import (
	"errors"
	"sync"

	"flumetail/avrorpc"
)

var errClosed = errors.New("the sink was closed")

// call is one Send that has yet to be started.
type call struct {
	events []avrorpc.Span
	done   func(error)
}

func finish(calls []call, err error) {
	for _, c := range calls {
		c.done(err)
	}
}

// queue hands calls from Send to a sink's goroutine.
type queue struct {
	ready chan struct{} // signals that there are calls to take

	mu     sync.Mutex // guards the rest
	calls  []call
	closed bool
}

func newQueue() *queue { return &queue{ready: make(chan struct{}, 1)} }

func (q *queue) add(c call) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		go c.done(errClosed)
		return
	}
	q.calls = append(q.calls, c)
	select {
	case q.ready <- struct{}{}:
	default:
	}
}

// take returns all calls, and keeps the memory of spare for those to come.
func (q *queue) take(spare []call) []call {
	clear(spare)
	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case <-q.ready:
	default:
	}
	calls := q.calls
	q.calls = spare[:0]
	return calls
}

// close fails the calls that wait, and all later ones.
func (q *queue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	finish(q.take(nil), errClosed)
}
