package route

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"flumetail/internal/config"
	"flumetail/internal/event"
)

// path is where an event goes: a role for each of its source's channels.
type path []role

type role uint8

const (
	unused role = iota
	optional
	required
)

// share is a run of a chunk's events that one channel is to get.
type share struct {
	channel  int // among the source's
	role     role
	chunk    *chunk
	from, to int
}

// selector chooses each event's channels and encodes it for them. It is safe for concurrent use.
type selector struct {
	channels int
	// choose returns nil for an event with no channel. It is nil itself if all go by fixed.
	choose func(b *event.Batch, i int) path
	fixed  path
	// holding says which channels can be required.
	holding []bool
}

func newSelector(source config.Source) *selector {
	settings := source.Selector
	s := &selector{channels: len(source.Channels), holding: make([]bool, len(source.Channels))}
	newPath := func(requiredNames, optionalNames []string) path {
		if len(requiredNames)+len(optionalNames) == 0 {
			return nil
		}
		p := make(path, s.channels)
		for i, name := range source.Channels {
			if slices.Contains(requiredNames, name) {
				p[i], s.holding[i] = required, true
			} else if slices.Contains(optionalNames, name) {
				p[i] = optional
			}
		}
		return p
	}

	switch settings.Type {
	case config.Multiplexing:
		fallback, paths := newPath(settings.Default, nil), map[string]path{}
		for value, names := range settings.OptionalMapping {
			paths[value] = newPath(settings.Default, names)
		}
		for value, names := range settings.Mapping {
			paths[value] = newPath(names, settings.OptionalMapping[value])
		}
		s.choose = byHeader(settings.Header, paths, fallback)
	case config.LoadBalancing:
		var paths []path
		for _, name := range source.Channels {
			paths = append(paths, newPath([]string{name}, nil))
		}
		s.choose = inTurn(paths, settings.Policy)
	default:
		isOptional := func(name string) bool { return slices.Contains(settings.Optional, name) }
		s.fixed = newPath(slices.DeleteFunc(slices.Clone(source.Channels), isOptional), settings.Optional)
	}
	return s
}

func byHeader(key string, paths map[string]path, fallback path) func(*event.Batch, int) path {
	return func(b *event.Batch, i int) path {
		if value, ok := b.Get(i, key); ok {
			if p, ok := paths[string(value)]; ok {
				return p
			}
		}
		return fallback
	}
}

func inTurn(paths []path, policy config.Policy) func(*event.Batch, int) path {
	if policy == config.Random {
		return func(*event.Batch, int) path { return paths[rand.IntN(len(paths))] }
	}
	var turn atomic.Uint64
	return func(*event.Batch, int) path { return paths[(turn.Add(1)-1)%uint64(len(paths))] }
}

// selection is what became of one batch. Each share holds a reference to its chunk.
type selection struct {
	shares             []share
	filtered, unrouted int
	firstUnrouted      int

	paths []path // by event
}

var selections = sync.Pool{New: func() any { return new(selection) }}

func (s *selector) encode(b *event.Batch, into *selection) {
	*into = selection{shares: into.shares[:0], paths: into.paths[:0]}
	if s.choose == nil {
		s.replicate(b, into)
		return
	}
	for i := range b.Bodies {
		var p path
		if b.Dropped(i) {
			into.filtered++
		} else if p = s.choose(b, i); p == nil {
			into.unrouted++
			if into.unrouted == 1 {
				into.firstUnrouted = i
			}
		}
		into.paths = append(into.paths, p)
	}
	for channel := range s.channels {
		into.gather(b, channel)
	}
}

// replicate encodes once for all channels.
func (s *selector) replicate(b *event.Batch, into *selection) {
	size, perEvent := 0, sharedSize(b)
	for i, body := range b.Bodies {
		if b.Dropped(i) {
			into.filtered++
		} else {
			size += perEvent + len(body)
		}
	}
	if size == 0 || s.fixed == nil {
		return
	}
	c := newEncoder(size, b.Shared)
	for i, body := range b.Bodies {
		if into.filtered > 0 {
			if b.Dropped(i) {
				continue
			}
			c.origins = append(c.origins, int32(i))
		}
		c.batch.Add(body, b.Own(i))
	}
	for channel, role := range s.fixed {
		into.add(share{channel: channel, role: role, chunk: c, to: c.batch.Len()})
	}
}

// gather encodes one channel's events, with a share for each run of one role.
func (sel *selection) gather(b *event.Batch, channel int) {
	size, perEvent := 0, sharedSize(b)
	for i, p := range sel.paths {
		if p != nil && p[channel] != unused {
			size += perEvent + len(b.Bodies[i])
		}
	}
	if size == 0 {
		return
	}
	c, current := newEncoder(size, b.Shared), unused
	for i, p := range sel.paths {
		if p == nil || p[channel] == unused {
			continue
		}
		if p[channel] != current {
			current = p[channel]
			sel.add(share{channel: channel, role: current, chunk: c, from: c.batch.Len()})
		}
		c.origins = append(c.origins, int32(i))
		c.batch.Add(b.Bodies[i], b.Own(i))
		sel.shares[len(sel.shares)-1].to = c.batch.Len()
	}
}

func (sel *selection) add(s share) {
	s.chunk.refs++ // no other goroutine has the chunk yet
	sel.shares = append(sel.shares, s)
}

// sharedSize estimates what an encoded event takes besides its body and own headers.
func sharedSize(b *event.Batch) int {
	size := 4
	for _, h := range b.Shared {
		size += 2 + len(h.Key) + len(h.Value)
	}
	return size
}
