package avrofile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// maxSchemaDepth limits the nesting of types. Each level reads its JSON again.
const maxSchemaDepth = 200

// Schema knows where a record ends. Like Java's reader of container files, it is
// indifferent to defaults, logical types and the spelling of names.
type Schema struct {
	// Fingerprint is the CRC-64-AVRO of the Parsing Canonical Form, low byte first.
	Fingerprint [8]byte

	root *shape
}

type kind int

const (
	fixedSize kind = iota
	varint
	sized    // a length and as many bytes
	sequence // each of parts
	choice   // one of parts
	repeated // runs of parts[0]
)

// shape is what the binary encoding needs to know of a type.
type shape struct {
	kind  kind
	size  int64
	parts []*shape
}

// empty shapes take no bytes, so they are never walked: their count has no bound.
func (s *shape) empty() bool { return s.kind == fixedSize && s.size == 0 }

func primitive(name string) *shape {
	switch name {
	case "null":
		return &shape{}
	case "boolean":
		return &shape{size: 1}
	case "float":
		return &shape{size: 4}
	case "double":
		return &shape{size: 8}
	case "int", "long":
		return &shape{kind: varint}
	case "string", "bytes":
		return &shape{kind: sized}
	}
	return nil
}

// ParseSchema parses a schema's JSON.
func ParseSchema(text []byte) (*Schema, error) {
	p := parser{named: map[string]*shape{}}
	root := p.parse(text, "", 0)
	if p.err != nil {
		return nil, invalid("its schema: %w", p.err)
	}
	s := &Schema{root: root}
	binary.LittleEndian.PutUint64(s.Fingerprint[:], fingerprint(p.canonical))
	return s, nil
}

func fingerprint(canonical []byte) uint64 {
	const empty = 0xc15d213aa4d7a795
	sum := uint64(empty)
	for _, b := range canonical {
		sum ^= uint64(b)
		for range 8 {
			sum = sum>>1 ^ empty&-(sum&1)
		}
	}
	return sum
}

// parser builds shapes and writes the canonical form as it goes.
type parser struct {
	named     map[string]*shape
	canonical []byte
	err       error
}

// object keeps keys exact, where a struct would take a property "Type" for "type".
type object map[string]json.RawMessage

func decode[T any](p *parser, text []byte) (value T) {
	if err := json.Unmarshal(text, &value); err != nil {
		p.fail(err)
	}
	return value
}

func (p *parser) fail(err error) *shape {
	p.err = cmp.Or(p.err, err)
	return &shape{}
}

func (p *parser) write(parts ...string) {
	for _, part := range parts {
		p.canonical = append(p.canonical, part...)
	}
}

func (p *parser) separate(index int) {
	if index > 0 {
		p.write(",")
	}
}

func (p *parser) parse(text []byte, namespace string, depth int) *shape {
	text = decode[json.RawMessage](p, text) // drops the white space around it
	switch {
	case p.err != nil:
		return &shape{}
	case depth > maxSchemaDepth:
		return p.fail(errors.New("types are nested too deeply"))
	case text[0] == '{':
		return p.complex(decode[object](p, text), namespace, depth+1)
	case text[0] == '[':
		union := &shape{kind: choice}
		p.write("[")
		for i, branch := range decode[[]json.RawMessage](p, text) {
			p.separate(i)
			union.parts = append(union.parts, p.parse(branch, namespace, depth+1))
		}
		p.write("]")
		return union
	}
	return p.reference(decode[string](p, text), namespace)
}

func (p *parser) reference(name, namespace string) *shape {
	found := primitive(name)
	if full := qualify(name, namespace); found == nil && p.named[full] != nil {
		name = full
	}
	if found = cmp.Or(found, p.named[name]); found == nil {
		return p.fail(fmt.Errorf("type %q is not defined", name))
	}
	p.write(`"`, name, `"`)
	return found
}

func (p *parser) complex(o object, namespace string, depth int) *shape {
	switch typ := decode[string](p, o["type"]); typ {
	case "array":
		p.write(`{"type":"array","items":`)
		defer p.write("}")
		return &shape{kind: repeated, parts: []*shape{p.parse(o["items"], namespace, depth)}}
	case "map":
		p.write(`{"type":"map","values":`)
		defer p.write("}")
		entry := &shape{kind: sequence, parts: []*shape{{kind: sized}, p.parse(o["values"], namespace, depth)}}
		return &shape{kind: repeated, parts: []*shape{entry}}
	case "record", "error", "enum", "fixed":
		return p.define(typ, o, namespace, depth)
	default:
		return p.reference(typ, namespace)
	}
}

func (p *parser) define(typ string, o object, namespace string, depth int) *shape {
	if own := o["namespace"]; own != nil && string(own) != "null" {
		namespace = decode[string](p, own)
	}
	name := qualify(decode[string](p, o["name"]), namespace)
	s := &shape{kind: sequence}
	p.named[name] = s
	p.write(`{"name":"`, name, `","type":`)
	switch typ {
	case "fixed":
		s.kind, s.size = fixedSize, decode[int64](p, o["size"])
		p.write(`"fixed","size":`, fmt.Sprint(s.size), "}")
	case "enum":
		s.kind = varint
		p.write(`"enum","symbols":[`)
		for i, symbol := range decode[[]string](p, o["symbols"]) {
			p.separate(i)
			p.write(`"`, symbol, `"`)
		}
		p.write("]}")
	default:
		p.write(`"record","fields":[`)
		p.fields(s, decode[[]object](p, o["fields"]), name[:max(0, strings.LastIndex(name, "."))], depth)
		p.write("]}")
	}
	return s
}

func (p *parser) fields(record *shape, fields []object, namespace string, depth int) {
	for i, field := range fields {
		p.separate(i)
		p.write(`{"name":"`, decode[string](p, field["name"]), `","type":`)
		if part := p.parse(field["type"], namespace, depth); !part.empty() {
			record.parts = append(record.parts, part)
		}
		p.write("}")
	}
	if len(record.parts) == 0 {
		record.kind = fixedSize
	}
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}
