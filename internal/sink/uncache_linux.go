package sink

import (
	"os"

	"golang.org/x/sys/unix"
)

// uncache gives back the cache pages of a synced file. Later writes then reuse
// them, which costs less than fresh ones and crowds out nothing of the host's.
func uncache(file rollFile, from, to int64) {
	// The last page is kept: it is still to be filled, and would have to be read again.
	const block = 2 << 20 // the largest page
	from, to = from/block*block, to/block*block
	if file, ok := file.(*os.File); ok && from < to {
		_ = unix.Fadvise(int(file.Fd()), from, to-from, unix.FADV_DONTNEED) // only advice
	}
}
