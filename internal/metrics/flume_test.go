package metrics

import (
	"bytes"
	"encoding/json"
	"net/http"
	"testing"
	"testing/synctest"
)

func TestFlumeJSONMatchesGolden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got bytes.Buffer
		if err := json.Indent(&got, request(busyRegistry().FlumeHandler(), http.MethodGet, "/metrics").Body.Bytes(), "", "  "); err != nil {
			t.Fatal(err)
		}
		wantGolden(t, "testdata/flume.json", got.String())
	})
}

func TestFlumePaths(t *testing.T) {
	handler := NewRegistry("1").FlumeHandler()
	for _, c := range []struct {
		method, path, contentType string
		status                    int
	}{
		{http.MethodGet, "/METRICS", "application/json;charset=utf-8", http.StatusOK},
		{http.MethodPost, "/metrics", "application/json;charset=utf-8", http.StatusOK},
		{http.MethodGet, "/", "text/html;charset=utf-8", http.StatusOK},
		{http.MethodGet, "/other", "text/plain; charset=utf-8", http.StatusNotFound},
		{http.MethodTrace, "/metrics", "text/plain; charset=utf-8", http.StatusForbidden},
		{http.MethodOptions, "/", "text/plain; charset=utf-8", http.StatusForbidden},
	} {
		got := request(handler, c.method, c.path)
		if got.Code != c.status || got.Header().Get("Content-Type") != c.contentType {
			t.Errorf("%s %s: %d, %v", c.method, c.path, got.Code, got.Header())
		}
	}
}

func TestJavaDouble(t *testing.T) {
	for v, want := range map[float64]string{0: "0.0", 100: "100.0", 12.5: "12.5", 0.001: "0.001", 1e-4: "1.0E-4", 2.5e-10: "2.5E-10"} {
		if got := javaDouble(v); got != want {
			t.Errorf("%v is %s, want %s", v, got, want)
		}
	}
}

func TestFillFollowsTheSpoolCap(t *testing.T) {
	var m Channel
	m.SpoolEvents.Store(10)
	m.SpoolBytes.Store(900)
	m.SpoolMaxBytes.Store(1000)
	if got := fillPercentage(&m, 100_000_000); got != 90 {
		t.Fatal(got)
	}
}
