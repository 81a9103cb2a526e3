// Package checkpoint keeps a tailer's positions across crashes. Its own state
// lives in a versioned file, and Flume's position file beside it is an export.
package checkpoint

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"flumetail/inode"
)

// Record is what is remembered of one file, whatever its name becomes.
type Record struct {
	// Key tells records apart, and orders them by age.
	Key uint64   `json:"key"`
	ID  inode.ID `json:"id,omitzero"`
	// Inode stands in for ID in a record that was taken from Flume and not yet found.
	Inode string `json:"inode,omitempty"`
	// Name is the last name that matched a pattern. Matched says that it still leads to the file.
	Name    string `json:"name"`
	Matched bool   `json:"matched,omitempty"`
	// Path is where the file was last seen, if that is not Name.
	Path string `json:"path,omitempty"`
	// Log names the series of generations that the file belongs to, if that is not the base of Name.
	// It is a path if that log is written in another folder.
	Log  string `json:"log,omitempty"`
	Role Role   `json:"role,omitempty"`
	// Copy marks a file that is ignored only because it repeats another.
	Copy bool `json:"copy,omitempty"`

	// Offset follows the last safe byte. It and Size count a gzip file's inflated bytes.
	Offset int64 `json:"offset"`
	Size   int64 `json:"size"`
	// Gzip is the size on disk of a gzip file, and 0 for any other.
	Gzip int64 `json:"gzip,omitempty"`
	// ModTime is in nanoseconds since 1970.
	ModTime int64 `json:"modTime"`
	// Gone is when the file was found missing, in the same unit, or 0.
	Gone int64 `json:"gone,omitempty"`
	// FormerID is the id that a missing file had, if that may be another file's by now.
	// Truncated says that other content has been seen under it.
	FormerID  inode.ID `json:"formerId,omitzero"`
	Truncated bool     `json:"truncated,omitempty"`

	// Lead covers the first line, Head the first kilobyte, and Tail bytes up to or shortly before Offset.
	Lead Mark `json:"lead,omitzero"`
	Head Mark `json:"head,omitzero"`
	Tail Mark `json:"tail,omitzero"`
	// Seen covers the unread end of a file of which little has been read.
	Seen Mark `json:"seen,omitzero"`
}

// Role says whether a file is read.
type Role string

// The roles of a file.
const (
	Followed Role = ""
	Newcomer Role = "new"     // to be read, unless it proves to be a copy
	Ignored  Role = "ignored" // known only so that it is never taken for a new file
)

// Mark is the checksum of the Len bytes before End. The zero Mark covers nothing.
type Mark struct {
	End int64
	Len int32
	Sum uint32
}

// MarkOf marks data that ends at the given offset of its file.
func MarkOf(data []byte, end int64) Mark {
	return Mark{End: end, Len: int32(len(data)), Sum: crc32.ChecksumIEEE(data)}
}

// Start returns the offset of the first marked byte.
func (m Mark) Start() int64 { return m.End - int64(m.Len) }

// Begins reports whether data, read at Start, begins with the marked bytes.
func (m Mark) Begins(data []byte) bool {
	return len(data) >= int(m.Len) && MarkOf(data[:m.Len], m.End) == m
}

// MaxMarkLen is the most bytes that a stored Mark may cover.
const MaxMarkLen = 1024

// MarshalText writes the marked range and its CRC-32, as in 0-1024:89abcdef.
func (m Mark) MarshalText() ([]byte, error) {
	text := append(strconv.AppendInt(make([]byte, 0, 32), m.Start(), 10), '-') // fmt took a third of a large save
	text = append(strconv.AppendInt(text, m.End, 10), ':')
	return hex.AppendEncode(text, binary.BigEndian.AppendUint32(nil, m.Sum)), nil
}

// UnmarshalText reads what MarshalText wrote.
func (m *Mark) UnmarshalText(text []byte) error {
	from, rest, _ := strings.Cut(string(text), "-")
	to, checksum, _ := strings.Cut(rest, ":")
	start, errStart := strconv.ParseUint(from, 10, 63)
	end, errEnd := strconv.ParseUint(to, 10, 63)
	sum, errSum := strconv.ParseUint(checksum, 16, 32)
	if errors.Join(errStart, errEnd, errSum) != nil || end-start > MaxMarkLen {
		return fmt.Errorf("%q is not a checksummed range", text)
	}
	*m = Mark{End: int64(end), Len: int32(end - start), Sum: uint32(sum)}
	return nil
}
