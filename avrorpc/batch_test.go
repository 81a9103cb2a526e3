package avrorpc

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/hamba/avro/v2"
	"pgregory.net/rapid"

	"flumetail/internal/testkit"
)

type record struct {
	Headers map[string]string `avro:"headers"`
	Body    []byte            `avro:"body"`
}

func sameRecord(a, b record) bool {
	return maps.Equal(a.Headers, b.Headers) && bytes.Equal(a.Body, b.Body)
}

func eventsSchema(t *testing.T) avro.Schema {
	parsed, err := avro.ParseProtocol(protocol)
	testkit.Must(t, err)
	return parsed.Message(appendMany).Request().Fields()[0].Type()
}

func headerList(m map[string]string) (list []Header) {
	for key, value := range m {
		list = append(list, Header{key, []byte(value)})
	}
	return list
}

var headerMaps = rapid.MapOfN(rapid.StringMatching(`[a-cé]{0,2}`), rapid.String(), 0, 5)

func TestBatchIsWhatAnotherDecoderReads(t *testing.T) {
	schema := eventsSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		var batch Batch
		var want, got []record
		shared := headerMaps.Draw(t, "shared")
		batch.Share(headerList(shared))
		for _, body := range rapid.SliceOfN(rapid.SliceOf(rapid.Byte()), 1, 20).Draw(t, "bodies") {
			own, all := headerMaps.Draw(t, "own"), maps.Clone(shared)
			maps.Copy(all, own)
			batch.Add(body, headerList(own))
			want = append(want, record{all, body})
		}
		at := rapid.IntRange(0, batch.Len()).Draw(t, "at")
		head, tail, err := batch.Span(0, batch.Len()).Split(at)
		if err != nil || !reflect.DeepEqual([]Span{head, tail}, []Span{batch.Span(0, at), batch.Span(at, batch.Len())}) {
			t.Fatalf("split: %v, %v, %v", head, tail, err)
		}
		array := slices.Concat(binary.AppendVarint(nil, int64(batch.Len())), head.Data, tail.Data, []byte{end})
		if err := avro.Unmarshal(schema, array, &got); err != nil || !slices.EqualFunc(got, want, sameRecord) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestDecoderReadsWhatAnotherEncoderWrites(t *testing.T) {
	schema := eventsSchema(t)
	var decoder Decoder
	rapid.Check(t, func(t *rapid.T) {
		var want, got []record
		for _, body := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "bodies") {
			want = append(want, record{headerMaps.Draw(t, "headers"), body})
		}
		api := avro.Config{BlockLength: rapid.IntRange(1, 4).Draw(t, "block"), DisableBlockSizeHeader: rapid.Bool().Draw(t, "plain")}
		data, err := api.Freeze().Marshal(schema, want)
		var s session
		if err == nil {
			err = s.readEvents(new(newCursor(data)), true)
		}
		for _, block := range s.events {
			_ = decoder.Decode(block, func(e Event) {
				got = append(got, record{map[string]string{}, e.Body})
				for _, h := range e.Headers {
					got[len(got)-1].Headers[h.Key] = string(h.Value)
				}
			})
		}
		if err != nil || !slices.EqualFunc(got, want, sameRecord) {
			t.Fatalf("got %v (%v), want %v", got, err, want)
		}
	})
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	var batch Batch
	var decoder Decoder
	body, own := []byte("line"), [][]Header{{{"a", nil}, {"bb", nil}}, {{"ccc", nil}}, nil}
	if allocs := testing.AllocsPerRun(10, func() {
		batch.Reset()
		for i := range 99 {
			batch.Add(body, own[i%3])
		}
		_, tail, _ := batch.Span(0, 99).Split(9)
		_ = decoder.Decode(tail, func(Event) {})
	}); allocs > 0 {
		t.Fatal(allocs, "allocations")
	}
}

func TestProtocolHash(t *testing.T) {
	if sum := md5.Sum([]byte(protocol)); string(sum[:]) != protocolHash {
		t.Fatalf("protocolHash should be %q", sum)
	}
}

func TestAnEmptySpan(t *testing.T) {
	var batch Batch
	for range 2 {
		if s := batch.Span(0, 0); len(s.Data) > 0 {
			t.Fatal(s)
		}
		batch.Add(nil, nil)
	}
}
