package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func post(t *testing.T, cfg *config.HTTP, method, charset string, body io.Reader) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+cfg.Address()+"/any", body)
	testkit.Must(t, err)
	if request.Close = true; charset != "" {
		request.Header.Set("Content-Type", "application/json; charset="+charset)
	}
	response, err := new(http.Transport).RoundTrip(request)
	testkit.Must(t, err)
	testkit.Must(t, response.Body.Close())
	return response.StatusCode
}

func TestHTTP(t *testing.T) {
	cfg, out := &config.HTTP{Listener: loopback(t)}, new(fakeOutput)
	cfg.MaxFrameBytes = 100_000
	start(t, OpenHTTP, cfg, testEnv(out))
	widen := func(text, pad string) string { return strings.Join(strings.Split(text, ""), pad) + pad }
	largest := strings.Repeat("x", cfg.MaxFrameBytes-len(`[{body:}]`))
	var want []string
	for _, c := range []struct {
		method, charset, request string
		status                   int
		body                     string
	}{
		{"POST", "", `[{"headers":{"k":"é"},"body":"日志"}]`, 200, "日志"},
		{"GET", `"UTF-8"`, `[{"body":"get"}]`, 200, "get"},
		{"POST", "utf-16", "\xff\xfe" + widen(`[{body:a}]`, "\x00"), 200, "\xfe\xff\x00a"},
		{"POST", "UTF-32", "\xff\xfe\x00\x00" + widen(`[{body:a}]`, "\x00\x00\x00"), 200, "\x00\x00\x00a"},
		{"POST", "", `[{body:` + largest + `}]`, 200, largest},
		{"POST", "", `[{body:x` + largest + `}]`, 413, ""},
		{"POST", "", `[]`, 200, ""},
		{"POST", "", `[{"body":"first"},{"body"`, 400, ""},
		{"POST", "gbk", `[{"body":"x"}]`, 500, ""},
		{"PUT", "", `[{"body":"x"}]`, 405, ""},
		{"OPTIONS", "", ``, 403, ""},
	} {
		chunked := io.MultiReader(strings.NewReader(c.request))
		for _, body := range []io.Reader{strings.NewReader(c.request), chunked} {
			if status := post(t, cfg, c.method, c.charset, body); status != c.status {
				t.Errorf("%s %.40q: status %d, want %d", c.method, c.request, status, c.status)
			}
			if c.body != "" {
				want = append(want, c.body)
			}
		}
	}
	if events := out.expect(t, want...); events[0].Headers["k"] != "é" || len(events[2].Headers) > 0 {
		t.Errorf("events %v", events[:3])
	}
}

func TestHTTPRefusalReachesAClientThatSendsAllBeforeItReads(t *testing.T) {
	t.Parallel()
	cfg, out := &config.HTTP{Listener: loopback(t)}, new(fakeOutput)
	cfg.MaxFrameBytes = 100_000
	start(t, OpenHTTP, cfg, testEnv(out))
	large := strings.Repeat("x", 16<<20) // more than the sockets can hold
	for _, c := range []struct {
		head, body string
		status     int
	}{
		{"POST / HTTP/1.1\r\nConnection: close", large, 413},
		{"POST / HTTP/1.1", large, 413},
		{"PUT / HTTP/1.0", large, 405},
		{"POST / HTTP/1.1", "", 413}, // the refusal does not wait for the body
		{"POST / HTTP/1.1\r\nExpect: 100-continue", "", 413},
	} {
		conn := dial(t, cfg.Listener, fmt.Sprintf("%s\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", c.head, len(large), c.body))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		testkit.Must(t, err)
		reason, err := io.ReadAll(response.Body)
		testkit.Must(t, errors.Join(err, response.Body.Close(), conn.Close()))
		if response.StatusCode != c.status || len(reason) == 0 {
			t.Errorf("%q: status %d with %q, want %d", c.head, response.StatusCode, reason, c.status)
		}
	}
	out.expect(t)
}

func TestHTTPRefusesWhatIsNotSafe(t *testing.T) {
	t.Parallel()
	cfg, out := &config.HTTP{Listener: loopback(t)}, &fakeOutput{holding: true}
	stop := start(t, OpenHTTP, cfg, testEnv(out))
	idle := dial(t, cfg.Listener, "")
	c := dial(t, cfg.Listener, "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\n[{}]")
	out.await(t, 1)
	stop()
	hear(t, c, "HTTP/1.1 503")
	hearEnd(t, idle)
	if out.withdrawn != 1 {
		t.Errorf("withdrawn %d times", out.withdrawn)
	}
}
