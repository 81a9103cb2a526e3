package source

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/source/syslog"
	"flumetail/tailer/lines"
)

const maxSyslogMessage = 1 << 20

// OpenSyslog returns a source of syslog messages over TCP or UDP.
func OpenSyslog(cfg *config.Syslog, env Env) (Source, error) {
	if cfg.UDP {
		return openSyslogUDP(cfg, env)
	}
	l, err := listenTLS(cfg.Listener, cfg.TLS, env)
	if err != nil {
		return nil, err
	}
	l.paced = true
	return &syslogTCP{listener: l, cfg: cfg}, nil
}

type syslogTCP struct {
	*listener
	cfg     *config.Syslog
	clients clientNames
}

func (s *syslogTCP) Run(ctx context.Context) error {
	return s.serve(ctx, func(ctx context.Context, c net.Conn) error {
		client, _ := netip.ParseAddrPort(c.RemoteAddr().String())
		f := newSyslogFeed(s.cfg, s.env, &s.clients)
		// eventSize can only raise the limit: cutting a message in two helps nobody.
		limit := max(s.cfg.EventSize, min(s.cfg.MaxFrameBytes, maxSyslogMessage))
		return s.readLines(ctx, c, limit, func(batch *lines.Lines, _ error) bool {
			now := time.Now()
			for i, message := range batch.Bodies {
				f.add(ctx, message, client.Addr(), now, slices.Contains(batch.Continued, i))
			}
			f.flush(ctx)
			return true
		})
	})
}

// syslogFeed makes events of messages.
type syslogFeed struct {
	*feed
	cfg     *config.Syslog
	parser  syslog.Parser
	clients *clientNames
}

func newSyslogFeed(cfg *config.Syslog, env Env, clients *clientNames) *syslogFeed {
	keeps := func(field string) bool { return slices.Contains(cfg.KeepFields, field) }
	keep := syslog.Keep{
		All: keeps("all"), Priority: keeps("priority"), Version: keeps("version"),
		Timestamp: keeps("timestamp"), Hostname: keeps("hostname"),
	}
	return &syslogFeed{feed: newFeed(env), cfg: cfg, parser: syslog.Parser{Keep: keep, Zone: time.Local}, clients: clients}
}

func (f *syslogFeed) add(ctx context.Context, message []byte, client netip.Addr, now time.Time, cut bool) {
	if len(message) == 0 {
		return
	}
	f.parser.Add(&f.Batch, message, now, cut)
	if key := f.cfg.ClientIPHeader; key != "" {
		f.Set(f.Len()-1, key, f.clients.ip(client))
	}
	if key := f.cfg.ClientHostnameHeader; key != "" {
		f.Set(f.Len()-1, key, f.clients.name(ctx, client))
	}
}
