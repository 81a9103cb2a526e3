package avrorpc

import (
	"bytes"
	"errors"
)

// Every error from a Dialer, Client or Server matches one of these with
// errors.Is, unless it is a context's or a listener's.
var (
	// ErrRefused means that the collector answered FAILED or UNKNOWN. The connection stays usable.
	ErrRefused = errors.New("the collector refused the batch")
	// ErrRemote means that the collector answered with an exception. The connection stays usable.
	ErrRemote = errors.New("the collector reported an error")
	// ErrConnect means that there was no TCP connection. The network's error is wrapped too.
	ErrConnect = errors.New("cannot connect")
	// ErrTLS means that the TLS handshake failed. The error of crypto/tls is wrapped too.
	ErrTLS = errors.New("TLS handshake failed")
	// ErrHandshake means that the peer is not Flume, or differs in TLS or compression.
	ErrHandshake = errors.New("no Avro handshake")
	// ErrTimeout means that the peer did not answer, or finish its request, in time.
	ErrTimeout = errors.New("timed out")
	// ErrDisconnected means that an established connection broke.
	ErrDisconnected = errors.New("connection lost")
	// ErrClosed means that Close or Shutdown was called.
	ErrClosed = errors.New("the connection was closed on this side")
	// ErrMalformed means that bytes are not the Avro data that they should be.
	ErrMalformed = errors.New("malformed Avro data")
	// ErrTooLarge means that a message is beyond a size limit.
	ErrTooLarge = errors.New("message too large")
	// ErrBusy means that a Server is at its limit of memory or connections.
	ErrBusy = errors.New("the server is at its limit")
)

func looksLikeTLS(first []byte) bool {
	const alert, handshake = 0x15, 0x16
	return len(first) >= 2 && (first[0] == alert || first[0] == handshake) && first[1] == 3
}

func looksLikeZlib(first []byte) bool {
	return len(first) >= 2 && first[0]&0x8f == 8 && (uint(first[0])<<8|uint(first[1]))%31 == 0
}

// recognize explains the first bytes of a peer that sent something other than a pack, if it can.
func recognize(first []byte) string {
	for _, word := range []string{"HTTP", "GET ", "POST", "PUT ", "HEAD"} {
		if bytes.HasPrefix(first, []byte(word)) {
			return "the peer speaks HTTP, not Avro RPC: check the port"
		}
	}
	switch {
	case bytes.HasPrefix(first, []byte("SSH-")):
		return "the peer speaks SSH, not Avro RPC: check the port"
	case looksLikeTLS(first):
		return "the peer uses TLS: ssl must be the same on both sides"
	case looksLikeZlib(first):
		return "the peer uses deflate: compression-type must be the same on both sides"
	}
	return ""
}

const checkSettings = "check that the peer speaks Flume's Avro RPC, and that ssl and compression-type are the same on both sides"
