package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// position is an entry of Flume's position file. One more key would stop Flume from starting.
type position struct {
	Inode json.Number `json:"inode"`
	Pos   *int64      `json:"pos"`
	File  string      `json:"file"`
}

// position returns the record's entry, if Flume would have one.
func (r *Record) position() (position, bool) {
	pos := &r.Offset
	if r.Gzip > 0 { // Flume counts compressed bytes
		pos = new(int64)
		if r.Role == Ignored || r.Role == Followed && r.Offset >= r.Size {
			pos = &r.Gzip
		}
	}
	return position{Inode: json.Number(cmp.Or(r.Inode, r.ID.Flume())), Pos: pos, File: r.Name}, r.Matched
}

func encodePositions(records []*Record) ([]byte, error) {
	positions := make([]position, 0, len(records))
	for _, r := range records {
		if p, ok := r.position(); ok {
			positions = append(positions, p)
		}
	}
	return json.Marshal(positions)
}

func decodePositions(data []byte) ([]position, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // as an editor may save it
	if err != nil {
		return nil, err
	}
	var positions []position
	if err := json.Unmarshal(text, &positions); err != nil {
		return nil, err
	}
	if positions == nil {
		return nil, errors.New("it is not a list")
	}
	for i, p := range positions {
		if p.Inode == "" || p.File == "" || p.Pos == nil || *p.Pos < 0 {
			return nil, fmt.Errorf("entry %d needs an inode, a file and a pos of at least 0", i+1)
		}
	}
	return positions, nil
}

func checksum(export []byte) string {
	sum := sha256.Sum256(export)
	return hex.EncodeToString(sum[:12])
}
