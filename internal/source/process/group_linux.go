package process

import (
	"os"

	"golang.org/x/sys/unix"
)

// killOnHangUp has the kernel kill the group when the other end of its input pipe
// closes, as it does however this process dies. A parent-death signal would reach
// only the direct child.
func (g group) killOnHangUp(input *os.File) {
	_, _ = unix.FcntlInt(input.Fd(), unix.F_SETOWN, -int(g))
	_, _ = unix.FcntlInt(input.Fd(), unix.F_SETSIG, int(unix.SIGKILL))
	_, _ = unix.FcntlInt(input.Fd(), unix.F_SETFL, unix.O_ASYNC)
}

// pipeSize lets a command write on while its reader pauses.
const pipeSize = 1 << 20

func pipe(large bool) (r, w *os.File, err error) {
	if r, w, err = os.Pipe(); err == nil && large {
		_, _ = unix.FcntlInt(w.Fd(), unix.F_SETPIPE_SZ, pipeSize) // the usual size works too
	}
	return r, w, err
}
