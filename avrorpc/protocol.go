// Package avrorpc speaks the Avro RPC of Apache Flume's avro source and sink.
//
// A [Batch] encodes events once. A [Client], made by a [Dialer], sends [Span]s of
// them without a copy, and may have many calls in flight. A [Server] receives
// spans, and a [Decoder] turns them back into events. Every length that comes
// from the network is checked before it is used.
package avrorpc

import (
	"bytes"
	"fmt"
)

// protocol describes Flume's messages. Its line breaks make an HTTP server that
// receives it by mistake answer at once.
const protocol = `{"protocol":"AvroSourceProtocol","namespace":"org.apache.flume.source.avro",
"types":[{"type":"enum","name":"Status","symbols":["OK","FAILED","UNKNOWN"]},
{"type":"record","name":"AvroFlumeEvent","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}],
"messages":{"append":{"request":[{"name":"event","type":"AvroFlumeEvent"}],"response":"Status"},
"appendBatch":{"request":[{"name":"events","type":{"type":"array","items":"AvroFlumeEvent"}}],"response":"Status"}}}`

// MD5 sums, which name a protocol text in a handshake: ours, and that of Flume's releases.
const (
	protocolHash = "\x13\x8e\x58\xaf\x54\x09\xee\xd5\xbe\xfb\x0c\xc4\x0e\xdf\xad\xf4"
	flumeHash    = "\x86\xaa\xda\xe2\xc4\x54\x74\xc0\xfe\x93\xff\xd0\xf2\x35\x0a\x65"
	hashSize     = 16
)

// Message names.
const (
	ping       = ""
	appendOne  = "append"
	appendMany = "appendBatch"
)

// Encoded values: the branches of a union with null, and the end of a map or array.
const absent, present, end = 0, 2, 0

// Values of the enums HandshakeMatch and Status.
const (
	matchBoth, matchClient, matchNone     = 0, 1, 2
	statusOK, statusFailed, statusUnknown = 0, 1, 2
)

// appendHandshakeRequest always includes the protocol text, which saves a round trip.
func appendHandshakeRequest(dst []byte) []byte {
	dst = appendBytes(append(append(dst, protocolHash...), present), protocol)
	return append(append(dst, protocolHash...), absent)
}

// readHandshakeRequest returns how a server answers the request at c.
func readHandshakeRequest(c *cursor) (match byte, err error) {
	clientHash := string(c.Fixed(hashSize))
	var text []byte
	if c.optional() {
		text = c.Bytes()
	}
	serverHash := string(c.Fixed(hashSize))
	if c.optional() {
		c.skipMap()
	}
	switch {
	case c.Failed:
		return 0, fmt.Errorf("%w: %s", ErrHandshake, checkSettings)
	case text == nil && clientHash != protocolHash && clientHash != flumeHash:
		return matchNone, nil
	case serverHash == protocolHash:
		return matchBoth, checkProtocol(text)
	}
	return matchClient, checkProtocol(text)
}

func appendHandshakeResponse(dst []byte, match byte) []byte {
	if match == matchBoth {
		return append(dst, match<<1, absent, absent, absent)
	}
	dst = appendBytes(append(dst, match<<1, present), protocol)
	return append(append(append(dst, present), protocolHash...), absent)
}

func readHandshakeResponse(message []byte) error {
	c := newCursor(message)
	match := c.Long()
	var text []byte
	if c.optional() {
		text = c.Bytes()
	}
	if c.optional() {
		c.Fixed(hashSize)
	}
	if c.optional() {
		c.skipMap()
	}
	if c.Failed || match != matchBoth && match != matchClient {
		return fmt.Errorf("%w: the peer did not accept Flume's protocol: %s", ErrHandshake, checkSettings)
	}
	return checkProtocol(text)
}

// checkProtocol accepts a missing text, since a peer leaves out one that is already known.
func checkProtocol(text []byte) error {
	if text != nil && !bytes.Contains(text, []byte("AvroFlumeEvent")) {
		return fmt.Errorf("%w: the peer speaks Avro RPC, but not Flume's protocol: %.80q", ErrHandshake, text)
	}
	return nil
}

// readStatus returns the outcome of an append or appendBatch, if message is a reply to one.
func readStatus(message []byte) (valid bool, outcome error) {
	c := newCursor(message)
	c.skipMap()
	switch isError := c.Fixed(1); {
	case c.Failed || isError[0] > 1:
		return false, nil
	case isError[0] == 1:
		c.Long() // the union's only branch
		text := c.Bytes()
		return !c.Failed, fmt.Errorf("%w: %.500q", ErrRemote, text)
	}
	status := c.Long()
	valid = !c.Failed && len(c.Rest) == 0
	if status == statusOK {
		return valid, nil
	}
	return valid && (status == statusFailed || status == statusUnknown), ErrRefused
}

func appendStatus(dst []byte, status byte) []byte { return append(dst, end, 0, status<<1) }

func appendRemoteError(dst []byte, text string) []byte {
	return appendBytes(append(dst, end, 1, 0), text)
}
