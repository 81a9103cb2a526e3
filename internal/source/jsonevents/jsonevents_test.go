package jsonevents

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"flumetail/internal/event"
)

// decode writes each event as its headers and body, as in "k=v body|".
func decode(request string) (string, error) {
	var b event.Batch
	if err := new(Decoder).Decode([]byte(request), &b); err != nil {
		return "", err
	}
	var out strings.Builder
	for i, body := range b.Bodies {
		for _, h := range b.Own(i) {
			fmt.Fprintf(&out, "%s=%s ", h.Key, h.Value)
		}
		fmt.Fprintf(&out, "%s|", body)
	}
	return out.String(), nil
}

func TestAccepted(t *testing.T) {
	for request, want := range map[string]string{
		`[]`: "",
		`[{"headers":{"a":"1","b":"2"},"body":"x"},{"body":"y"}]`: "a=1 b=2 x|y|",
		"\uFEFF [ { \"body\" : \"x\" } ]\r\n":                     "x|",
		`[{},{"headers":null,"body":null},{"headers":[]}]`:        "|||",
		`[{"headers":{"n":1.50,"t":true,"z":null},"body":42}]`:    "n=1.50 t=true 42|",
		`[{'headers':{'a':'"'},'body':'it\'s'}]`:                  `a=" it's|`,
		"[{headers:{a=>b;c=d} /* note */, body:x}] // end":        "a=b c=d x|",
		`[{"headers":[["a","b"]],"other":[{"x":[1]},2]}]`:         "a=b |",
		`[{"body":"\"\\\/\b\f\n\r\t\u65e5\ud83d\ude00\\"}]`:       "\"\\/\b\f\n\r\t日😀\\|",
		`[{"body":"\ud83d \ud83d\u0041\ude00"}]`:                  "? ?A?|",
	} {
		if got, err := decode(request); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", request, got, err, want)
		}
	}
}

func TestRefused(t *testing.T) {
	var crowded strings.Builder
	for i := range MaxEventHeaders {
		fmt.Fprintf(&crowded, "k%d:v,", i)
	}
	for request, want := range map[string]string{
		``:                                 "byte 0: expected '['",
		`{"body":"x"}`:                     "byte 0: expected '['",
		`[{"body":"x"}`:                    "expected ']'",
		`[{"body":"x"},]`:                  "expected '{'",
		`[{"body":"x"}][]`:                 "expected the end",
		`[{"body":{"a":1}}]`:               "byte 9: expected a string",
		`[{"body":"x\"}]`:                  "unterminated string",
		`[{"body":"x\`:                     "unterminated string",
		`[{"body":"\u12"}]`:                "hexadecimal",
		`[{"body" "x"}]`:                   "expected ':'",
		`[{"headers":"x"}]`:                "must be an object",
		`[] /*`:                            "unterminated comment",
		`[{a:` + strings.Repeat("[", 1000): "too deeply",
		`[{headers:{` + crowded.String() + `last:v}}]`: "headers on an event",
		`[` + strings.Repeat("{},", MaxEvents) + `{}]`: "events",
	} {
		if _, err := decode(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v, want %q", request, err, want)
		}
	}
	if _, err := decode(`[` + strings.Repeat("{},", MaxEvents-1) + `{}]`); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestDecodeAllocatesNothing(t *testing.T) {
	const request = `[{"headers":{"host":"web"},"body":"a \"quoted\" \u65e5"}]`
	var (
		d Decoder
		b event.Batch
	)
	text := make([]byte, len(request))
	n := testing.AllocsPerRun(100, func() {
		b.Reset()
		copy(text, request)
		if err := d.Decode(text, &b); err != nil {
			t.Fatal(err)
		}
	})
	if n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`[{"headers":{"a":"\u00e9"},"body":"x\n"},{'headers':[[a,b]],x:[{}]/**/}]`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = decode(text)
		if !utf8.ValidString(text) {
			return
		}
		request, err := json.Marshal([]map[string]string{{"body": text}})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := decode(string(request)); got != text+"|" || err != nil {
			t.Fatalf("%s gives %q, %v", request, got, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	one := `{"headers": {"host": "web"}, "body": "10.0.0.7 \"GET /item HTTP/1.1\" ` + strings.Repeat("x", 170) + `"}`
	request := "[" + strings.Repeat(one+", ", 99) + one + "]"
	var (
		d     Decoder
		batch event.Batch
	)
	text := make([]byte, len(request))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		batch.Reset()
		copy(text, request)
		if err := d.Decode(text, &batch); err != nil {
			b.Fatal(err)
		}
	}
}
