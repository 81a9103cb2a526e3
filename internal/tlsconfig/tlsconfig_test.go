package tlsconfig

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

const secret = "s3cret-word"

type party struct {
	t    *testing.T
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

// issue makes a certificate that is valid for an hour from now plus shift. A nil issuer means itself.
func issue(t *testing.T, issuer *party, shift time.Duration, commonName string, names ...string) *party {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	from := time.Now().Add(shift - time.Minute)
	p := &party{t, key, &x509.Certificate{
		Subject: pkix.Name{CommonName: commonName}, DNSNames: names, NotBefore: from, NotAfter: from.Add(time.Hour),
		IsCA: strings.HasSuffix(commonName, "ca"), BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = p
	}
	der, err := x509.CreateCertificate(rand.Reader, p.cert, issuer.cert, key.Public(), issuer.key)
	testkit.Must(t, err)
	p.cert, err = x509.ParseCertificate(der)
	testkit.Must(t, err)
	return p
}

func (p *party) file(data []byte, err error) string {
	testkit.Must(p.t, err)
	path := filepath.Join(testkit.TempDir(p.t), "store")
	testkit.Must(p.t, os.WriteFile(path, data, 0o600))
	return path
}

func (p *party) keyDER() []byte {
	der, err := x509.MarshalPKCS8PrivateKey(p.key)
	testkit.Must(p.t, err)
	return der
}

func (p *party) certPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.cert.Raw})
}
func (p *party) keyPEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: p.keyDER()})
}
func (p *party) trust() string { return p.file(p.certPEM(), nil) }
func (p *party) both() string  { return p.file(append(p.certPEM(), p.keyPEM()...), nil) }

// jks makes a truststore or, given a key password, a keystore.
func (p *party) jks(keyPassword string) string {
	store, cert := keystore.New(), keystore.Certificate{Type: "X.509", Content: p.cert.Raw}
	if keyPassword == "" {
		testkit.Must(p.t, store.SetTrustedCertificateEntry("a", keystore.TrustedCertificateEntry{Certificate: cert}))
	} else {
		entry := keystore.PrivateKeyEntry{PrivateKey: p.keyDER(), CertificateChain: []keystore.Certificate{cert}}
		testkit.Must(p.t, store.SetPrivateKeyEntry("a", entry, []byte(keyPassword)))
	}
	var out bytes.Buffer
	err := store.Store(&out, []byte(secret))
	return p.file(out.Bytes(), err)
}

func trusting(path string, password config.Secret) config.ClientTLS {
	return config.ClientTLS{Enabled: true, Truststore: path, TruststorePassword: password, VerifyHostname: true}
}

func presenting(path string) config.ServerTLS {
	return config.ServerTLS{Enabled: true, Keystore: path, KeystorePassword: secret}
}

// shake connects to "host.test", and returns what was agreed or what either end found wrong.
func shake(t *testing.T, client config.ClientTLS, server config.ServerTLS) (tls.ConnectionState, error) {
	clientConfig, clientErr := Client(client, "host.test")
	serverConfig, serverErr := Server(server)
	if err := errors.Join(clientErr, serverErr); err != nil {
		return tls.ConnectionState{}, err
	}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", serverConfig)
	testkit.Must(t, err)
	defer listener.Close()
	served := make(chan error)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			_, err = conn.Write([]byte("."))
			_ = conn.Close()
		}
		served <- err
	}()
	socket, err := net.Dial("tcp", listener.Addr().String())
	testkit.Must(t, err)
	defer socket.Close()
	conn := tls.Client(socket, clientConfig)
	_, err = io.ReadFull(conn, make([]byte, 1))
	return conn.ConnectionState(), errors.Join(err, <-served)
}

func expect(t *testing.T, name string, client config.ClientTLS, server config.ServerTLS, want string) {
	t.Helper()
	_, err := shake(t, client, server)
	if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret)) {
		t.Errorf("%s: got %v, want %q", name, err, want)
	}
}

func TestTruststores(t *testing.T) {
	p := issue(t, nil, 0, "Unknown")
	p12 := p.file(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{p.cert}, secret))
	for name, c := range map[string]struct {
		path     string
		password config.Secret
		want     string
	}{
		"JKS":                   {p.jks(""), secret, ""},
		"JKS without password":  {p.jks(""), "", ""},
		"JKS, wrong password":   {p.jks(""), secret + "!", "password"},
		"JKS keystore":          {p.jks(secret), secret, ""},
		"PKCS12":                {p12, secret, ""},
		"PKCS12, no password":   {p12, "", "password"},
		"PKCS12 keystore":       {p.file(pkcs12.Modern.Encode(p.key, p.cert, nil, secret)), secret, ""},
		"PEM with BOM and CRLF": {p.file([]byte("\ufeff"+strings.ReplaceAll(string(p.certPEM()), "\n", "\r\n")), nil), "", ""},
		"DER":                   {p.file(p.cert.Raw, nil), "", ""},
		"only a key":            {p.file(p.keyPEM(), nil), "", "no certificate"},
		"empty":                 {p.file(nil, nil), "", "not JKS"},
		"JCEKS":                 {p.file([]byte(jceksMagic), nil), "", "convert it"},
		"missing":               {p.trust() + "x", "", "cannot use the truststore"},
		"the system's":          {"", "", "certificate"},
	} {
		expect(t, name, trusting(c.path, c.password), presenting(p.both()), c.want)
	}
}

func TestKeystores(t *testing.T) {
	root := issue(t, nil, 0, "root ca")
	middle := issue(t, root, 0, "middle ca")
	p, client := issue(t, middle, 0, "leaf", "host.test"), trusting(middle.trust(), "")
	chained := p.file(pkcs12.Modern.Encode(p.key, p.cert, []*x509.Certificate{root.cert, middle.cert}, secret))
	expect(t, "PKCS12 with a chain", trusting(root.trust(), ""), presenting(chained), "")
	expect(t, "wrong password", client, presenting(p.file(pkcs12.Modern.Encode(p.key, p.cert, nil, "other"))), "password")
	expect(t, "JKS", client, presenting(p.jks(secret)), "")
	expect(t, "a truststore", client, presenting(p.jks("")), "no private key")
	expect(t, "encrypted PEM", client, presenting(p.file(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY"}), nil)), "openssl")

	server := presenting(p.jks("key's own"))
	expect(t, "no key-password", client, server, "key-password")
	server.KeyPassword = "key's own"
	expect(t, "key-password", client, server, "")

	server = presenting(p.trust())
	expect(t, "no key-file", client, server, "key-file")
	server.KeyFile = p.file(p.keyPEM(), nil)
	expect(t, "key-file", client, server, "")
}

func TestVerification(t *testing.T) {
	ca := issue(t, nil, 0, "ca")
	client, other := trusting(ca.trust(), ""), presenting(issue(t, ca, 0, "host.test", "other.test").both())
	stranger := presenting(issue(t, issue(t, nil, 0, "ca"), 0, "leaf", "host.test").both())
	expect(t, "wildcard", client, presenting(issue(t, ca, 0, "leaf", "*.test").both()), "")
	expect(t, "common name alone", client, presenting(issue(t, ca, 0, "HOST.test").both()), "")
	expect(t, "wrong common name", client, presenting(issue(t, ca, 0, "leaf").both()), "server-name")
	expect(t, "expired", client, presenting(issue(t, ca, -2*time.Hour, "leaf", "host.test").both()), "expired")
	expect(t, "wrong name", client, other, "verify-hostname")
	expect(t, "wrong issuer", client, stranger, "truststore")

	named := client
	named.ServerName = "other.test"
	expect(t, "server-name", named, other, "")
	client.VerifyHostname = false
	expect(t, "name not verified", client, other, "")
	expect(t, "issuer still verified", client, stranger, "truststore")
	client.TrustAllCerts = true
	expect(t, "trust-all-certs", client, stranger, "")
}

func TestClientCertificates(t *testing.T) {
	own, sender := issue(t, nil, 0, "collector"), issue(t, nil, 0, "sender")
	client, server := trusting(own.trust(), ""), presenting(own.both())
	server.ClientAuth, server.Truststore = true, sender.trust()
	expect(t, "none", client, server, "certificate required")
	client.Keystore = issue(t, nil, 0, "sender").both()
	expect(t, "a look-alike", client, server, "unknown authority")
	client.Keystore = sender.both()
	expect(t, "trusted", client, server, "")
}

func TestProtocolAndCipherLists(t *testing.T) {
	const aes256, chacha = "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"
	p := issue(t, nil, 0, "collector")
	for _, c := range []struct{ include, exclude, includeSuites, excludeSuites, want string }{
		{want: "TLS 1.3"},
		{exclude: "SSLv3 tlsv1.3", want: "TLS 1.2"},
		{include: "TLSv1.2 TLSv1.3", exclude: "TLSv1.3", want: "TLS 1.2"},
		{include: "TLSv1.1", want: "protocol version"}, // the other end keeps to 1.2 and later
		{include: "SSLv3", want: "leave none"},
		{includeSuites: aes256 + " TLS_DHE_DSS_WITH_AES_128_CBC_SHA", want: "TLS 1.2 " + aes256},
		{excludeSuites: "SSL_RSA_WITH_RC4_128_SHA", want: "TLS 1.3"},
		{excludeSuites: chacha, want: "TLS 1.2"},
		{includeSuites: "TLS_AES_256_GCM_SHA384", want: "forbid"},
		{includeSuites: aes256, excludeSuites: aes256, want: "no supported suite"},
	} {
		client := trusting(p.trust(), "")
		client.IncludeProtocols, client.ExcludeProtocols = strings.Fields(c.include), strings.Fields(c.exclude)
		client.IncludeCipherSuites, client.ExcludeCipherSuites = strings.Fields(c.includeSuites), strings.Fields(c.excludeSuites)
		state, err := shake(t, client, presenting(p.both()))
		got := tls.VersionName(state.Version) + " " + tls.CipherSuiteName(state.CipherSuite)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
