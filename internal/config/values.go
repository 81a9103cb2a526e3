package config

import (
	"fmt"
	"io"

	"golang.org/x/text/encoding"

	"flumetail/internal/charset"
)

// Regex is a regular expression in Java's syntax, which javaregex accepts. Empty means unset.
type Regex string

// Charset is the canonical name of a supported character set. Empty means unset.
type Charset string

// UTF8 is how every spelling of UTF-8 is stored.
const UTF8 Charset = "UTF-8"

// Encoding returns the character set's encoding, or nil if it is unset or unknown.
func (c Charset) Encoding() encoding.Encoding {
	enc, _ := charset.Lookup(string(c))
	return enc
}

// Secret is a password. It is hidden from fmt, slog and encoding/json.
type Secret string

const hidden = "<hidden>"

// Reveal returns the password.
func (s Secret) Reveal() string { return string(s) }

// Format implements fmt.Formatter.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, hidden) }

// MarshalText implements encoding.TextMarshaler.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Compression is how an Avro connection is compressed.
type Compression string

// The compression types.
const (
	NoCompression Compression = "none"
	Deflate       Compression = "deflate"
)
