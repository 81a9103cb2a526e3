package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// OpenFiles lists the targets of the agent's descriptors. It needs Linux.
func (a *Agent) OpenFiles() []string {
	files, err := filepath.Glob(a.proc("fd/*"))
	Must(a.t, err)
	for i, descriptor := range files {
		files[i], _ = os.Readlink(descriptor) // it may have been closed since
	}
	return files
}

// ResidentMiB returns the agent's resident memory. It needs Linux.
func (a *Agent) ResidentMiB() float64 { return a.statusMiB("VmRSS:") }

// PeakMiB returns the agent's peak resident memory. It needs Linux.
func (a *Agent) PeakMiB() float64 { return a.statusMiB("VmHWM:") }

func (a *Agent) statusMiB(field string) float64 {
	status, err := os.ReadFile(a.proc("status"))
	Must(a.t, err)
	_, rest, _ := strings.Cut(string(status), field)
	kib, _, _ := strings.Cut(rest, "kB")
	n, err := strconv.ParseFloat(strings.TrimSpace(kib), 64)
	Must(a.t, err)
	return n / 1024
}

func (a *Agent) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", a.PID(), name) }
