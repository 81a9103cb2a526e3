package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Close ends its stages at these times, which leaves a second for the spool.
const drainTime, callTime = 2 * time.Second, 4 * time.Second

// Drain waits until the windows and spools are empty. It does not wait for
// optional events in a channel whose sinks keep failing.
func (r *Router) Drain(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.await(ctx, r.every(func(c *channel) bool {
		return c.idle() || c.holding == 0 && !c.keeper.goesFirst() && c.down(time.Now())
	}))
}

// Interrupt ends the regexes that are holding up a source. Ordinary events still pass.
func (r *Router) Interrupt() {
	for _, o := range r.outputs {
		o.interceptors.Interrupt()
	}
}

// Hurry makes the spools take all that is precious from now on, even beyond their
// caps and while sinks accept. It is for sources that are running out of time to stop.
func (r *Router) Hurry() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase == running {
		r.hurry()
	}
}

func (r *Router) hurry() {
	r.hurried = true
	for _, c := range r.channels {
		c.pump(time.Now())
	}
}

// Secure makes all that a paused source has sent safe, by the spool if need be, so
// that the source can go on with another Router. After an error it can go on with this one.
func (r *Router) Secure(ctx context.Context, source string) error {
	r.MarkUnrepeatable(source)
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.hurry()
	defer func() { r.hurried = false }()
	if r.await(ctx, func() bool { return r.outputs[source].parcels == 0 }) != nil {
		return errors.New("its events can be neither delivered nor spooled")
	}
	return nil
}

// Close lets working sinks finish, and spools what is precious, in about five
// seconds at most. The end of ctx cuts the waiting short, but not the spooling.
// No safe function is called after Close has returned.
func (r *Router) Close(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.phase != running {
		return nil
	}
	start := time.Now()
	waitUntil := func(deadline time.Time, ready func(*channel) bool) {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		_ = r.await(ctx, r.every(ready)) // what is not finished is replayed or spooled
	}

	r.phase = draining
	waitUntil(start.Add(drainTime), func(c *channel) bool { return !c.worthDraining() || c.down(time.Now()) })

	r.phase = stopping
	waitUntil(start.Add(callTime), func(c *channel) bool { return c.calls == 0 })

	r.phase = spooling
	for _, c := range r.channels {
		c.keeper.writeErr = nil // it gets one more try
	}
	r.hurry()
	_ = r.await(context.WithoutCancel(ctx), r.every(func(c *channel) bool { return !c.keeper.working }))

	r.phase = closed
	r.changed.Broadcast()
	var errs []error
	for _, c := range r.channels {
		errs = append(errs, c.abandon())
	}
	err := errors.Join(append(errs, r.closeSpools())...)
	if err == nil && r.every(func(c *channel) bool { return c.keeper.store != nil && c.keeper.size.Bytes == 0 })() {
		r.home.removeSignpost()
	}
	return err
}

// worthDraining reports whether stopping now would spool, drop or repeat something.
// Otherwise the sources simply resume where the acknowledgements end.
func (c *channel) worthDraining() bool {
	precious, optional := !c.keeper.lanes.empty(), c.holding < c.events
	return c.pieces > 0 && (precious || optional || c.hasSiblings || len(c.groups) > 1)
}

func (r *Router) every(holds func(*channel) bool) func() bool {
	return func() bool {
		return !slices.ContainsFunc(r.channels, func(c *channel) bool { return !holds(c) })
	}
}

// abandon accounts for what is still in memory, and stops the timers.
func (c *channel) abandon() error {
	for _, m := range c.members {
		m.stopTimer()
		m.counters.CallsInFlight.Store(0)
	}
	k := &c.keeper
	if k.timer != nil {
		k.timer.Stop()
	}
	lost := 0
	for at := c.byAge.first; at != nil; at = at.next {
		if p := at.item; !p.required {
			c.counters.OptionalDropped.Add(int64(p.events.Count))
		} else if p.unrepeatable {
			lost += p.events.Count
			p.lane.key.output.counters.LostBytes.Add(int64(len(p.events.Data)))
		}
	}
	c.load, c.byAge = load{}, list[piece]{}
	c.publish()
	if lost > 0 {
		return fmt.Errorf("channel %s: %d events that cannot be read again are lost: %w", c.name, lost, k.writeErr)
	}
	return nil
}

func (r *Router) closeSpools() error {
	var errs []error
	for _, c := range r.channels {
		if k := &c.keeper; k.store != nil {
			for _, a := range k.acks {
				k.store.Ack(a.record, a.events)
			}
			k.setSize(k.store.Size())
			errs = append(errs, k.store.Close())
		}
	}
	return errors.Join(errs...)
}
