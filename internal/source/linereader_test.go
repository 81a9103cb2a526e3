package source

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"flumetail/internal/testkit"
	"flumetail/tailer/lines"
)

func TestLongLineWaitsForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &listener{memory: newBudget()}
		testkit.Must(t, l.memory.reserve(t.Context(), memoryBudget))
		sizes := make(chan int, 2)
		go func() {
			_ = l.readLines(t.Context(), strings.NewReader("short\n"+strings.Repeat("x", 1<<20)), 1<<20, func(batch *lines.Lines, _ error) bool {
				sizes <- len(batch.Bodies[0])
				return true
			})
		}()
		if time.Sleep(2 * stallTimeout); len(sizes) != 1 {
			t.Fatalf("%d lines were read without memory for the second", len(sizes))
		}
		l.memory.release(memoryBudget)
		got := []int{<-sizes, <-sizes}
		if synctest.Wait(); !slices.Equal(got, []int{5, 1 << 20}) || !l.memory.free.TryAcquire(memoryBudget) {
			t.Errorf("lines of %v bytes, or the memory was not returned", got)
		}
	})
}
