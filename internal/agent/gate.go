package agent

import (
	"context"
	"sync"

	"flumetail/internal/event"
)

// gate is the Output of a source that can outlive its router. It starts shut, and
// while it is shut its callers wait.
type gate struct {
	mu     sync.RWMutex // held for reading during each call that does not block
	out    event.Output // nil while shut
	opened chan struct{}
}

func newGate() *gate { return &gate{opened: make(chan struct{})} }

// open leads a shut gate to out.
func (g *gate) open(out event.Output) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.out = out
	close(g.opened)
}

// shut returns once nothing more will reach the present Output.
func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.out != nil {
		g.out, g.opened = nil, make(chan struct{})
	}
}

// enter waits until the gate is open, and keeps it open until leave.
func (g *gate) enter() event.Output {
	for {
		g.mu.RLock()
		if g.out != nil {
			return g.out
		}
		opened := g.opened
		g.mu.RUnlock()
		<-opened
	}
}

func (g *gate) leave() { g.mu.RUnlock() }

func (g *gate) peek() (event.Output, <-chan struct{}) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return g.out, g.opened
}

func (g *gate) Send(b *event.Batch, safe func(events int)) {
	defer g.leave()
	g.enter().Send(b, safe)
}

func (g *gate) MarkUnrepeatable(stream uint64) {
	defer g.leave()
	g.enter().MarkUnrepeatable(stream)
}

func (g *gate) Withdraw(stream uint64) {
	defer g.leave()
	g.enter().Withdraw(stream)
}

// Wait goes on waiting with the next router when one closes.
func (g *gate) Wait(ctx context.Context) error {
	for {
		out, opened := g.peek()
		if out == nil {
			select {
			case <-opened:
				continue
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		err := out.Wait(ctx)
		if _, since := g.peek(); err == nil || since == opened {
			return err
		}
	}
}
