package source

import (
	"errors"
	"net"
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"flumetail/avrorpc"
	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func avroDial(t *testing.T, cfg *config.AvroSource) *avrorpc.Client {
	t.Helper()
	client, err := (&avrorpc.Dialer{Deflate: cfg.Compression == config.Deflate}).Dial(t.Context(), cfg.Address())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// avroEvents encodes events written as "body key=value key=value".
func avroEvents(events ...string) avrorpc.Span {
	var b avrorpc.Batch
	for _, text := range events {
		words := strings.Split(text, " ")
		var headers []avrorpc.Header
		for _, pair := range words[1:] {
			key, value, _ := strings.Cut(pair, "=")
			headers = append(headers, avrorpc.Header{Key: key, Value: []byte(value)})
		}
		b.Add([]byte(words[0]), headers)
	}
	return b.Span(0, b.Len())
}

func TestAvroKeepsEachEventsHeaders(t *testing.T) {
	out, cfg := new(fakeOutput), &config.AvroSource{Listener: loopback(t), Compression: config.Deflate}
	start(t, OpenAvro, cfg, testEnv(out))
	client := avroDial(t, cfg)
	testkit.Must(t, client.AppendBatch(t.Context(), avroEvents("a k=old k=1", "b k=old k=1")))
	testkit.Must(t, client.AppendBatch(t.Context(), avroEvents("c k=1", "d", "e k=2 j=3")))
	want := []map[string]string{{"k": "1"}, {"k": "1"}, {"k": "1"}, {}, {"k": "2", "j": "3"}}
	for i, e := range out.expect(t, "a", "b", "c", "d", "e") {
		if !reflect.DeepEqual(e.Headers, want[i]) {
			t.Errorf("%s has %v, want %v", e.Body, e.Headers, want[i])
		}
	}
}

func TestAvroAnswersOnlyOnceSafe(t *testing.T) {
	out, cfg := &fakeOutput{holding: true}, &config.AvroSource{Listener: loopback(t)}
	stop := start(t, OpenAvro, cfg, testEnv(out))
	client, outcome := avroDial(t, cfg), make(chan error, 2)
	for _, body := range []string{"safe", "unsafe"} {
		testkit.Must(t, client.Go([]avrorpc.Span{avroEvents(body)}, func(err error) { outcome <- err }))
	}
	if out.await(t, 1); len(outcome) > 0 {
		t.Fatal("answered too early")
	}
	out.confirm(1)
	testkit.Must(t, <-outcome)
	out.await(t, 2)
	stop()
	if err := <-outcome; !errors.Is(err, avrorpc.ErrRefused) {
		t.Fatal("got", err)
	}
}

func TestAvroRefusesWhatIsTooLarge(t *testing.T) {
	out, cfg := new(fakeOutput), &config.AvroSource{Listener: loopback(t)}
	cfg.MaxFrameBytes = 3 << 20
	env := testEnv(out)
	start(t, OpenAvro, cfg, env)
	client := avroDial(t, cfg)
	for _, events := range []avrorpc.Span{
		avroEvents(strings.Repeat("x", cfg.MaxFrameBytes)),
		{Data: make([]byte, 2*(maxAvroItems+1)), Count: maxAvroItems + 1},
	} {
		if err := client.AppendBatch(t.Context(), events); !errors.Is(err, avrorpc.ErrRefused) {
			t.Fatal("got", err)
		}
	}
	testkit.Must(t, client.AppendBatch(t.Context(), avroEvents("small")))
	out.expect(t, "small")
	if counts := env.Metrics.Failures.Counts(); counts["too_large"] != 2 {
		t.Fatal(counts)
	}
}

func TestAvroDeniesAClient(t *testing.T) {
	cfg := &config.AvroSource{Listener: loopback(t), IPFilter: true, IPRules: []config.IPRule{{Pattern: "127.*"}}}
	start(t, OpenAvro, cfg, testEnv(new(fakeOutput)))
	hearEnd(t, dial(t, cfg.Listener, ""))
}

func TestIPFilter(t *testing.T) {
	deny := func(pattern string) []config.IPRule { return []config.IPRule{{Pattern: pattern}} }
	for _, c := range []struct {
		rules  []config.IPRule
		client string
		want   bool
	}{
		{deny("10.0.0.1"), "10.0.0.1", false},
		{deny("10.0.0.1"), "10.0.0.10", true},
		{deny("10.0.0.1"), "::ffff:10.0.0.1", false},
		{deny("10.0.0.?"), "10.0.0.7", false},
		{deny("1.1.*"), "121.1.0.0", true},
		{deny("10.0.0.[1-3]"), "10.0.0.2", false},
		{deny("0:0:0:0:0:0:0:1"), "::1", false},
		{deny("FD00::*"), "fd00::5", false},
		{append([]config.IPRule{{Allow: true, Pattern: "10.*"}}, deny("*")...), "10.1.1.1", true},
		{append([]config.IPRule{{Allow: true, Pattern: "10.*"}}, deny("*")...), "11.1.1.1", false},
		{[]config.IPRule{{ByName: true, Pattern: "localhost"}}, "127.0.0.1", false},
		{[]config.IPRule{{ByName: true, Pattern: "*"}}, "127.0.0.1", false},
		{[]config.IPRule{{ByName: true, Pattern: "*.invalid"}}, "127.0.0.1", true},
	} {
		filter, err := newIPFilter(c.rules)
		testkit.Must(t, err)
		client := net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.MustParseAddr(c.client), 1))
		if got := filter.allows(t.Context(), client); got != c.want {
			t.Errorf("%v allow %s: %v", c.rules, c.client, got)
		}
	}
}
