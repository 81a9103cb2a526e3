package tailer_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"flumetail/tailer"
)

type printer struct{}

func (printer) Send(batch *tailer.Batch, safe func(lines int)) {
	for _, line := range batch.Bodies {
		fmt.Printf("%s: %s\n", filepath.Base(batch.Name), line)
	}
	safe(len(batch.Bodies))
}

func (printer) MarkUnrepeatable(uint64) {}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Each pass sends what has been written since the one before.
func Example() {
	dir, err := os.MkdirTemp("", "logs")
	must(err)
	defer os.RemoveAll(dir)
	for _, text := range []string{"started\n", "started\nstopped\n"} {
		must(os.WriteFile(filepath.Join(dir, "app.log"), []byte(text), 0o644))
		t, err := tailer.Open(tailer.Options{
			Groups:       []tailer.Group{{Name: "app", Patterns: tailer.Glob(filepath.ToSlash(dir) + "/*.log")}},
			PositionFile: filepath.Join(dir, "position.json"),
			Once:         true,
		})
		must(err)
		must(t.Run(context.Background(), printer{}))
		must(t.Close())
	}
	// Output:
	// app.log: started
	// app.log: stopped
}
