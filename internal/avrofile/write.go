package avrofile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// AppendHeader appends the start of a file. meta alternates keys and values.
func AppendHeader(dst []byte, sync [SyncSize]byte, meta ...string) []byte {
	dst = binary.AppendVarint(append(dst, magic...), int64(len(meta)/2))
	for _, text := range meta {
		dst = append(binary.AppendVarint(dst, int64(len(text))), text...)
	}
	return append(append(dst, 0), sync[:]...)
}

// AppendBlock appends count records, which are already encoded and compressed.
func AppendBlock(dst []byte, sync [SyncSize]byte, count int, data []byte) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, int64(count)), int64(len(data)))
	return append(append(dst, data...), sync[:]...)
}

// Compressor compresses a block. Its result is valid until the next.
type Compressor func(block []byte) []byte

// NewCompressor takes deflate, snappy or zstandard. Any other codec is null.
func NewCompressor(codec string) (Compressor, error) {
	var out []byte
	switch codec {
	case "deflate":
		var buffer bytes.Buffer
		w, err := flate.NewWriter(&buffer, flate.DefaultCompression)
		return func(block []byte) []byte {
			buffer.Reset()
			w.Reset(&buffer)
			_, _ = w.Write(block) // a bytes.Buffer cannot fail
			_ = w.Close()
			return buffer.Bytes()
		}, err
	case "snappy":
		return func(block []byte) []byte {
			out = binary.BigEndian.AppendUint32(snappy.Encode(out[:cap(out)], block), crc32.ChecksumIEEE(block))
			return out
		}, nil
	case "zstandard":
		w, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
		return func(block []byte) []byte {
			out = w.EncodeAll(block, out[:0])
			return out
		}, err
	}
	return func(block []byte) []byte { return block }, nil
}
