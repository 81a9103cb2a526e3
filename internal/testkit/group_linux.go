package testkit

import "syscall"

// In a group of its own, an agent would otherwise outlive an interrupted test.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
