package checkpoint

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"
)

// A state file is JSON lines: a header, then one record for each file. With many
// files, a second one holds what has changed since the first was written.
const (
	version      = 1
	stateSuffix  = ".flumetail"
	recentSuffix = stateSuffix + "-recent"
	lockSuffix   = stateSuffix + "-lock"
)

// ErrTooNew means that a later release wrote the state.
var ErrTooNew = errors.New("written by a later release of flumetail")

// Files returns every path that a Store for this position file writes.
func Files(positionFile string) []string {
	positionFile = followLinks(positionFile)
	paths := []string{positionFile + lockSuffix}
	for _, suffix := range []string{"", stateSuffix, recentSuffix} {
		paths = append(paths, positionFile+suffix, positionFile+suffix+".tmp")
	}
	return paths
}

// followLinks returns where a position file really is or will be. Flume writes
// through a link, which may lead to the only volume that lasts.
func followLinks(path string) string {
	const most = 40
	for range most {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

type header struct {
	Version int `json:"version"`
	// Serial ties a file of recent changes to the full one that it builds on.
	Serial string    `json:"serial"`
	Saved  time.Time `json:"saved"`
	Groups []string  `json:"groups"`
	// Exported and Exporting are the checksums of the position file as it is, and as it is about to be.
	Exported  string   `json:"exported,omitempty"`
	Exporting string   `json:"exporting,omitempty"`
	Records   int      `json:"records"`
	Removed   []uint64 `json:"removed,omitempty"`
}

func encodeState(to io.Writer, head header, records []*Record) error {
	head.Version, head.Records = version, len(records)
	text := bufio.NewWriterSize(to, min(512*(1+len(records)), 64<<10))
	encoder := json.NewEncoder(text)
	if err := encoder.Encode(head); err != nil {
		return err
	}
	var escaped Record
	for _, r := range records {
		escaped = *r
		escaped.convertNames(escape)
		if err := encoder.Encode(&escaped); err != nil {
			return err
		}
	}
	return text.Flush()
}

func readState(path string) (header, []Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return header{}, nil, err
	}
	defer file.Close()
	head, records, err := decodeState(bufio.NewReader(file))
	if err != nil {
		return header{}, nil, fmt.Errorf("read %q: %w", path, err)
	}
	return head, records, nil
}

func decodeState(text io.Reader) (head header, records []Record, err error) {
	decoder := json.NewDecoder(text)
	if err := decoder.Decode(&head); head.Version > version {
		return head, nil, ErrTooNew
	} else if err != nil {
		return head, nil, err
	} else if head.Version != version {
		return head, nil, errors.New("it has no version")
	}
	const believed = 1 << 17 // of a count that may be damaged
	records = make([]Record, 0, max(0, min(head.Records, believed)))
	for range head.Records {
		records = append(records, Record{})
		r := &records[len(records)-1]
		if err := decoder.Decode(r); err != nil {
			return head, nil, err
		}
		if r.convertNames(unescape); !r.valid() {
			return head, nil, fmt.Errorf("record %d is not valid", r.Key)
		}
	}
	return head, records, nil
}

func (r *Record) valid() bool {
	return r.Name != "" && min(r.Offset, r.Size, r.Gzip) >= 0 && r.Tail.End <= r.Offset &&
		(r.Role == Followed || r.Role == Newcomer || r.Role == Ignored)
}

func (r *Record) convertNames(convert func(string) string) {
	r.Name, r.Path, r.Log = convert(r.Name), convert(r.Path), convert(r.Log)
}

// escape protects a name that is not UTF-8, which JSON would change.
func escape(name string) string {
	if utf8.ValidString(name) && unescape(name) == name {
		return name
	}
	return strconv.Quote(name)
}

func unescape(name string) string {
	if plain, err := strconv.Unquote(name); err == nil {
		return plain
	}
	return name
}
