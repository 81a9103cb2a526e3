package checkpoint_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"flumetail/checkpoint"
	"flumetail/inode"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	dir, err := os.MkdirTemp("", "state")
	must(err)
	defer os.RemoveAll(dir)
	positionFile := filepath.Join(dir, "position.json")

	store, _, err := checkpoint.Open(positionFile, []string{"app"})
	must(err)
	store.Update([]checkpoint.Record{{Key: 1, ID: inode.ID{Number: 42}, Name: "/var/log/app.log", Matched: true, Offset: 120}}, nil)
	must(store.Close())

	export, err := os.ReadFile(positionFile)
	must(err)
	fmt.Printf("%s\n", export)
	// Output: [{"inode":42,"pos":120,"file":"/var/log/app.log"}]
}
