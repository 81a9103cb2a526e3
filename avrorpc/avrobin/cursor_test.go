package avrobin

import (
	"encoding/binary"
	"math"
	"testing"
)

func TestBlock(t *testing.T) {
	for data, want := range map[string]int64{"\x00": 0, "\x06": 3, "\x05\x10": 3} {
		if c := (Cursor{Rest: []byte(data)}); c.Block() != want || c.Failed || len(c.Rest) > 0 {
			t.Errorf("%q is not read as a block of %d", data, want)
		}
	}
	for _, data := range []string{"", "\x80", "\x05", string(binary.AppendVarint(nil, math.MinInt64)) + "\x00"} {
		if c := (Cursor{Rest: []byte(data)}); c.Block() != 0 || !c.Failed {
			t.Errorf("%q is read as a block", data)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add([]byte("\x05\x10\x04ab\x02\x01"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := Cursor{Rest: data}
		for !c.Failed {
			before := len(c.Rest)
			count, value := c.Block(), c.Bytes()
			if count < 0 || !c.Failed && len(value)+len(c.Rest)+2 > before {
				t.Fatalf("read %d and %q from %d bytes, and %d are left", count, value, before, len(c.Rest))
			}
		}
		if c.Long() != 0 || c.Block() != 0 || c.Bytes() != nil {
			t.Fatal("a failed cursor reads on")
		}
	})
}
