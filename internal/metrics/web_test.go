package metrics

import (
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"flumetail/internal/testkit"
)

func TestHealthAndReadiness(t *testing.T) {
	ready := false
	handler := NewRegistry("1").Handler(func() bool { return ready })
	want := func(path string, status int) {
		t.Helper()
		if got := request(handler, http.MethodGet, path).Code; got != status {
			t.Errorf("%s: %d, want %d", path, got, status)
		}
	}
	want("/-/healthy", http.StatusOK)
	want("/-/ready", http.StatusServiceUnavailable)
	ready = true
	want("/-/ready", http.StatusOK)
	want("/", http.StatusOK)
	want("/other", http.StatusNotFound)
}

func TestServeWithTLSAndPassword(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // for its certificate, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	hash, err := bcrypt.GenerateFromPassword([]byte("secret"), bcrypt.MinCost)
	testkit.Must(t, err)
	dir := testkit.TempDir(t)
	for name, data := range map[string][]byte{
		"cert.pem": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"web.yml":  []byte("tls_server_config: {cert_file: cert.pem, key_file: key.pem}\nbasic_auth_users: {prometheus: " + string(hash) + "}\n"),
	} {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	webConfig := filepath.Join(dir, "web.yml")
	testkit.Must(t, CheckWebConfig(webConfig))
	l, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	defer Serve(l, NewRegistry("1").Handler(nil), webConfig, slog.New(slog.DiscardHandler))()

	for password, want := range map[string]int{"secret": http.StatusOK, "wrong": http.StatusUnauthorized} {
		resp, err := lender.Client().Get("https://prometheus:" + password + "@" + l.Addr().String() + "/metrics")
		testkit.Must(t, err)
		testkit.Must(t, resp.Body.Close())
		if resp.StatusCode != want {
			t.Errorf("password %s: %s", password, resp.Status)
		}
	}
}

func TestMissingWebConfigNamesTheFlag(t *testing.T) {
	err := CheckWebConfig(filepath.Join(testkit.TempDir(t), "none.yml"))
	if err == nil || !strings.Contains(err.Error(), "--web.config.file") {
		t.Fatal(err)
	}
}
