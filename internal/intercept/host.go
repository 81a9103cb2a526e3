package intercept

import (
	"context"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
)

const lookupTimeout = 5 * time.Second

func host(ctx context.Context, cfg *config.Host, log *slog.Logger) interceptor {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	value, err := localHost(ctx, cfg.UseIP)
	if err != nil {
		log.Warn("this host's name has no address, so events get no host header; add the name to the hosts file", "error", err)
		return func(*event.Batch, *scratch) {}
	}
	return constant(cfg.HostHeader, value, cfg.PreserveExisting)
}

// localHost returns the address of this host's name, or the name of that address.
func localHost(ctx context.Context, useIP bool) (string, error) {
	name, err := os.Hostname()
	if err != nil {
		return "", err
	}
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	if err != nil {
		return "", err
	}
	firstV4 := slices.IndexFunc(addresses, func(a netip.Addr) bool { return a.Unmap().Is4() }) // as Java prefers
	address := addresses[max(firstV4, 0)].Unmap().String()
	if !useIP {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, address); len(names) > 0 {
			return strings.TrimSuffix(names[0], "."), nil
		}
	}
	return address, nil // also Java's canonical name for an address that has none
}
