package sink

import (
	"crypto/rand"

	"flumetail/avrorpc"
	"flumetail/internal/avrofile"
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
	compress, err := avrofile.NewCompressor(cfg.CompressionCodec)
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
	compress  avrofile.Compressor
	blockSize int
	sync      [avrofile.SyncSize]byte
	block     []byte
	count     int // of the events in block
}

func (c *container) appendHead(dst []byte) []byte {
	rand.Read(c.sync[:])
	return avrofile.AppendHeader(dst, c.sync, "avro.schema", eventSchema, "avro.codec", c.codec)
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
	dst = avrofile.AppendBlock(dst, c.sync, c.count, c.compress(c.block))
	c.block, c.count = c.block[:0], 0
	return dst
}
