//go:build soak && linux

package soak

import (
	"context"
	"net"
	"sync"
	"testing"

	. "flumetail/internal/testkit"
)

// A link forwards connections to a collector, and can stall or cut them.
type link struct {
	port int
	flow sync.RWMutex // while it is locked, no byte passes

	mu     sync.Mutex // guards the fields below
	intact context.Context
	sever  context.CancelFunc
}

func newLink(t *testing.T, to int) *link {
	l := &link{port: FreePort(t), sever: func() {}}
	l.cut()
	listener, err := net.Listen("tcp", Address(l.port))
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close(); l.cut() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go l.join(conn, to)
		}
	}()
	return l
}

// cut closes every connection that is open now.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sever()
	l.intact, l.sever = context.WithCancel(context.Background())
}

func (l *link) join(near net.Conn, to int) {
	defer near.Close()
	far, err := net.Dial("tcp", Address(to))
	if err != nil {
		return
	}
	defer far.Close()
	l.mu.Lock()
	open, closed := context.WithCancel(l.intact)
	l.mu.Unlock()
	go l.forward(far, near, closed)
	go l.forward(near, far, closed)
	<-open.Done()
}

func (l *link) forward(to, from net.Conn, closed func()) {
	defer closed()
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		l.flow.RLock()
		l.flow.RUnlock() //nolint:staticcheck // only waits out a stall
		if err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}
