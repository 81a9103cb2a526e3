//go:build interop

package avroclient

import (
	"fmt"
	"path/filepath"
	"testing"

	"flumetail/internal/testkit"
	"flumetail/internal/testkit/flume"
)

func TestInteropSameAsFlumesClient(t *testing.T) {
	headers := write(t, t.TempDir(), "headers", "site = a b\nempty =\n")
	for _, mode := range []string{"-F", "--dirname"} {
		ours, javas := testkit.NewCollector(t).Up(), testkit.NewCollector(t).Up()
		for _, c := range []*testkit.Collector{ours, javas} {
			dir := t.TempDir()
			input := write(t, dir, "log", testkit.Text(testkit.Lines("a", 12))+"\nlast")
			if mode == "--dirname" {
				input = dir
			}
			if c == ours {
				testkit.Must(t, sendTo(t, c, "", mode, input, "-R", headers))
			} else if out, err := flume.V1_11.Command(t, "avro-client", "-H", "127.0.0.1", "-p", fmt.Sprint(c.Port), mode, input, "-R", headers).CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			if renamed := testkit.Exists(filepath.Join(dir, "log"+finishedSuffix)); renamed != (mode == "--dirname") {
				t.Errorf("%s: renamed is %v", mode, renamed)
			}
		}
		flume.SameEvents(t, ours.Events(), javas.Events())
	}
}
