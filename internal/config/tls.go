package config

// StoreType is the declared format of a key store or trust store.
type StoreType string

// The store types. Like Java, a reader should go by the file's content.
const (
	JKS    StoreType = "JKS"
	PKCS12 StoreType = "PKCS12"
	PEM    StoreType = "PEM"
)

// TLS is what both ends of a connection have, with Flume's global SSL properties
// and variables folded in. Protocols and cipher suites have their Java names.
type TLS struct {
	Enabled bool `key:"ssl"`

	// Keystore holds this end's certificate and key. A PEM key may be apart, in KeyFile.
	Keystore         string    `key:"keystore" path:"true" when:"ssl=true"`
	KeystorePassword Secret    `key:"keystore-password" when:"ssl=true"`
	KeystoreType     StoreType `key:"keystore-type" default:"JKS" choices:"JKS PKCS12 PEM" global:"true" when:"ssl=true"`
	KeyFile          string    `key:"key-file" path:"true" when:"ssl=true"`
	// KeyPassword is empty if the key has the store's password.
	KeyPassword Secret `key:"key-password" when:"ssl=true"`

	// Truststore holds the certificates that the other end is checked against.
	// Without it, a sink uses the system's roots.
	Truststore         string    `key:"truststore" path:"true" when:"ssl=true"`
	TruststorePassword Secret    `key:"truststore-password" when:"ssl=true"`
	TruststoreType     StoreType `key:"truststore-type" default:"JKS" choices:"JKS PKCS12 PEM" global:"true" when:"ssl=true"`

	IncludeProtocols    []string `key:"include-protocols" when:"ssl=true"`
	ExcludeProtocols    []string `key:"exclude-protocols" when:"ssl=true"`
	IncludeCipherSuites []string `key:"include-cipher-suites" when:"ssl=true"`
	ExcludeCipherSuites []string `key:"exclude-cipher-suites" when:"ssl=true"`
}

// ClientTLS is a sink's TLS.
type ClientTLS struct {
	TLS
	TrustAllCerts bool `key:"trust-all-certs" when:"ssl=true"`
	// ServerName is empty if the certificate must bear the sink's host name.
	ServerName     string `key:"server-name" when:"ssl=true"`
	VerifyHostname bool   `key:"verify-hostname" strict:"true" default:"true" when:"ssl=true"`
}

// ServerTLS is a source's TLS. If it is enabled, it has a Keystore.
type ServerTLS struct {
	TLS
	// ClientAuth requires a client certificate that Truststore, then always set, vouches for.
	ClientAuth bool `key:"client-auth" strict:"true" when:"ssl=true"`
}
