package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// pipeSize lets a command write on while its reader pauses.
const pipeSize = 1 << 20

// group is a job object. Windows ends its processes when the handle is closed,
// as it is however this process dies.
type group windows.Handle

func start(cmd *exec.Cmd, _ *os.File) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, fmt.Errorf("create a job object: %w", err)
	}
	g := group(job)
	// The command starts suspended, so that it starts nothing outside the job.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP,
		CmdLine:       commandLine(cmd.Args),
	}
	if err = cmd.Start(); err == nil {
		if err = g.adopt(uint32(cmd.Process.Pid)); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			err = fmt.Errorf("put the command in a job object: %w", err)
		}
	}
	if err != nil {
		g.release()
	}
	return g, err
}

// commandLine quotes as Java does, without the backslashes that cmd.exe would keep.
func commandLine(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if quoted[i] = arg; strings.ContainsAny(arg, " \t") {
			quoted[i] = `"` + arg + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func (g group) adopt(pid uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(windows.Handle(g), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, pid)
	if err != nil {
		return err
	}
	defer func() { _ = windows.CloseHandle(process) }()
	if err := windows.AssignProcessToJobObject(windows.Handle(g), process); err != nil {
		return err
	}
	// Package exec does not keep the thread's handle, which ResumeThread needs.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// interrupt kills, since Windows has no signal that reaches every kind of program.
func (g group) interrupt() { g.kill() }
func (g group) kill()      { _ = windows.TerminateJobObject(windows.Handle(g), 1) }
func (g group) release()   { _ = windows.CloseHandle(windows.Handle(g)) }

func pipe(large bool) (r, w *os.File, err error) {
	if !large {
		return os.Pipe()
	}
	var read, write windows.Handle
	if err := windows.CreatePipe(&read, &write, nil, pipeSize); err != nil {
		return nil, nil, os.NewSyscallError("CreatePipe", err)
	}
	return os.NewFile(uintptr(read), "|0"), os.NewFile(uintptr(write), "|1"), nil
}
