// Package avrofile reads and writes Avro container files, whose records it never
// decodes. It checks every length, so a damaged file costs no more than a sound one.
package avrofile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"flumetail/avrorpc/avrobin"
)

const (
	// MaxBlock limits the header and each block, before and after decompression.
	MaxBlock = 64 << 20
	// SyncSize is the length of the marker that ends the header and each block.
	SyncSize = 16

	magic = "Obj\x01"
)

var (
	// ErrIncomplete means that the file ends inside its header or a block.
	ErrIncomplete = errors.New("the Avro file is cut short")
	// ErrInvalid is wrapped by every error that blames the file's content.
	ErrInvalid = errors.New("not a valid Avro container file")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// Header is the start of a container file.
type Header struct {
	Meta map[string][]byte
	// Size is the offset of the first block.
	Size int64

	sync [SyncSize]byte
}

// Schema returns the schema's JSON as the writer spelt it.
func (h *Header) Schema() []byte { return h.Meta["avro.schema"] }

// ReadHeader reads the header of a container file.
func ReadHeader(file io.ReaderAt) (*Header, error) {
	for size := 2 << 10; size <= MaxBlock; size *= 2 {
		data := make([]byte, size)
		n, err := file.ReadAt(data, 0)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if !bytes.HasPrefix([]byte(magic), data[:min(n, len(magic))]) {
			return nil, invalid("it does not begin with %q", magic)
		}
		if header := parseHeader(data[:n]); header != nil {
			return header, nil
		}
		if n < size {
			return nil, ErrIncomplete
		}
	}
	return nil, invalid("its header does not end within %d bytes", MaxBlock)
}

func parseHeader(data []byte) *Header {
	h, c := &Header{Meta: map[string][]byte{}}, avrobin.Cursor{Rest: data}
	c.Fixed(int64(len(magic)))
	for count := c.Block(); count > 0; count = c.Block() {
		for ; count > 0 && !c.Failed; count-- {
			key := string(c.Bytes())
			h.Meta[key] = c.Bytes()
		}
	}
	copy(h.sync[:], c.Fixed(SyncSize))
	if c.Failed {
		return nil
	}
	h.Size = int64(len(data) - len(c.Rest))
	return h
}

// EndsBlock reports whether the header or a block ends at offset.
func (h *Header) EndsBlock(file io.ReaderAt, offset int64) bool {
	var marker [SyncSize]byte
	return offset >= h.Size && readFull(file, marker[:], offset-SyncSize) == nil && marker == h.sync
}

// Block is a run of records. A reused Block keeps its memory.
type Block struct {
	// End is the offset of the next block.
	End int64
	// Left counts the records that Next has not returned.
	Left int64

	records []byte
	stored  []byte
	codecs  codecs
}

// Read loads the block at offset in a file of the given size.
func (b *Block) Read(file io.ReaderAt, h *Header, offset, size int64) error {
	b.Left = 0
	var prefix [2 * binary.MaxVarintLen64]byte
	available := max(0, min(int64(len(prefix)), size-offset))
	if err := readFull(file, prefix[:available], offset); err != nil {
		return err
	}
	c := avrobin.Cursor{Rest: prefix[:available]}
	count, length := c.Long(), c.Long()
	start := offset + available - int64(len(c.Rest))
	switch {
	case c.Failed && available < int64(len(prefix)):
		return ErrIncomplete
	case c.Failed || count < 0 || count > MaxBlock || length < 0 || length > MaxBlock:
		return invalid("the block at byte %d is damaged or larger than %d bytes", offset, MaxBlock)
	case start+length+SyncSize > size:
		return ErrIncomplete
	}
	b.stored = resize(b.stored, int(length)+SyncSize)
	if err := readFull(file, b.stored, start); err != nil {
		return err
	}
	if !bytes.Equal(b.stored[length:], h.sync[:]) {
		return invalid("the block at byte %d does not end with the file's marker", offset)
	}
	records, err := b.codecs.decompress(string(h.Meta["avro.codec"]), b.stored[:length])
	if err != nil {
		return invalid("the block at byte %d: %w", offset, err)
	}
	b.records, b.Left, b.End = records, count, start+length+SyncSize
	return nil
}

// Next returns the next record, which is valid until Read. Left must be positive.
func (b *Block) Next(s *Schema) ([]byte, error) {
	c := avrobin.Cursor{Rest: b.records}
	skip(&c, s.root, 0)
	if c.Failed || b.Left == 1 && len(c.Rest) > 0 {
		return nil, invalid("the block that ends at byte %d does not fit the schema", b.End)
	}
	record := b.records[:len(b.records)-len(c.Rest)]
	b.records, b.Left = c.Rest, b.Left-1
	return record, nil
}

func readFull(file io.ReaderAt, data []byte, offset int64) error {
	n, err := file.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return ErrIncomplete
	}
	return err
}

func resize(data []byte, size int) []byte {
	if size > cap(data) {
		return make([]byte, size, size+size/8)
	}
	return data[:size]
}
