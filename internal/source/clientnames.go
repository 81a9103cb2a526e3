package source

import (
	"context"
	"net/netip"
	"sync"
	"time"
)

const (
	lookupTimeout = time.Second
	maxClients    = 4096
)

// clientNames remembers how clients are written in headers. The zero value is ready to use.
type clientNames struct{ ips, names memo }

// ip writes an address as Java does, which does not shorten IPv6.
func (c *clientNames) ip(client netip.Addr) []byte {
	return c.ips.get(client, func() string {
		spellings := ipSpellings(client.Unmap())
		return spellings[len(spellings)-1]
	})
}

// name returns a client's host name, or its address if it has none.
func (c *clientNames) name(ctx context.Context, client netip.Addr) []byte {
	return c.names.get(client, func() string {
		// A stopping source still names what it drains.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
		defer cancel()
		return confirmedNames(ctx, client.Unmap())[0]
	})
}

// memo keeps a text for each address, for an hour.
type memo struct {
	mu      sync.Mutex // guards the rest
	texts   map[netip.Addr][]byte
	expires time.Time
}

func (m *memo) get(client netip.Addr, find func() string) []byte {
	m.mu.Lock()
	if len(m.texts) > maxClients || time.Until(m.expires) < 0 {
		m.texts, m.expires = map[netip.Addr][]byte{}, time.Now().Add(time.Hour)
	}
	text, known := m.texts[client]
	m.mu.Unlock()
	if !known {
		text = []byte(find())
		m.mu.Lock()
		m.texts[client] = text
		m.mu.Unlock()
	}
	return text
}
