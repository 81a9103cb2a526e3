package spooldir

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"

	"flumetail/internal/avrofile"
	"flumetail/internal/config"
	"flumetail/internal/event"
)

// deserializer cuts files into events.
type deserializer interface {
	// cut adds about a batch of the events that follow f.read, and returns the
	// position after them, also with an error. Unless final is set, more may yet be
	// written, and bytes that are not a whole event are left.
	cut(f *file, final bool, out *outbox) (position, error)
}

// contentError is a failure that reading the same bytes again would repeat.
type contentError struct{ error }

func newDeserializer(cfg *config.Spooldir) deserializer {
	switch cfg.Deserializer {
	case config.AvroDeserializer:
		return &avroRecords{literal: cfg.SchemaType == config.SchemaLiteral}
	case config.BlobDeserializer:
		return blobs{limit: int64(cfg.MaxBlobLength)}
	default:
		return newTextLines(cfg)
	}
}

// readAt returns size bytes, or fewer if the file has shrunk.
func readAt(f *file, offset, size int64, out *outbox) ([]byte, error) {
	data := out.space(int(size))
	n, err := f.handle.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// blobs makes an event of each file, or of each limit bytes of it.
type blobs struct{ limit int64 }

func (b blobs) cut(f *file, final bool, out *outbox) (position, error) {
	size := min(f.info.Size-f.read.Offset, b.limit)
	if size == 0 || size < b.limit && !final {
		return f.read, nil
	}
	data, err := readAt(f, f.read.Offset, size, out)
	if err != nil || int64(len(data)) < size {
		return f.read, err
	}
	end := position{Offset: f.read.Offset + size}
	out.add(data, end)
	return end, nil
}

// avroRecords makes an event of each record of an Avro container file. It keeps the
// latest file's header and block, which the next turn most often wants.
type avroRecords struct {
	literal bool

	proof  *proof // of the file that header and block are from
	header *avrofile.Header
	block  avrofile.Block
	at     position // of block's next record

	schemaText   []byte
	schema       *avrofile.Schema
	schemaHeader event.Header
}

func (a *avroRecords) cut(f *file, final bool, out *outbox) (position, error) {
	reached, err := a.records(f, out)
	if err != nil {
		a.proof = nil
	}
	incomplete := errors.Is(err, avrofile.ErrIncomplete)
	switch {
	case incomplete && (!final || reached != f.read):
		return reached, nil
	case incomplete || errors.Is(err, avrofile.ErrInvalid):
		return reached, contentError{err}
	}
	return reached, err
}

func (a *avroRecords) records(f *file, out *outbox) (position, error) {
	if a.proof != f.proof || a.at != f.read {
		if err := a.open(f); err != nil {
			return f.read, err
		}
	}
	out.header(a.schemaHeader)
	for first := true; a.at.Offset < f.info.Size && (first || !out.full()); first = false {
		if a.block.Left == 0 {
			if err := a.load(f); err != nil {
				return a.at, err
			}
		}
		if a.block.Left == 0 {
			a.at = position{Offset: a.block.End}
			continue
		}
		record, err := a.block.Next(a.schema)
		if err != nil {
			return a.at, err
		}
		if a.at.Skip++; a.block.Left == 0 {
			a.at = position{Offset: a.block.End}
		}
		out.add(append(out.space(len(record))[:0], record...), a.at)
	}
	return a.at, nil
}

// load reads the block at a.at, and passes over the records that are behind it.
func (a *avroRecords) load(f *file) error {
	err := a.block.Read(f.handle, a.header, a.at.Offset, f.info.Size)
	for skip := min(a.at.Skip, a.block.Left); skip > 0 && err == nil; skip-- {
		_, err = a.block.Next(a.schema)
	}
	return err
}

func (a *avroRecords) open(f *file) (err error) {
	if a.header, err = avrofile.ReadHeader(f.handle); err != nil {
		return err
	}
	if text := a.header.Schema(); a.schema == nil || !bytes.Equal(text, a.schemaText) {
		if a.schema, err = avrofile.ParseSchema(text); err != nil {
			return err
		}
		a.schemaText = text
		a.schemaHeader = event.Header{Key: "flume.avro.schema.hash", Value: hex.AppendEncode(nil, a.schema.Fingerprint[:])}
		if a.literal {
			var compact bytes.Buffer
			_ = json.Compact(&compact, text) // it has just been parsed
			a.schemaHeader = event.Header{Key: "flume.avro.schema.literal", Value: compact.Bytes()}
		}
	}
	a.proof, a.at, a.block.Left = f.proof, f.read, 0
	a.at.Offset = max(a.at.Offset, a.header.Size)
	return nil
}
