package lines_test

import (
	"fmt"
	"strings"

	"flumetail/tailer/lines"
)

func ExampleSplitter() {
	found := lines.NewSplitter(lines.Options{}).Split([]byte("one\r\ntwo\nunfinished"), 100, false)
	fmt.Printf("%q, %d bytes\n", found.Bodies, found.Used())
	// Output: ["one" "two"], 9 bytes
}

func ExampleReader() {
	reader := lines.NewReader(strings.NewReader("one\ntoo long\nend"), lines.NewSplitter(lines.Options{Max: 4}))
	for {
		found, err := reader.Next(100)
		if err != nil {
			break
		}
		fmt.Printf("%q, continued: %v\n", found.Bodies, found.Continued)
	}
	// Output:
	// ["one" "too " "long"], continued: [1]
	// ["end"], continued: []
}
