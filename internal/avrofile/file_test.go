package avrofile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hamba/avro/v2"
	"github.com/hamba/avro/v2/ocf"
)

const everyType = `{"type": "record", "name": "Node", "namespace": "a.b", "doc": "x", "fields": [
	{"name": "id", "type": "long"}, {"name": "ok", "type": "boolean"}, {"name": "none", "type": "null"},
	{"name": "f", "type": "float"}, {"name": "d", "type": {"type": "double"}},
	{"name": "tags", "type": {"type": "array", "items": "string"}},
	{"name": "attrs", "type": {"type": "map", "values": "bytes"}},
	{"name": "level", "type": {"type": "enum", "name": "c.Level", "symbols": ["LOW", "HIGH"]}},
	{"name": "pair", "type": {"type": "fixed", "name": "Pair", "size": 2}},
	{"name": "next", "type": ["null", "Node"]}]}`

type node struct {
	ID    int64             `avro:"id"`
	OK    bool              `avro:"ok"`
	None  *int              `avro:"none"`
	F     float32           `avro:"f"`
	D     float64           `avro:"d"`
	Tags  []string          `avro:"tags"`
	Attrs map[string][]byte `avro:"attrs"`
	Level string            `avro:"level"`
	Pair  [2]byte           `avro:"pair"`
	Next  *node             `avro:"next"`
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns a container that another library wrote, and its records.
func sample(t testing.TB, codec ocf.CodecName) (file []byte, records [][]byte) {
	var out bytes.Buffer
	encoder, err := ocf.NewEncoder(everyType, &out, ocf.WithCodec(codec), ocf.WithBlockLength(3))
	must(t, err)
	var previous *node
	for i := range 8 {
		previous = &node{ID: -1 << (7 * i), Level: "HIGH", Tags: slices.Repeat([]string{"tag"}, i), Attrs: map[string][]byte{"k": {1}}, Next: previous}
		record, err := avro.Marshal(avro.MustParse(everyType), previous)
		must(t, errors.Join(err, encoder.Encode(previous)))
		records = append(records, record)
	}
	must(t, encoder.Close())
	return out.Bytes(), records
}

func readAll(data []byte) (records [][]byte, err error) {
	file := bytes.NewReader(data)
	header, err := ReadHeader(file)
	if err != nil {
		return nil, err
	}
	schema, err := ParseSchema(header.Schema())
	if err != nil {
		return nil, err
	}
	for block := (Block{End: header.Size}); block.End < file.Size(); {
		if err := block.Read(file, header, block.End, file.Size()); err != nil {
			return records, err
		}
		for block.Left > 0 && len(records) < 1000 {
			record, err := block.Next(schema)
			if err != nil {
				return records, err
			}
			records = append(records, bytes.Clone(record))
		}
	}
	return records, nil
}

func TestRecordsOfEachCodec(t *testing.T) {
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		file, want := sample(t, codec)
		if got, err := readAll(file); err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%s: got %x, %v; want %x", codec, got, err, want)
		}
	}
}

func TestEveryPrefixGivesWholeRecordsOrIsIncomplete(t *testing.T) {
	file, want := sample(t, ocf.Deflate)
	for size := range file {
		got, err := readAll(file[:size])
		if err != nil && !errors.Is(err, ErrIncomplete) || !slices.EqualFunc(got, want[:len(got)], bytes.Equal) {
			t.Fatalf("%d bytes: %d records, %v", size, len(got), err)
		}
	}
}

func TestFingerprint(t *testing.T) {
	for text, same := range map[string]string{
		everyType: everyType,
		`{"type":"long","logicalType":"timestamp-millis","Type":"x"}`:                                  `"long"`,
		`{"type":"record","name":"R","fields":[{"name":"a","type":["string","null"],"default":null}]}`: `{"type":"record","name":"R","fields":[{"name":"a","type":["string","null"]}]}`,
	} {
		got, err := ParseSchema([]byte(text))
		must(t, err)
		want, err := avro.MustParse(same).FingerprintUsing(avro.CRC64AvroLE)
		if err != nil || !bytes.Equal(got.Fingerprint[:], want) {
			t.Errorf("%s: got %x, want %x, %v", text, got.Fingerprint, want, err)
		}
	}
}

func container(schema, codec string, size int64, records []byte) []byte {
	data := []byte(magic + "\x04")
	for _, text := range []string{"avro.schema", schema, "avro.codec", codec} {
		data = append(binary.AppendVarint(data, int64(len(text))), text...)
	}
	data = append(data, make([]byte, 1+SyncSize)...)
	return slices.Concat(binary.AppendVarint(binary.AppendVarint(data, 1), size), records, make([]byte, SyncSize))
}

func TestDamageIsNamed(t *testing.T) {
	const endless = `{"type":"record","name":"R","fields":[{"name":"a","type":"R"},{"name":"b","type":"R"}]}`
	for want, file := range map[string][]byte{
		"does not begin":     []byte("plain text\n"),
		"larger than":        container(`"int"`, "null", MaxBlock+1, nil),
		"marker":             container(`"int"`, "null", 1, []byte{2, 2}),
		`"xz" is not`:        container(`"int"`, "xz", 1, []byte{2}),
		"holds more than":    container(`"int"`, "snappy", 9, []byte("\xff\xff\xff\x7f\x00abcd")),
		`"R" is not defined`: container(`"R"`, "null", 1, []byte{2}),
		"too deeply":         container(strings.Repeat("[", 300)+strings.Repeat("]", 300), "null", 1, []byte{2}),
		"fit the schema":     container(endless, "null", 1, []byte{2}),
	} {
		if _, err := readAll(file); !errors.Is(err, ErrInvalid) || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCountlessNullsAreNotWalked(t *testing.T) {
	record := append(binary.AppendVarint(nil, 1<<60), 0)
	got, err := readAll(container(`{"type":"array","items":"null"}`, "null", int64(len(record)), record))
	if err != nil || !bytes.Equal(got[0], record) {
		t.Fatalf("got %x, %v", got, err)
	}
}

func FuzzContainer(f *testing.F) {
	for _, codec := range []ocf.CodecName{ocf.Null, ocf.Deflate, ocf.Snappy, ocf.ZStandard} {
		file, _ := sample(f, codec)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := readAll(data); err != nil && !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrIncomplete) {
			t.Fatalf("unclassified error %v", err)
		}
	})
}
