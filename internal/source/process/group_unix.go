//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// group is the id of a process group.
type group int

func start(cmd *exec.Cmd, input *os.File) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.ExtraFiles = []*os.File{input} // a shell takes standard input away from background jobs
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g := group(cmd.Process.Pid)
	g.killOnHangUp(input)
	return g, nil
}

// These fail only if nothing is left that may be signalled.
func (g group) interrupt() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-int(g), syscall.SIGKILL) }

func (group) release() {}
