package avrofile

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

var errTooLarge = fmt.Errorf("it holds more than %d bytes", MaxBlock)

// codecs keeps decompressors and their output from one block to the next.
type codecs struct {
	plain   []byte
	deflate io.ReadCloser
	zstd    *zstd.Decoder
}

func (c *codecs) decompress(codec string, stored []byte) (plain []byte, err error) {
	switch codec {
	case "", "null":
		return stored, nil
	case "deflate":
		c.plain, err = c.inflate(stored)
	case "bzip2":
		c.plain, err = c.readAll(bzip2.NewReader(bytes.NewReader(stored)))
	case "snappy":
		c.plain, err = c.unsnappy(stored)
	case "zstandard":
		c.plain, err = c.unzstd(stored)
	default:
		err = fmt.Errorf("codec %q is not supported; null, deflate, snappy, bzip2 and zstandard are", codec)
	}
	return c.plain, err
}

func (c *codecs) readAll(r io.Reader) ([]byte, error) {
	out := bytes.NewBuffer(c.plain[:0])
	n, err := out.ReadFrom(io.LimitReader(r, MaxBlock+1))
	if n > MaxBlock {
		return nil, errTooLarge
	}
	return out.Bytes(), err
}

func (c *codecs) inflate(stored []byte) ([]byte, error) {
	in := bytes.NewReader(stored)
	if used, ok := c.deflate.(flate.Resetter); !ok || used.Reset(in, nil) != nil {
		c.deflate = flate.NewReader(in)
	}
	return c.readAll(c.deflate)
}

func (c *codecs) unsnappy(stored []byte) ([]byte, error) {
	end := max(0, len(stored)-crc32.Size)
	if size, err := snappy.DecodedLen(stored[:end]); err != nil {
		return nil, err
	} else if size > MaxBlock {
		return nil, errTooLarge
	}
	plain, err := snappy.Decode(c.plain[:cap(c.plain)], stored[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(stored[end:]) {
		err = errors.New("wrong checksum")
	}
	return plain, err
}

func (c *codecs) unzstd(stored []byte) (plain []byte, err error) {
	if c.zstd == nil {
		c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(MaxBlock))
		if err != nil {
			return nil, err
		}
	}
	return c.zstd.DecodeAll(stored, c.plain[:0])
}
