package intercept

import (
	"bytes"
	"log/slog"
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/event"
	"flumetail/internal/metrics"
	"flumetail/internal/testkit"
)

type (
	settings = []config.InterceptorSettings
	events   = []testkit.Event
	headers  = map[string]string
)

type rig struct {
	*Chain
	log      bytes.Buffer
	counters metrics.Source
}

func named(list settings) []config.Interceptor {
	var cfgs []config.Interceptor
	for i, s := range list {
		cfgs = append(cfgs, config.Interceptor{Name: "i" + strconv.Itoa(i+1), Settings: s})
	}
	return cfgs
}

func newRig(t testing.TB, list ...config.InterceptorSettings) *rig {
	t.Helper()
	var r rig
	var err error
	r.Chain, err = New(named(list), slog.New(slog.NewTextHandler(&r.log, nil)), &r.counters)
	testkit.Must(t, err)
	return &r
}

// run returns the events that are left. All start with the shared header file=f.
func (r *rig) run(in ...testkit.Event) events {
	b := event.Batch{Shared: []event.Header{{Key: "file", Value: []byte("f")}}}
	for _, e := range in {
		i := b.Add([]byte(e.Body))
		for key, value := range e.Headers {
			b.Set(i, key, []byte(value))
		}
	}
	r.Apply(&b)
	var out events
	for i, body := range b.Bodies {
		all := headers{}
		for _, list := range [][]event.Header{b.Shared, b.Own(i)} {
			for _, h := range list {
				all[h.Key] = string(h.Value)
			}
		}
		if !b.Dropped(i) {
			out = append(out, testkit.Event{Body: string(body), Headers: all})
		}
	}
	return out
}

// ev makes an event from a body and headers written as key=value.
func ev(body string, pairs ...string) testkit.Event {
	e := testkit.Event{Body: body, Headers: headers{}}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		e.Headers[key] = value
	}
	return e
}

func extract(regex config.Regex, serializers ...config.Extraction) *config.RegexExtractor {
	return &config.RegexExtractor{Regex: regex, Serializers: serializers}
}

func TestInterceptors(t *testing.T) {
	for name, c := range map[string]struct {
		chain    settings
		in, want events
	}{
		"none": {nil, events{ev("a")}, events{ev("a", "file=f")}},
		"static keeps what exists": {
			settings{&config.Static{Key: "k", Value: "v", PreserveExisting: true}, &config.Static{Key: "file", Value: "v", PreserveExisting: true}},
			events{ev("a"), ev("b", "k=own")},
			events{ev("a", "k=v", "file=f"), ev("b", "k=own", "file=f")},
		},
		"static overwrites": {
			settings{&config.Static{Key: "file", Value: "v"}},
			events{ev("a"), ev("b", "file=own")},
			events{ev("a", "file=v"), ev("b", "file=v")},
		},
		"filters include and exclude": {
			settings{&config.RegexFilter{Regex: "a"}, &config.RegexFilter{Regex: "b$", ExcludeEvents: true}},
			events{ev("ab"), ev("ba"), ev("c"), ev("")},
			events{ev("ba", "file=f")},
		},
		"extractor skips a group that took no part": {
			settings{extract(`(\d+)(x)?(y*)`, config.Extraction{Header: "file"}, config.Extraction{Header: "x"},
				config.Extraction{Header: "y"}, config.Extraction{Header: "extra"})},
			events{ev("a 12 34x"), ev("none")},
			events{ev("a 12 34x", "file=12", "y="), ev("none", "file=f")},
		},
		"extractor reads dates": {
			settings{extract(`\[(.*)]`, config.Extraction{Header: "t", DatePattern: "dd/MMM/yyyy:HH:mm:ss Z"})},
			events{ev("[10/Oct/2000:13:55:36 -0700]")},
			events{ev("[10/Oct/2000:13:55:36 -0700]", "file=f", "t=971211336000")},
		},
		"a mask leaves earlier extractions and invalid bytes": {
			settings{
				extract(`(\d+)`, config.Extraction{Header: "n"}),
				&config.SearchReplace{SearchPattern: `\d`, ReplaceString: "**", Charset: config.UTF8},
				&config.SearchReplace{SearchPattern: `^\*+$`, Charset: config.UTF8},
			},
			events{ev("\xff12"), ev("\xfe"), ev("3")},
			events{ev("\xff****", "file=f", "n=12"), ev("\xfe", "file=f"), ev("", "file=f", "n=3")},
		},
		"a mask in GBK": { // the second byte of the first character is a backslash in ASCII
			settings{&config.SearchReplace{SearchPattern: `中|\\`, ReplaceString: "文", Charset: "GBK"}},
			events{ev("\x81\x5c\xd6\xd0"), ev("\xff")},
			events{ev("\x81\x5c\xce\xc4", "file=f"), ev("\xff", "file=f")},
		},
		"remove_header": {
			settings{&config.RemoveHeader{Names: []string{"file", "a"}, Matching: `x\d`}},
			events{ev("e", "a=1", "b=2", "x1=3", "x12=4")},
			events{ev("e", "b=2", "x12=4")},
		},
		"remove_header without a regex": {
			settings{&config.RemoveHeader{Names: []string{"file"}}},
			events{ev("e", "=1")},
			events{ev("e", "=1")},
		},
	} {
		if got := newRig(t, c.chain...).run(c.in...); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestTimestamp(t *testing.T) {
	r := newRig(t, &config.Timestamp{HeaderName: "kept", PreserveExisting: true}, &config.Timestamp{HeaderName: "now"})
	before := time.Now().UnixMilli()
	got := r.run(ev("a", "kept=1", "now=1"))[0].Headers
	if now, _ := strconv.ParseInt(got["now"], 10, 64); now < before || now > time.Now().UnixMilli() || got["kept"] != "1" {
		t.Errorf("got %q at %d", got, before)
	}
}

func TestHostIsSetOrExplained(t *testing.T) {
	r := newRig(t, &config.Host{HostHeader: "host", UseIP: true})
	value := r.run(ev("a"))[0].Headers["host"]
	if _, err := netip.ParseAddr(value); (err != nil) != strings.Contains(r.log.String(), "no host header") {
		t.Errorf("host is %q, and the log has %q", value, &r.log)
	}
}

func TestUUIDsDifferAcrossConcurrentBatches(t *testing.T) {
	r := newRig(t, &config.UUID{HeaderName: "id", Prefix: "p-", PreserveExisting: true})
	version4 := regexp.MustCompile(`^p-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
	var seen sync.Map
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			got := r.run(ev("a", "id=own"), ev("b"), ev("c"))
			if got[0].Headers["id"] != "own" {
				t.Errorf("the existing id became %q", got[0].Headers["id"])
			}
			for _, e := range got[1:] {
				text := e.Headers["id"]
				if _, repeated := seen.LoadOrStore(text, true); repeated || !version4.MatchString(text) {
					t.Errorf("%q is not a new version 4 UUID", text)
				}
			}
		})
	}
	all.Wait()
}

func TestBadDatesAreCountedAndNotQuoted(t *testing.T) {
	r := newRig(t, extract(`(\S+) (\w)`, config.Extraction{Header: "t", DatePattern: "yyyyZ"}, config.Extraction{Header: "x"}))
	got := r.run(ev("secret a"), ev("secret b", "t=1"), ev("1970Z c"))
	want := events{ev("secret a", "file=f", "x=a"), ev("secret b", "file=f", "x=b", "t=1"), ev("1970Z c", "file=f", "x=c", "t=0")}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
	if got := r.counters.Failures.Counts(); !maps.Equal(got, map[string]int64{reasonDate: 2}) {
		t.Errorf("failures are %v", got)
	}
	if log := r.log.String(); strings.Count(log, "interceptor=i1") != 1 || strings.Contains(log, "secret") {
		t.Errorf("want one message, without the body:\n%s", log)
	}
}

const runaway = `secret|(a|aa){1,99}(?=b)`

func TestARunawayRegexIsAwaitedUntilInterrupted(t *testing.T) {
	defer func(usual time.Duration) { slowTime = usual }(slowTime)
	slowTime = time.Millisecond
	for _, s := range (settings{
		&config.SearchReplace{SearchPattern: runaway}, &config.RegexFilter{Regex: runaway, ExcludeEvents: true}, extract(runaway),
	}) {
		var counters metrics.Source
		chain, err := New(named(settings{s}), slog.New(slog.DiscardHandler), &counters)
		testkit.Must(t, err)
		b := event.Batch{Bodies: [][]byte{[]byte(strings.Repeat("a", 100) + " secret")}}
		finished := make(chan bool)
		go func() { finished <- chain.Apply(&b) }()
		for counters.Failures.Counts()[reasonSlow] == 0 {
			runtime.Gosched()
		}
		if chain.Interrupt(); <-finished || b.Dropped(0) || counters.LostBytes.Load() > 0 {
			t.Errorf("%T: the batch was not withheld whole", s)
		}
	}
}

func TestInterruptingAnUnrepeatableBatchCostsOnlyTheRunawayEvent(t *testing.T) {
	bad := strings.Repeat("a", 100) + " secret"
	r := newRig(t, extract(runaway), &config.SearchReplace{SearchPattern: runaway, ReplaceString: "*"})
	r.Interrupt()
	b := event.Batch{Unrepeatable: true, Bodies: [][]byte{[]byte(bad), []byte("secret")}}
	if !r.Apply(&b) || !b.Dropped(0) || b.Dropped(1) || string(b.Bodies[1]) != "*" || r.counters.LostBytes.Load() != int64(len(bad)) {
		t.Errorf("got %q, and lost %d bytes", b.Bodies, r.counters.LostBytes.Load())
	}
	if log := r.log.String(); !strings.Contains(log, "lines are lost") || strings.Contains(log, "secret") {
		t.Errorf("want the loss, without the body:\n%s", log)
	}
}

func TestNewNamesTheInterceptorAtFault(t *testing.T) {
	for _, bad := range (settings{
		&config.RegexFilter{Regex: "("},
		&config.RemoveHeader{Matching: "("},
		&config.SearchReplace{SearchPattern: "("},
		&config.SearchReplace{SearchPattern: "a", ReplaceString: "$1"},
		extract("("),
		extract("(?!(a))", config.Extraction{Header: "x"}),
		extract("(a)", config.Extraction{Header: "x", DatePattern: "zzz"}),
	}) {
		_, err := New(named(settings{&config.Static{}, bad}), slog.New(slog.DiscardHandler), new(metrics.Source))
		if err == nil || !strings.HasPrefix(err.Error(), "interceptor i2: ") {
			t.Errorf("%+v: got %v", bad, err)
		}
	}
}
