package source

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	lookupTimeout = 2 * time.Second
	maxClients    = 4096
)

// clientNames remembers how clients are written in headers. The zero value is ready to use.
type clientNames struct{ ips, names memo }

// ip writes an address as Java does, which does not shorten IPv6.
func (c *clientNames) ip(client netip.Addr) []byte {
	return c.ips.get(client, func() string {
		if client.Unmap().Is4() {
			return client.Unmap().String()
		}
		var groups []string
		for group := range slices.Chunk(client.AsSlice(), 2) {
			groups = append(groups, fmt.Sprintf("%x", int(group[0])<<8|int(group[1])))
		}
		return strings.Join(groups, ":")
	})
}

// name returns a client's host name, or its address if it has none.
func (c *clientNames) name(ctx context.Context, client netip.Addr) []byte {
	return c.names.get(client, func() string {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		if names, _ := net.DefaultResolver.LookupAddr(ctx, client.Unmap().String()); len(names) > 0 {
			return strings.TrimSuffix(names[0], ".")
		}
		return string(c.ip(client))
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
