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

// ipSpellings gives the usual form of an address and, for IPv6, Java's: 0:0:0:0:0:0:0:1.
func ipSpellings(ip netip.Addr) []string {
	if ip.Is4() {
		return []string{ip.String()}
	}
	raw, groups := ip.As16(), make([]string, 8)
	for i := range groups {
		groups[i] = fmt.Sprintf("%x", int(raw[2*i])<<8|int(raw[2*i+1]))
	}
	return []string{ip.String(), strings.Join(groups, ":")}
}

// confirmedNames returns the names of ip that resolve back to it, since whoever has
// an address chooses its reverse record. As in Java, a nameless address is its own name.
func confirmedNames(ctx context.Context, ip netip.Addr) []string {
	claimed, _ := net.DefaultResolver.LookupAddr(ctx, ip.String())
	var names []string
	for _, name := range claimed {
		if resolvesTo(ctx, name, ip) {
			names = append(names, strings.TrimSuffix(name, "."))
		}
	}
	if len(names) == 0 {
		return ipSpellings(ip)
	}
	return names
}

func resolvesTo(ctx context.Context, name string, ip netip.Addr) bool {
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	return slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.Unmap().WithZone("") == ip })
}
