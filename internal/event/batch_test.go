package event

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

// modelEvent is an event as Flume has it, with a map of its own.
type modelEvent struct {
	body    string
	headers map[string]string
	dropped bool
}

func TestBatchActsAsAListOfMaps(t *testing.T) {
	keys := []string{"a", "b", "c"}
	rapid.Check(t, func(t *rapid.T) {
		var b Batch
		var model []modelEvent
		shared := map[string]string{} // what an added event starts with
		key := func() string { return rapid.SampledFrom(keys).Draw(t, "key") }
		text := func() string { return rapid.StringN(0, 8, -1).Draw(t, "text") }
		some := func(t *rapid.T) int {
			if len(model) == 0 {
				t.Skip()
			}
			return rapid.IntRange(0, len(model)-1).Draw(t, "event")
		}
		everywhere := func(change func(map[string]string)) {
			change(shared)
			for _, e := range model {
				change(e.headers)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				body := text()
				if i := b.Add(b.Copy([]byte(body))); i != len(model) {
					t.Fatalf("Add returned %d", i)
				}
				model = append(model, modelEvent{body: body, headers: maps.Clone(shared)})
			},
			"set": func(t *rapid.T) {
				i, k, v := some(t), key(), text()
				b.Set(i, k, b.Copy([]byte(v)))
				model[i].headers[k] = v
			},
			"set all": func(*rapid.T) {
				k, v := key(), text()
				b.SetAll(k, []byte(v))
				everywhere(func(h map[string]string) { h[k] = v })
			},
			"set default": func(*rapid.T) {
				k, v := key(), text()
				b.SetDefault(k, []byte(v))
				everywhere(func(h map[string]string) {
					if _, has := h[k]; !has {
						h[k] = v
					}
				})
			},
			"remove": func(*rapid.T) {
				k := key()
				b.Remove(func(key string) bool { return key == k })
				everywhere(func(h map[string]string) { delete(h, k) })
			},
			"drop": func(t *rapid.T) {
				i := some(t)
				b.Drop(i)
				model[i].dropped = true
			},
			"reset": func(*rapid.T) {
				b.Reset()
				model, shared = nil, map[string]string{}
			},
			"": func(t *rapid.T) {
				if b.Len() != len(model) {
					t.Fatalf("Len is %d, want %d", b.Len(), len(model))
				}
				for i, want := range model {
					got := modelEvent{string(b.Bodies[i]), map[string]string{}, b.Dropped(i)}
					for _, k := range keys {
						if v, ok := b.Get(i, k); ok {
							got.headers[k] = string(v)
						}
					}
					if got.body != want.body || got.dropped != want.dropped || !maps.Equal(got.headers, want.headers) || len(b.Own(i)) > len(got.headers) {
						t.Fatalf("event %d is %+v, want %+v", i, got, want)
					}
				}
			},
		})
	})
}

func TestAppendingToACopyLeavesItsNeighbour(t *testing.T) {
	b := Batch{arena: make([]byte, 0, 8)}
	first, second := b.Copy([]byte("a")), b.Copy([]byte("b"))
	if first = append(first, 'x'); string(second) != "b" {
		t.Errorf("making %q changed the next copy to %q", first, second)
	}
}

func TestReusedBatchAllocatesNothing(t *testing.T) {
	var b Batch
	text := []byte("text")
	fill := func() {
		b.Reset()
		for range 100 {
			i := b.Add(b.Copy(text))
			b.Set(i, "own", text)
			b.Drop(i)
		}
		b.SetAll("shared", text)
	}
	if n := testing.AllocsPerRun(10, fill); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestReleaseKeepsOnlyAUsualIndex(t *testing.T) {
	var b Batch
	b.Set(b.Add([]byte("body")), "key", []byte("value"))
	bodies, headers := b.Bodies, b.Own(0)
	if b.Release(); b.Len() > 0 || cap(b.Bodies) == 0 || bodies[0] != nil || headers[0].Value != nil {
		t.Errorf("room for %d events is left, and %q with %q", cap(b.Bodies), bodies, headers)
	}
	for range 100_000 {
		b.Add(nil)
	}
	if b.Release(); cap(b.Bodies) > 0 {
		t.Errorf("room for %d events is left", cap(b.Bodies))
	}
}
