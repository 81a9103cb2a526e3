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
