package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// position is an entry of Flume's position file. One more key would stop Flume from starting.
type position struct {
	Inode json.Number `json:"inode"`
	Pos   json.Number `json:"pos"`
	File  string      `json:"file"`
}

// position returns the record's entry, if Flume would have one.
func (r *Record) position() (position, bool) {
	pos := r.Offset
	if r.Gzip > 0 { // Flume counts compressed bytes
		pos = 0
		if r.Role == Ignored || r.Role == Followed && r.Offset >= r.Size {
			pos = r.Gzip
		}
	}
	return position{Inode: json.Number(cmp.Or(r.Inode, r.ID.Flume())), Pos: json.Number(strconv.FormatInt(pos, 10)), File: r.Name}, r.Matched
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
	for i := range positions {
		p := &positions[i]
		if p.Inode, p.Pos = whole(p.Inode), whole(p.Pos); p.Inode == "" || p.File == "" || p.offset() < 0 {
			return nil, fmt.Errorf("entry %d needs an inode, a file and a pos of at least 0", i+1)
		}
	}
	return positions, nil
}

// whole drops the ".0" that a script may add, and that Flume accepts.
func whole(n json.Number) json.Number { return json.Number(strings.TrimSuffix(n.String(), ".0")) }

// offset returns Pos, or -1 if that is no whole number.
func (p position) offset() int64 {
	if pos, err := p.Pos.Int64(); err == nil {
		return pos
	}
	return -1
}

func checksum(export []byte) string {
	sum := sha256.Sum256(export)
	return hex.EncodeToString(sum[:12])
}
