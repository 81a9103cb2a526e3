package tailer

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
)

// compression names the format that a file's first bytes announce, or is empty.
func compression(start []byte) string {
	for _, format := range [...]struct{ name, magic string }{
		{"gzip", "\x1f\x8b\x08"}, {"zstd", "\x28\xb5\x2f\xfd"}, {"xz", "\xfd7zXZ"}, {"zip", "PK\x03\x04"}, {"lz4", "\x04\x22\x4d\x18"},
	} {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return format.name
		}
	}
	if len(start) >= 10 && string(start[:3]) == "BZh" && string(start[4:10]) == "1AY&SY" {
		return "bzip2"
	}
	return ""
}

// inflater reads a gzip file's content. Reading on, or from within the previous
// read, is cheap; going further back starts again.
type inflater struct {
	source   *os.File
	stopping func() bool
	reader   *gzip.Reader
	offset   int64
	kept     []byte // the bytes before offset
}

// Read lets a shutdown interrupt the skipping of gigabytes, but not a look at the head.
func (z *inflater) Read(p []byte) (int, error) {
	if z.offset > readSize && z.stopping() {
		return 0, context.Canceled
	}
	n, err := z.reader.Read(p)
	z.offset += int64(n)
	return n, err
}

// spareReader spares thousands of files that are compressed at once a reader each.
var spareReader atomic.Pointer[gzip.Reader]

func (z *inflater) restart() error {
	z.rest()
	if z.reader = spareReader.Swap(nil); z.reader == nil {
		z.reader = new(gzip.Reader)
	}
	return z.reader.Reset(io.NewSectionReader(z.source, 0, math.MaxInt64))
}

// rest gives up the memory, and with it the place in the file. z may be nil.
func (z *inflater) rest() {
	if z != nil && z.reader != nil {
		spareReader.Store(z.reader)
		z.reader, z.offset, z.kept = nil, 0, nil
	}
}

// ReadAt treats a file that is cut off as ending there.
func (z *inflater) ReadAt(p []byte, offset int64) (n int, err error) {
	if z.reader == nil || offset < z.offset-int64(len(z.kept)) {
		err = z.restart()
	}
	if err == nil && offset > z.offset {
		z.kept = z.kept[:0]
		_, err = io.CopyN(io.Discard, z, offset-z.offset)
	}
	if err == nil {
		n = copy(p, z.kept[len(z.kept)-int(z.offset-offset):])
	}
	if err == nil && n < len(p) {
		var more int
		more, err = io.ReadFull(z, p[n:])
		n += more
		z.kept = append(z.kept[:0], p[:n]...)
	}
	if err != nil {
		z.rest()
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// measure returns the size of the content, and an error unless the file is whole.
func (z *inflater) measure() (int64, error) {
	defer z.rest()
	if err := z.restart(); err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, z)
}

// claims reports whether the file's trailer gives this size, which costs no inflating.
func (z *inflater) claims(size, gzipSize int64) bool {
	var trailer [4]byte
	_, err := z.source.ReadAt(trailer[:], gzipSize-4)
	return err == nil && binary.LittleEndian.Uint32(trailer[:]) == uint32(size)
}
