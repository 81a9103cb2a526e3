package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/throttle"
)

const (
	maxDatagram = 64 << 10
	// receiveBuffer is asked of the kernel, which drops what does not fit in it.
	receiveBuffer = 8 << 20
)

type syslogUDP struct {
	socket  *net.UDPConn
	feed    *syslogFeed
	buffer  []byte
	dropped uint32
	drops   throttle.Throttle
}

func openSyslogUDP(cfg *config.Syslog, env Env) (Source, error) {
	address, err := net.ResolveUDPAddr("udp", cfg.Address())
	if err != nil {
		return nil, fmt.Errorf("cannot listen: %w", err)
	}
	socket, err := net.ListenUDP("udp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot %w", err)
	}
	_ = socket.SetReadBuffer(receiveBuffer) // the system's own limit applies otherwise
	env.Log.Info("listening", "address", socket.LocalAddr().String())
	return &syslogUDP{socket: socket, feed: newSyslogFeed(cfg, env, new(clientNames)), buffer: make([]byte, 4*maxDatagram)}, nil
}

func (s *syslogUDP) Run(ctx context.Context) error {
	if s.feed.env.Once {
		return nil
	}
	defer context.AfterFunc(ctx, func() { _ = s.socket.SetReadDeadline(time.Now()) })()
	for {
		_ = s.socket.SetReadDeadline(time.Time{})
		if ctx.Err() != nil {
			break
		}
		if _, err := s.receive(ctx); err != nil {
			return err
		}
	}
	for end := time.Now().Add(drainTime); time.Now().Before(end); {
		_ = s.socket.SetReadDeadline(time.Now().Add(drainPause))
		if n, err := s.receive(ctx); n == 0 {
			return err
		}
	}
	return nil
}

// receive sends on the next datagram, together with those that follow within gatherTime.
func (s *syslogUDP) receive(ctx context.Context) (datagrams int, err error) {
	defer s.countDrops()
	defer s.feed.flush(ctx)
	var now time.Time
	for free := s.buffer; len(free) >= maxDatagram && datagrams < maxBatchLines; datagrams++ {
		n, client, err := s.socket.ReadFromUDPAddrPort(free[:maxDatagram])
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		} else if err != nil {
			return 0, fmt.Errorf("cannot %w", err)
		}
		if datagrams == 0 {
			now = time.Now()
			_ = s.socket.SetReadDeadline(now.Add(gatherTime))
		}
		s.feed.add(ctx, bytes.Trim(free[:n], "\n"), client.Addr(), now, false)
		free = free[n:]
	}
	return datagrams, nil
}

func (s *syslogUDP) countDrops() {
	if dropped := droppedDatagrams(s.socket); dropped != s.dropped {
		s.dropped = dropped
		s.feed.env.Metrics.Failures.Add("datagrams_dropped")
		if _, due := s.drops.Fail(); due {
			s.feed.env.Log.Warn("messages are lost: they came faster than they could be sent on; raise net.core.rmem_max or use TCP", "total", dropped)
		}
	}
}

func (s *syslogUDP) Close() error { return s.socket.Close() }
