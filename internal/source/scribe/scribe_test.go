package scribe

import (
	"strings"
	"testing"

	"flumetail/internal/event"
)

const (
	strict      = "\x80\x01\x00\x01\x00\x00\x00\x03Log\x00\x00\x00\x07"
	unversioned = "\x00\x00\x00\x03Log\x01\x00\x00\x00\x07"
	list        = "\x0f\x00\x01\x0c"
	entries     = list + "\x00\x00\x00\x02" +
		"\x0b\x00\x01\x00\x00\x00\x03web" + "\x0b\x00\x02\x00\x00\x00\x03\xffa\n" + "\x00" +
		"\x08\x00\x09\x00\x00\x00\x01" + "\x0b\x00\x02\x00\x00\x00\x01b" + "\x00" + "\x00"
)

func TestCallAndReply(t *testing.T) {
	for _, header := range []string{strict, unversioned} {
		var b event.Batch
		c := NewCodec(1000)
		if err := c.Decode(t.Context(), []byte(header+entries), &b); err != nil {
			t.Fatal(err)
		}
		category, _ := b.Get(0, "category")
		if b.Len() != 2 || string(b.Bodies[0]) != "\xffa\n" || string(category) != "web" || string(b.Bodies[1]) != "b" || len(b.Own(1)) > 0 {
			t.Errorf("bodies %q, category %q", b.Bodies, category)
		}
		const want = "\x00\x00\x00\x14" + "\x00\x00\x00\x03Log\x02\x00\x00\x00\x07" + "\x08\x00\x00\x00\x00\x00\x01\x00"
		if got := c.Reply(t.Context(), TryLater); string(got) != want {
			t.Errorf("reply %q", got)
		}
	}
}

func TestMalformedCalls(t *testing.T) {
	for frame, want := range map[string]string{
		"GET / HTTP/1.1": "not Thrift",
		"\x00\x00\x00\x04ping\x01\x00\x00\x00\x07\x00": `unknown method "ping"`,
		strict + "\x00":                                                           "no list",
		strict + entries[:len(entries)-1]:                                         "malformed",
		strict + list + "\x7f\xff\xff\xff":                                        "malformed",
		strict + list + "\x00\x00\x00\x01\x0b\x00\x02\x7f\xff\xff\xff":            "0 remain",
		strict + list + "\x00\x00\x00\x01\x08\x00\x02\x00\x00\x00\x01":            "of type",
		strict + list + "\x00\x04\x00\x01" + strings.Repeat("\x00", MaxEntries+2): "more than",
	} {
		c := NewCodec(1 << 20)
		err := c.Decode(t.Context(), []byte(frame), new(event.Batch))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("%.40q gives %v, want %q", frame, err, want)
		}
		if reply := c.Refuse(t.Context(), err); !strings.Contains(string(reply), want) {
			t.Errorf("%.40q is answered %q", frame, reply)
		}
	}
}

func TestAllocationsDoNotGrowWithEntries(t *testing.T) {
	const entry = "\x0b\x00\x01\x00\x00\x00\x03web" + "\x0b\x00\x02\x00\x00\x00\x01b" + "\x00"
	frame := []byte(strict + list + "\x00\x00\x01\x00" + strings.Repeat(entry, 256) + "\x00")
	var b event.Batch
	c := NewCodec(1 << 20)
	n := testing.AllocsPerRun(20, func() {
		b.Reset()
		if err := c.Decode(t.Context(), frame, &b); err != nil {
			t.Fatal(err)
		}
	})
	if n > 1 { // the method's name
		t.Errorf("%v allocations", n)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(strict + entries))
	f.Add([]byte(unversioned + entries))
	f.Fuzz(func(t *testing.T, frame []byte) {
		var b event.Batch
		c := NewCodec(1 << 20)
		if err := c.Decode(t.Context(), frame, &b); err != nil {
			c.Refuse(t.Context(), err)
		}
		size := b.Len()
		for _, body := range b.Bodies {
			size += len(body)
		}
		if size > len(frame) {
			t.Fatalf("%d bytes gave %d", len(frame), size)
		}
	})
}
