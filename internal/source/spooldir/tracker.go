package spooldir

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"flumetail/checkpoint"
	"flumetail/inode"
	"flumetail/internal/avrofile"
	"flumetail/internal/config"
)

const (
	trackerName   = ".flumespool-main.meta"
	trackerSchema = `{"type":"record","name":"TransferStateFileMeta","namespace":"org.apache.flume.serialization","fields":[{"name":"offset","type":"long"}]}`
	// ownKey holds our record in a tracker that we wrote. Flume drops it when it opens a file.
	ownKey = "flumetail"
	// trackerSync may be any 16 bytes that the data does not hold.
	trackerSync = "flumetail\xff\xfetrack"
)

// tracker is Flume's record of its one unfinished file: an Avro container with the
// path in its header, and an offset appended for each batch.
type tracker struct {
	cfg *config.Spooldir
	dir string
}

func (t tracker) path() string { return filepath.Join(t.dir, trackerName) }

// read returns the tracker's position, or nil if it has none for a file that exists,
// and whether it is still as we wrote it.
func (t tracker) read() (r *record, own bool, err error) {
	handle, info, err := openAndStat(t.path())
	if err != nil {
		return nil, false, ignoreMissing(err)
	}
	defer handle.Close()
	meta, offset, err := parseTracker(handle, info.Size)
	if err != nil {
		return nil, false, fmt.Errorf("%s: %w", t.path(), err)
	}
	if saved, err := parseState(meta[ownKey]); err == nil && len(saved.Files) == 1 {
		if saved.Deserializer != t.cfg.Deserializer {
			return nil, true, nil
		}
		return &saved.Files[0], true, nil
	}
	target := string(meta["file"])
	rel, ok := strings.CutPrefix(target, javaPrefix(t.cfg))
	if !ok {
		rel, ok = strings.CutPrefix(filepath.Clean(target), t.cfg.Dir+separator)
	}
	if ok && offset > 0 {
		r, err = t.vouch(rel, offset, info)
	}
	return r, false, err
}

// vouch makes a record of Flume's offset. The tracker knows a file only by name, so
// it is believed only if the file has not changed since it was written.
func (t tracker) vouch(rel string, offset int64, tracker inode.Info) (*record, error) {
	handle, info, err := openAndStat(filepath.Join(t.cfg.Dir, rel))
	if err != nil {
		return nil, ignoreMissing(err)
	}
	defer handle.Close()
	changed := fmt.Errorf("%s has changed since the tracker was written", handle.Name())
	if offset > info.Size || info.ModTime.After(tracker.ModTime) {
		return nil, changed
	}
	if t.cfg.Deserializer == config.AvroDeserializer {
		offset += avrofile.SyncSize
		if header, err := avrofile.ReadHeader(handle); err != nil || !header.EndsBlock(handle, offset) {
			return nil, changed
		}
	}
	now, err := prove(handle, info)
	if err != nil {
		return nil, err
	}
	return &record{Path: rel, Offset: offset, proof: *now}, nil
}

func parseTracker(handle io.ReaderAt, size int64) (meta map[string][]byte, offset int64, err error) {
	header, err := avrofile.ReadHeader(handle)
	if errors.Is(err, avrofile.ErrIncomplete) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, err
	}
	schema, err := avrofile.ParseSchema([]byte(trackerSchema))
	for block := (avrofile.Block{End: header.Size}); err == nil; {
		if block.Left == 0 {
			err = block.Read(handle, header, block.End, size)
		} else if record, bad := block.Next(schema); bad != nil {
			break
		} else {
			offset, _ = binary.Varint(record)
		}
	}
	// Whatever ended the loop, the last whole record stands.
	return header.Meta, offset, nil
}

// write makes Flume resume at r. The zero record removes the tracker.
func (t tracker) write(r record) error {
	if r.Path == "" {
		return ignoreMissing(os.Remove(t.path()))
	}
	offset := r.Offset
	if t.cfg.Deserializer == config.AvroDeserializer {
		offset = max(0, offset-avrofile.SyncSize) // Flume searches for the marker from here
	}
	return checkpoint.WriteFile(t.path(), formatTracker(offset, "file", javaPrefix(t.cfg)+r.Path, ownKey, string(formatState(t.cfg, r))))
}

// formatTracker returns a container with one record. meta alternates keys and values.
func formatTracker(offset int64, meta ...string) []byte {
	sync := [avrofile.SyncSize]byte([]byte(trackerSync))
	header := avrofile.AppendHeader(nil, sync, append(meta, "avro.schema", trackerSchema)...)
	return avrofile.AppendBlock(header, sync, 1, binary.AppendVarint(nil, offset))
}

func openAndStat(path string) (*os.File, inode.Info, error) {
	handle, err := inode.Open(path)
	if err != nil {
		return nil, inode.Info{}, err
	}
	info, err := inode.Stat(handle)
	if err != nil {
		return nil, info, errors.Join(err, handle.Close())
	}
	return handle, info, nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
