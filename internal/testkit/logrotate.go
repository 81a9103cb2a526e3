package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// NeedsLogrotate skips the test where logrotate is not installed.
func NeedsLogrotate(t testing.TB) {
	if _, err := exec.LookPath("logrotate"); err != nil {
		t.Skip("needs logrotate")
	}
}

// Logrotate has the real logrotate rotate a log file now, as the directives say.
func (h *Host) Logrotate(name, directives string) {
	h.t.Helper()
	conf := filepath.Join(h.Dir, "logrotate.conf")
	Must(h.t, os.WriteFile(conf, fmt.Appendf(nil, "%q {\n%s\n}\n", h.Path(name), directives), 0o644))
	if out, err := exec.Command("logrotate", "--force", "--state", conf+".state", conf).CombinedOutput(); err != nil {
		h.t.Fatalf("logrotate: %v\n%s", err, out)
	}
}
