package source

import (
	"context"
	"errors"
	"testing"

	"flumetail/internal/testkit"
)

func TestMemoryBudget(t *testing.T) {
	b := newBudget()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	testkit.Must(t, b.reserve(ended, 2*memoryBudget))
	testkit.Must(t, b.reserve(ended, smallRequest))
	if err := b.reserve(ended, smallRequest+1); !errors.Is(err, errBusy) {
		t.Errorf("beyond the budget: %v", err)
	}
	b.shrink(2*memoryBudget, memoryBudget/2)
	testkit.Must(t, b.reserve(ended, memoryBudget/2))
	b.release(memoryBudget / 2)
	b.release(memoryBudget / 2)
	testkit.Must(t, b.reserve(ended, memoryBudget))
}

func TestSmallRequestHoldsNoLargeBuffer(t *testing.T) {
	b := newBudget()
	large := b.buffer(1 << 20)
	large.Grow(1 << 20)
	if b.recycle(large); b.buffer(100) == large {
		t.Error("100 bytes got a buffer of 1 MiB")
	}
}
