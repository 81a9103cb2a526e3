package source

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/source/syslog"
	"flumetail/internal/testkit"
)

const syslogHead = "<13>1 2003-10-11T22:14:15Z web "

func dialUDP(t *testing.T, cfg *config.Syslog) net.Conn {
	c, err := new(net.Dialer).DialContext(t.Context(), "udp", cfg.Address())
	testkit.Must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestSyslogTCP(t *testing.T) {
	cfg, out := &config.Syslog{Listener: loopback(t), EventSize: 2500, ClientIPHeader: "ip"}, new(fakeOutput)
	start(t, OpenSyslog, cfg, testEnv(out))
	largest := strings.Repeat("x", cfg.MaxFrameBytes-len(syslogHead))
	c := dial(t, cfg.Listener, syslogHead+"one\n\n"+syslogHead+largest+"\n"+syslogHead+largest+"rest\n"+syslogHead+"last")
	closeWrite(t, c)
	events := out.expect(t, "one", largest, largest, "rest", "last")
	for i, want := range []string{"", "", "Incomplete", "Invalid", ""} {
		if h := events[i].Headers; h[syslog.StatusHeader] != want || h["ip"] != "127.0.0.1" {
			t.Errorf("event %d has %v", i, h)
		}
	}
	if out.repeatable > 0 {
		t.Error("an outage would not spool the events")
	}
}

func TestSyslogOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	testkit.Must(t, err)
	cfg, out := &config.Syslog{Listener: loopback(t)}, new(fakeOutput)
	cfg.TLS.Enabled, cfg.TLS.Keystore = true, filepath.Join(testkit.TempDir(t), "keystore.pem")
	testkit.Must(t, os.WriteFile(cfg.TLS.Keystore, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600))
	env := testEnv(out)
	stop := start(t, OpenSyslog, cfg, env)

	dial(t, cfg.Listener, syslogHead+"plain\n")
	testkit.WaitFor(t, "the refusal", func() bool { return env.Metrics.Failures.Counts()["connection"] == 1 })
	roots := x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	c := tls.Client(dial(t, cfg.Listener, ""), &tls.Config{RootCAs: roots, ServerName: cfg.Bind})
	say(t, c, syslogHead+"one\n")
	out.await(t, 1)
	say(t, c, syslogHead+"before the stop")
	stop()
	out.expect(t, "one", "before the stop")
}

func TestSyslogUDPKeepsWhatArrivedBeforeTheStop(t *testing.T) {
	cfg := &config.Syslog{Listener: loopback(t), UDP: true, KeepFields: []string{"hostname"}, ClientHostnameHeader: "from"}
	out := &fakeOutput{full: make(chan struct{})}
	stop := start(t, OpenSyslog, cfg, testEnv(out))
	c, large := dialUDP(t, cfg), strings.Repeat("x", 9000)
	for _, message := range []string{syslogHead + "one\n", "\n", syslogHead + "two\nlines", syslogHead + large} {
		say(t, c, message)
	}
	stop()
	if events := out.expect(t, "web one", "web two\nlines", "web "+large); events[0].Headers["from"] == "" || out.repeatable > 0 {
		t.Errorf("headers %v, %d repeatable events", events[0].Headers, out.repeatable)
	}
}

func TestSyslogUDPCountsWhatTheKernelDrops(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	cfg, out := &config.Syslog{Listener: loopback(t), UDP: true}, &fakeOutput{full: make(chan struct{})}
	env := testEnv(out)
	start(t, OpenSyslog, cfg, env)
	c, message := dialUDP(t, cfg), strings.Repeat("x", 60_000)
	for range 3 * receiveBuffer / len(message) {
		say(t, c, message)
	}
	close(out.full)
	testkit.WaitFor(t, "the count", func() bool { return env.Metrics.Failures.Counts()["datagrams_dropped"] > 0 })
}

func TestClientAddressIsWrittenAsInJava(t *testing.T) {
	for address, want := range map[string]string{"::1": "0:0:0:0:0:0:0:1", "::ffff:127.0.0.1": "127.0.0.1"} {
		if got := new(clientNames).ip(netip.MustParseAddr(address)); string(got) != want {
			t.Errorf("%s is written %s", address, got)
		}
	}
}
