package sink

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"flumetail/avrorpc"
	"flumetail/checkpoint"
	"flumetail/internal/config"
	"flumetail/internal/metrics"
)

// writeSize is how much of a commit is gathered for one write.
const writeSize = 128 << 10

var errDisk = errors.New("cannot write events to a file")

// rollFile is the part of *os.File that a roller needs. Tests make it fail.
type rollFile interface {
	WriteAt(data []byte, offset int64) (int, error)
	Sync() error
	Truncate(size int64) error
	Close() error
}

// roller is the file_roll sink. A commit is fsynced, or else cut off again.
type roller struct {
	cfg        *config.FileRoll
	serializer serializer
	metrics    *metrics.Sink
	series     string // the time in a file's name
	index      int
	spans      []avrorpc.Span
	buffer     []byte

	file     rollFile // nil after a failure
	path     string
	identity fs.FileInfo
	size     int64 // committed
}

func openRoller(cfg *config.FileRoll, m *metrics.Sink) (*roller, error) {
	s, err := newSerializer(cfg)
	if err != nil {
		return nil, err
	}
	r := &roller{cfg: cfg, serializer: s, metrics: m, series: strconv.FormatInt(time.Now().UnixMilli(), 10)}
	if err := r.open(); err != nil {
		return nil, fmt.Errorf("cannot create a file in sink.directory: %w", err)
	}
	return r, nil
}

func (r *roller) commit(calls []call) error {
	if r.file != nil && r.disturbed() {
		_ = r.close() // all of it has been synced
	}
	var err error
	if r.file == nil {
		err = r.open()
	}
	if err == nil {
		err = r.write(calls)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errDisk, err)
	}
	return nil
}

// disturbed reports whether someone has deleted, moved or truncated the file.
// Events that were acknowledged into a deleted file would be lost.
func (r *roller) disturbed() bool {
	info, err := os.Stat(r.path)
	return err != nil || !os.SameFile(info, r.identity) || info.Size() != r.size
}

func (r *roller) write(calls []call) error {
	end, err := r.writeEvents(calls)
	if err == nil {
		err = r.file.Sync()
	}
	if err == nil {
		uncache(r.file, r.size, end)
		r.size = end
	} else if undoErr := r.file.Truncate(r.size); undoErr != nil {
		return errors.Join(err, undoErr, r.close())
	}
	return err
}

// writeEvents writes after what is committed, and returns where that ends.
func (r *roller) writeEvents(calls []call) (end int64, err error) {
	end, r.spans = r.size, r.spans[:0]
	for _, c := range calls {
		r.spans = append(r.spans, c.events...)
	}
	defer clear(r.spans)
	for rest := r.spans; len(rest) > 0 && err == nil; {
		n := 0
		for size := 0; n < len(rest) && size < writeSize; n++ {
			size += len(rest[n].Data)
		}
		if r.buffer, err = r.serializer.appendEvents(r.buffer[:0], rest[:n]); err == nil {
			_, err = r.file.WriteAt(r.buffer, end)
		}
		end, rest = end+int64(len(r.buffer)), rest[n:]
	}
	if cap(r.buffer) > 8*writeSize {
		r.buffer = nil // a long event has passed
	}
	return end, err
}

// tick rolls. As in Flume, an idle period leaves an empty file, which tells a reader that the last one is finished.
func (r *roller) tick() {
	_ = r.close() // all of it has been synced
	_ = r.open()  // the next commit tries again, and reports
}

func (r *roller) open() error {
	file, err := r.create()
	if err == nil {
		if err = r.begin(file); err != nil {
			_, _ = file.Close(), os.Remove(r.path)
		}
	}
	if err != nil {
		r.metrics.ConnectionsFailed.Add(1)
		return err
	}
	r.file = file
	r.metrics.ConnectionsCreated.Add(1)
	return nil
}

// create makes the next file, and never overwrites one.
func (r *roller) create() (*os.File, error) {
	if err := os.MkdirAll(r.cfg.Directory, 0o755); err != nil {
		return nil, err
	}
	for {
		r.path = filepath.Join(r.cfg.Directory, r.nextName())
		file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if !errors.Is(err, fs.ErrExist) {
			if err != nil {
				r.index-- // a failure leaves no gap in the numbers
			}
			return file, err
		}
	}
}

func (r *roller) nextName() string {
	if r.cfg.PathManager == config.RollTimePaths {
		if now := time.Now().Format("20060102150405"); now != r.series {
			r.series, r.index = now, 0
		}
	}
	r.index++
	name := fmt.Sprintf("%s%s-%d", r.cfg.Prefix, r.series, r.index)
	if r.cfg.Extension != "" {
		name += "." + r.cfg.Extension
	}
	return name
}

func (r *roller) begin(file *os.File) (err error) {
	head := r.serializer.appendHead(nil)
	if _, err = file.Write(head); err != nil {
		return err
	}
	r.size = int64(len(head))
	if r.identity, err = file.Stat(); err != nil {
		return err
	}
	return checkpoint.SyncDir(filepath.Dir(r.path))
}

func (r *roller) close() error {
	if r.file == nil {
		return nil
	}
	file := r.file
	r.file = nil
	r.metrics.ConnectionsClosed.Add(1)
	return file.Close()
}
