//go:build unix

package tailer

import "syscall"

func (r *rig) makeFIFO(name string) { r.must(syscall.Mkfifo(r.path(name), 0o644)) }
