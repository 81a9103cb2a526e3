// Package tlsconfig turns Flume's TLS settings, Java key stores included, into a tls.Config.
package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flumetail/internal/config"
)

// Client returns the configuration for connecting to host, or nil if TLS is off.
func Client(cfg config.ClientTLS, host string) (*tls.Config, error) {
	if !cfg.Enabled {
		return nil, nil
	}
	c, err := common(cfg.TLS)
	if err != nil {
		return nil, err
	}
	c.ServerName = cmp.Or(cfg.ServerName, host)
	c.InsecureSkipVerify = true // verifier does it, since the name may be waived
	if cfg.TrustAllCerts {
		return c, nil
	}
	v := verifier{name: c.ServerName, checkName: cfg.VerifyHostname}
	if cfg.Truststore != "" {
		if v.trusted, err = loadTruststore(cfg.TLS); err != nil {
			return nil, err
		}
		v.roots = pool(v.trusted)
	}
	checkNegotiated := c.VerifyConnection
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if err := v.verify(state.PeerCertificates); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return checkNegotiated(state)
	}
	return c, nil
}

// Server returns the configuration for a source, or nil if TLS is off.
func Server(cfg config.ServerTLS) (*tls.Config, error) {
	if !cfg.Enabled {
		return nil, nil
	}
	if cfg.Keystore == "" {
		return nil, errors.New("ssl is on, but there is no keystore")
	}
	c, err := common(cfg.TLS)
	if err != nil || !cfg.ClientAuth {
		return c, err
	}
	trusted, err := loadTruststore(cfg.TLS)
	if err != nil {
		return nil, err
	}
	c.ClientAuth, c.ClientCAs = tls.RequireAndVerifyClientCert, pool(trusted)
	return c, nil
}

func common(cfg config.TLS) (*tls.Config, error) {
	c, err := negotiable(cfg)
	if err != nil || cfg.Keystore == "" {
		return c, err
	}
	if c.Certificates, err = loadKeystore(cfg); err != nil {
		return nil, fmt.Errorf("cannot use the keystore %q: %w", cfg.Keystore, err)
	}
	return c, nil
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, c := range certificates {
		p.AddCert(c)
	}
	return p
}

// verifier checks a collector's certificate.
type verifier struct {
	trusted   []*x509.Certificate
	roots     *x509.CertPool // nil means the system's
	name      string
	checkName bool
}

func (v verifier) verify(chain []*x509.Certificate) error {
	leaf := chain[0] // crypto/tls refuses a server that has none
	_, err := leaf.Verify(x509.VerifyOptions{Roots: v.roots, Intermediates: pool(chain[1:])})
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return fmt.Errorf("%w: put the collector's certificate (%q) or its issuer's (%q) in the truststore", err, leaf.Subject, leaf.Issuer)
	}
	if err != nil {
		return fmt.Errorf("the collector's certificate (%q): %w", leaf.Subject, err)
	}
	// A certificate that is itself in the truststore says who its owner is better than a name.
	if !v.checkName || slices.ContainsFunc(v.trusted, leaf.Equal) || leaf.VerifyHostname(v.name) == nil {
		return nil
	}
	names := slices.Clone(leaf.DNSNames)
	for _, ip := range leaf.IPAddresses {
		names = append(names, ip.String())
	}
	if len(names) == 0 { // keytool adds no alternative names unless it is asked to
		if strings.EqualFold(leaf.Subject.CommonName, v.name) {
			return nil
		}
		names = []string{leaf.Subject.CommonName}
	}
	return fmt.Errorf("the collector's certificate is for %q, not for %q: set server-name to a name that it has, or verify-hostname = false",
		names, v.name)
}
