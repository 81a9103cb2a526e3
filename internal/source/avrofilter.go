package source

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"flumetail/internal/config"
)

const ipFilterLookupTimeout = 5 * time.Second

// ipFilter is an avro source's ipFilterRules. The first that matches decides, and
// a client that matches none is allowed.
type ipFilter []ipRule

type ipRule struct {
	config.IPRule
	pattern *regexp.Regexp
}

// newIPFilter reads patterns as Flume does: a dot is literal, * and ? are
// wildcards, and the rest is a regular expression.
func newIPFilter(rules []config.IPRule) (ipFilter, error) {
	wildcards := strings.NewReplacer(".", `\.`, "*", ".*", "?", ".")
	filter := make(ipFilter, len(rules))
	for i, rule := range rules {
		pattern, err := regexp.Compile("(?i)^(?:" + wildcards.Replace(rule.Pattern) + ")$")
		if err != nil {
			return nil, fmt.Errorf("ipFilterRules: the pattern %q: %w", rule.Pattern, err)
		}
		filter[i] = ipRule{rule, pattern}
	}
	return filter, nil
}

func (f ipFilter) allows(ctx context.Context, client net.Addr) bool {
	if len(f) == 0 {
		return true
	}
	endpoint, err := netip.ParseAddrPort(client.String())
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, ipFilterLookupTimeout)
	defer cancel()
	ip := endpoint.Addr().Unmap().WithZone("")
	names := sync.OnceValue(func() []string { return confirmedNames(ctx, ip) })
	for _, rule := range f {
		var matches bool
		switch {
		case !rule.ByName:
			matches = slices.ContainsFunc(ipSpellings(ip), rule.pattern.MatchString)
		case strings.EqualFold(rule.Pattern, "localhost"):
			self, _ := os.Hostname()
			matches = ip.IsLoopback() || resolvesTo(ctx, self, ip)
		default:
			matches = slices.ContainsFunc(names(), rule.pattern.MatchString)
		}
		if matches {
			return rule.Allow
		}
	}
	return true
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
