//go:build unix && !linux

package process

import "os"

// killOnHangUp is not possible here: an orphan ends when it next writes.
func (group) killOnHangUp(*os.File) {}

func pipe(bool) (r, w *os.File, err error) { return os.Pipe() }
