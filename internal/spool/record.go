package spool

import (
	"encoding/binary"
	"hash/crc32"
)

// A record is a header and then its events as they go on the wire. The header is,
// in little-endian order:
//
//	magic:4 length:4 count:4 payloadSum:4 firstEvent:8 unixNano:8 headerSum:4
//
// headerSum also covers the record's offset, so that bytes inside an event which
// look like a record are never taken for one in the search past a damaged spot.
const (
	magic = "\xf7FTS"
	// Overhead is what a record takes on disk besides its events.
	Overhead = 36
)

type header struct {
	length, count, payloadSum uint32
	firstEvent                int64 // events are numbered, so that counting them needs no scan
	unixNano                  int64
}

func (h header) size() int64 { return Overhead + int64(h.length) }

func (h header) append(dst []byte, offset int64) []byte {
	le, start := binary.LittleEndian, len(dst)
	dst = append(dst, magic...)
	dst = le.AppendUint32(dst, h.length)
	dst = le.AppendUint32(dst, h.count)
	dst = le.AppendUint32(dst, h.payloadSum)
	dst = le.AppendUint64(dst, uint64(h.firstEvent))
	dst = le.AppendUint64(dst, uint64(h.unixNano))
	return le.AppendUint32(dst, headerSum(dst[start:], offset))
}

func parseHeader(data []byte, offset int64) (h header, ok bool) {
	le := binary.LittleEndian
	if len(data) < Overhead || string(data[:4]) != magic || le.Uint32(data[32:]) != headerSum(data[:32], offset) {
		return header{}, false
	}
	return header{
		length: le.Uint32(data[4:]), count: le.Uint32(data[8:]), payloadSum: le.Uint32(data[12:]),
		firstEvent: int64(le.Uint64(data[16:])), unixNano: int64(le.Uint64(data[24:])),
	}, true
}

func headerSum(fields []byte, offset int64) uint32 {
	return checksum(fields) ^ uint32(offset) ^ uint32(offset>>32)
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) // the table is made once
}
