package avrobin

import (
	"strconv"
	"strings"
	"testing"
)

func TestKeysAllocateOnce(t *testing.T) {
	var keys Keys
	raw := []byte("host")
	first := keys.Intern(raw)
	if allocations := testing.AllocsPerRun(10, func() { keys.Intern(raw) }); allocations > 0 {
		t.Errorf("a known key took %v allocations", allocations)
	}
	copy(raw, "file")
	if second := keys.Intern(raw); first != "host" || second != "file" {
		t.Errorf("got %q and %q from a reused buffer", first, second)
	}
}

func TestKeysAreBounded(t *testing.T) {
	var keys Keys
	long := strings.Repeat("k", maxKeySize+1)
	if keys.Intern([]byte(long)) != long || len(keys.known) > 0 {
		t.Error("a long key is changed or kept")
	}
	for i := range 3 * maxKeys {
		if want := strconv.Itoa(i); keys.Intern([]byte(want)) != want || len(keys.known) > maxKeys {
			t.Fatalf("key %d is changed, or %d are kept", i, len(keys.known))
		}
	}
}
