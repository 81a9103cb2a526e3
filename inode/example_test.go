package inode_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"flumetail/inode"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A file keeps its ID through rotation, which an open handle does not hinder.
func Example() {
	dir, err := os.MkdirTemp("", "logs")
	must(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "app.log")
	must(os.WriteFile(path, nil, 0o644))

	file, err := inode.Open(path)
	must(err)
	defer file.Close()
	held, err := inode.Stat(file)
	must(err)

	must(os.Rename(path, path+".1"))
	rotated, err := inode.StatPath(path + ".1")
	must(err)
	fmt.Println(rotated.ID == held.ID)
	// Output: true
}
