package sink

import (
	"errors"
	"net"

	"flumetail/avrorpc"
)

// Reason sorts the error of a call into one of a few words, for metrics: refused,
// remote, dns, connect, tls, handshake, timeout, disconnected, protocol, closed, disk or other.
func Reason(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "dns"
	}
	for _, r := range []struct {
		err  error
		word string
	}{
		{avrorpc.ErrRefused, "refused"},
		{avrorpc.ErrRemote, "remote"},
		{avrorpc.ErrConnect, "connect"},
		{avrorpc.ErrTLS, "tls"},
		{avrorpc.ErrHandshake, "handshake"},
		{avrorpc.ErrTimeout, "timeout"},
		{avrorpc.ErrDisconnected, "disconnected"},
		{avrorpc.ErrMalformed, "protocol"},
		{avrorpc.ErrTooLarge, "protocol"},
		{avrorpc.ErrClosed, "closed"},
		{errClosed, "closed"},
		{errDisk, "disk"},
	} {
		if errors.Is(err, r.err) {
			return r.word
		}
	}
	return "other"
}
