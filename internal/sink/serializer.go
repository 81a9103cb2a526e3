package sink

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"flumetail/avrorpc"
	"flumetail/internal/config"
)

// serializer gives the bytes of a file_roll file. The file is whole after each append.
type serializer interface {
	appendHead(dst []byte) []byte
	appendEvents(dst []byte, events []avrorpc.Span) ([]byte, error)
}

func newSerializer(cfg *config.FileRoll) (serializer, error) {
	if cfg.Serializer != config.AvroEventSerializer {
		return &text{headers: cfg.Serializer == config.HeaderAndTextSerializer, newline: cfg.AppendNewline}, nil
	}
	compress, err := newCodec(cfg.CompressionCodec)
	return &container{codec: cfg.CompressionCodec, compress: compress, blockSize: cfg.SyncIntervalBytes}, err
}

// text is the serializers text and header_and_text.
type text struct {
	headers, newline bool
	decoder          avrorpc.Decoder
}

func (*text) appendHead(dst []byte) []byte { return dst }

func (t *text) appendEvents(dst []byte, events []avrorpc.Span) ([]byte, error) {
	for _, span := range events {
		err := t.decoder.Decode(span, func(e avrorpc.Event) {
			if t.headers {
				dst = append(appendJavaMap(dst, e.Headers), ' ')
			}
			if dst = append(dst, e.Body...); t.newline {
				dst = append(dst, '\n')
			}
		})
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

const eventSchema = `{"type":"record","name":"Event","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}`

// container is the serializer avro_event. Its records are encoded as events are
// on the wire, so spans go into its blocks as they are.
type container struct {
	codec     string
	compress  codec
	blockSize int
	sync      [16]byte
	block     []byte
	count     int // of the events in block
}

func (c *container) appendHead(dst []byte) []byte {
	rand.Read(c.sync[:])
	meta := []string{"avro.schema", eventSchema, "avro.codec", c.codec}
	dst = binary.AppendVarint(append(dst, "Obj\x01"...), int64(len(meta)/2))
	for _, s := range meta {
		dst = append(binary.AppendVarint(dst, int64(len(s))), s...)
	}
	return append(append(dst, 0), c.sync[:]...)
}

// appendEvents ends a block once it has reached blockSize, and with the events.
func (c *container) appendEvents(dst []byte, events []avrorpc.Span) ([]byte, error) {
	c.block, c.count = c.block[:0], 0
	for _, rest := range events {
		for rest.Count > 0 {
			part, tail := rest, avrorpc.Span{}
			if len(c.block)+len(rest.Data) >= c.blockSize {
				var err error
				if part, tail, err = rest.Split(1); err != nil {
					return dst, err
				}
			}
			c.block, c.count, rest = append(c.block, part.Data...), c.count+part.Count, tail
			if len(c.block) >= c.blockSize {
				dst = c.appendBlock(dst)
			}
		}
	}
	return c.appendBlock(dst), nil
}

func (c *container) appendBlock(dst []byte) []byte {
	if c.count == 0 {
		return dst
	}
	data := c.compress(c.block)
	dst = binary.AppendVarint(binary.AppendVarint(dst, int64(c.count)), int64(len(data)))
	dst = append(append(dst, data...), c.sync[:]...)
	c.block, c.count = c.block[:0], 0
	return dst
}

// codec compresses a block. Its result is valid until the next.
type codec func(block []byte) []byte

func newCodec(name string) (codec, error) {
	var out []byte
	switch name {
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
