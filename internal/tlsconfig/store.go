package tlsconfig

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/sha1"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"flumetail/internal/config"
)

// Stores are told apart by content: keytool has written PKCS12 since Java 9,
// whatever the file is called, and Java reads it under the type JKS.
const (
	jksMagic   = "\xfe\xed\xfe\xed"
	jceksMagic = "\xce\xce\xce\xce"
	pemMark    = "-----BEGIN "
)

// jksSalt stands between the password and the entries in the digest that ends a JKS file.
const jksSalt = "Mighty Aphrodite"

var (
	errPassword = errors.New("the password is wrong or missing, or the file is damaged")
	errNoKey    = errors.New("it holds no private key")
)

func loadTruststore(cfg config.TLS) ([]*x509.Certificate, error) {
	certificates, err := readCertificates(cfg.Truststore, cfg.TruststorePassword.Reveal())
	if err == nil && len(certificates) == 0 {
		err = errors.New("it holds no certificate")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the truststore %q: %w", cfg.Truststore, err)
	}
	return certificates, nil
}

func readCertificates(path, password string) ([]*x509.Certificate, error) {
	data, err := os.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte(jksMagic)):
		return jksCertificates(data, password)
	case bytes.Contains(data, []byte(pemMark)):
		return pemCertificates(data)
	}
	if certificate, err := x509.ParseCertificate(data); err == nil { // as keytool -exportcert writes it
		return []*x509.Certificate{certificate}, nil
	}
	if certificates, err := pkcs12.DecodeTrustStore(data, password); err == nil {
		return certificates, nil
	}
	_, first, others, err := pkcs12.DecodeChain(data, password) // a keystore that serves as both
	return append(others, first), explainPKCS12(data, err)
}

func loadKeystore(cfg config.TLS) ([]tls.Certificate, error) {
	data, err := os.ReadFile(cfg.Keystore)
	password := cfg.KeystorePassword.Reveal()
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(data, []byte(jksMagic)):
		return jksIdentities(data, password, cmp.Or(cfg.KeyPassword.Reveal(), password))
	case bytes.Contains(data, []byte(pemMark)):
		return pemIdentity(data, cfg.KeyFile)
	}
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, explainPKCS12(data, err)
	}
	identity, err := newIdentity(key, append([]*x509.Certificate{first}, others...))
	return []tls.Certificate{identity}, err
}

// newIdentity finds a key's certificate and its issuers, since a store may hold others too.
func newIdentity(key crypto.PrivateKey, certificates []*x509.Certificate) (tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	at := slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
		public, known := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && known && public.Equal(signer.Public())
	})
	if at < 0 {
		return tls.Certificate{}, errors.New("it holds no certificate for its private key")
	}
	identity := tls.Certificate{PrivateKey: key, Leaf: certificates[at]}
	for at >= 0 {
		link := certificates[at]
		identity.Certificate = append(identity.Certificate, link.Raw)
		certificates = slices.DeleteFunc(certificates, link.Equal)
		at = slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, link.RawIssuer) })
	}
	return identity, nil
}

func explainPKCS12(data []byte, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return errPassword
	case bytes.HasPrefix(data, []byte(jceksMagic)):
		return errors.New("JCEKS is not supported: convert it with keytool -importkeystore -deststoretype PKCS12")
	}
	return fmt.Errorf("it is not JKS or PEM, nor PKCS12 with one RSA, EC or Ed25519 key or with certificates marked as trusted: %w", err)
}

func openJKS(data []byte, password string) (keystore.KeyStore, error) {
	if body := len(data) - sha1.Size; password == "" && body > 0 {
		// Java then skips the digest. The library cannot, so it gets that of an empty password.
		digest := sha1.Sum(slices.Concat([]byte(jksSalt), data[:body]))
		data = slices.Concat(data[:body], digest[:])
	}
	store := keystore.New(keystore.WithOrderedAliases())
	err := store.Load(bytes.NewReader(data), []byte(password))
	if err != nil && strings.Contains(err.Error(), "invalid digest") {
		return store, errPassword
	}
	return store, err
}

// jksCertificates returns what Java trusts: the trusted entries, and each key's own certificate.
func jksCertificates(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var certificates []*x509.Certificate
	var unreadable error
	for _, alias := range store.Aliases() {
		var der []byte
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			der = entry.Certificate.Content
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			der = chain[0].Content
		}
		// A copy of Java's cacerts may have a few that crypto/x509 finds too odd.
		if certificate, err := x509.ParseCertificate(der); err == nil {
			certificates = append(certificates, certificate)
		} else {
			unreadable = fmt.Errorf("certificate %q: %w", alias, err)
		}
	}
	if len(certificates) == 0 {
		return nil, unreadable
	}
	return certificates, nil
}

func jksIdentities(data []byte, password, keyPassword string) ([]tls.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var identities []tls.Certificate
	unusable := errNoKey
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		if identity, err := jksIdentity(store, alias, keyPassword); err == nil {
			identities = append(identities, identity)
		} else {
			unusable = fmt.Errorf("key %q: %w", alias, err)
		}
	}
	if len(identities) == 0 {
		return nil, unusable
	}
	return identities, nil
}

func jksIdentity(store keystore.KeyStore, alias, password string) (tls.Certificate, error) {
	entry, err := store.GetPrivateKeyEntry(alias, []byte(password))
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("%w: a key with a password of its own needs key-password", errPassword)
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("only RSA, EC and Ed25519 keys are supported (keytool -keyalg RSA): %w", err)
	}
	var der []byte
	for _, certificate := range entry.CertificateChain {
		der = append(der, certificate.Content...)
	}
	chain, err := x509.ParseCertificates(der)
	if err != nil {
		return tls.Certificate{}, err
	}
	return newIdentity(key, chain)
}

// withoutBOM removes the mark that Windows editors put before "-----BEGIN".
func withoutBOM(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\ufeff"), nil) }

func pemCertificates(data []byte) ([]*x509.Certificate, error) {
	var der []byte
	for block, rest := pem.Decode(withoutBOM(data)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	return x509.ParseCertificates(der)
}

func pemIdentity(data []byte, keyFile string) ([]tls.Certificate, error) {
	key := data
	if keyFile != "" {
		var err error
		if key, err = os.ReadFile(keyFile); err != nil {
			return nil, fmt.Errorf("key-file: %w", err)
		}
	}
	switch {
	case !bytes.Contains(key, []byte("PRIVATE KEY-----")):
		return nil, fmt.Errorf("%w: add the key to the file, or name its file in key-file", errNoKey)
	case bytes.Contains(key, []byte("ENCRYPTED PRIVATE KEY")), bytes.Contains(key, []byte("4,ENCRYPTED")):
		return nil, errors.New("an encrypted PEM key is not supported: decrypt it with openssl pkey, or use PKCS12")
	}
	identity, err := tls.X509KeyPair(withoutBOM(data), withoutBOM(key))
	return []tls.Certificate{identity}, err
}
