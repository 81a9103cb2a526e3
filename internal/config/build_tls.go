package config

import (
	"cmp"
	"strings"
)

// Flume's global SSL settings count where a component's own key is unset.

func (s *section) serverTLS(t *ServerTLS) {
	if !t.Enabled {
		return
	}
	s.globalLists(&t.TLS)
	s.globalStore("keystore", "keyStore", &t.Keystore, &t.KeystorePassword, &t.KeystoreType)
	if t.Keystore == "" {
		s.missing("keystore", "is required when ssl is true")
	}
	s.checkTLSEffects(&t.TLS)
	if !t.ClientAuth {
		s.overruled(true, misplaced("it counts only when client-auth is true"), "truststore truststore-password")
		return
	}
	s.globalStore("truststore", "trustStore", &t.Truststore, &t.TruststorePassword, &t.TruststoreType)
	if t.Truststore == "" {
		s.missing("truststore", "is required when client-auth is true")
	}
}

func (s *section) clientTLS(t *ClientTLS) {
	if t.Enabled {
		s.globalLists(&t.TLS)
		s.globalStore("truststore", "trustStore", &t.Truststore, &t.TruststorePassword, &t.TruststoreType)
		s.checkTLSEffects(&t.TLS)
		s.overruled(t.TrustAllCerts, misplaced("trust-all-certs turns every check off"), "truststore truststore-password verify-hostname")
	}
}

// global returns a system property, or else a variable, unless key is set.
func (s *section) global(key, property, variable string) *entry {
	e := s.at(key)
	value, _ := s.in.variable(variable)
	if value = cmp.Or(s.in.Properties[property], value); e.text != "" || value == "" {
		return nil
	}
	return &entry{key: e.key, file: e.file, line: e.line, text: value, written: "-D" + property + " or " + variable}
}

func (s *section) globalStore(key, javaName string, path *string, password *Secret, format *StoreType) {
	property, variable := "javax.net.ssl."+javaName, "FLUME_SSL_"+strings.ToUpper(key)
	if e := s.global(key, property, variable+"_PATH"); e != nil {
		*path = s.cleanPath(e, e.text)
	}
	if e := s.global(key+"-password", property+"Password", variable+"_PASSWORD"); e != nil {
		*password = Secret(e.text)
	}
	if e := s.global(key+"-type", property+"Type", variable+"_TYPE"); e != nil {
		if *format = StoreType(strings.ToUpper(e.text)); *format != JKS && *format != PKCS12 && *format != PEM {
			s.fail(e, "%s is not one of JKS, PKCS12, PEM", e.written)
		}
	}
}

func (s *section) globalLists(t *TLS) {
	for _, list := range []struct {
		key, property string
		names         *[]string
	}{
		{"include-protocols", "include.protocols", &t.IncludeProtocols},
		{"exclude-protocols", "exclude.protocols", &t.ExcludeProtocols},
		{"include-cipher-suites", "include.cipherSuites", &t.IncludeCipherSuites},
		{"exclude-cipher-suites", "exclude.cipherSuites", &t.ExcludeCipherSuites},
	} {
		variable := "FLUME_SSL_" + strings.ToUpper(strings.ReplaceAll(list.property, ".", "_"))
		text := strings.Join(*list.names, " ")
		if e := s.global(list.key, "flume.ssl."+list.property, variable); e != nil {
			text = e.text
		}
		if text != "" {
			*list.names = strings.Fields(strings.ReplaceAll(text, ",", " "))
		}
	}
}
