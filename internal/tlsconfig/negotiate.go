package tlsconfig

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"

	"flumetail/internal/config"
)

// negotiable returns a configuration with the protocols and cipher suites that cfg allows.
func negotiable(cfg config.TLS) (*tls.Config, error) {
	versions := allowedVersions(cfg)
	if len(versions) == 0 {
		return nil, errors.New("include-protocols and exclude-protocols leave none of TLSv1, TLSv1.1, TLSv1.2 and TLSv1.3")
	}
	c := &tls.Config{}
	if len(cfg.IncludeCipherSuites)+len(cfg.ExcludeCipherSuites) > 0 {
		if c.CipherSuites, versions = allowedSuites(cfg, versions); len(versions) == 0 {
			return nil, errors.New("include-cipher-suites and exclude-cipher-suites leave no supported suite for the allowed protocols")
		}
	}
	c.MinVersion, c.MaxVersion = slices.Min(versions), slices.Max(versions)
	// A range of versions cannot have a gap, and crypto/tls takes no list for TLS 1.3.
	suites := c.CipherSuites
	c.VerifyConnection = func(state tls.ConnectionState) error {
		if !slices.Contains(versions, state.Version) || suites != nil && !slices.Contains(suites, state.CipherSuite) {
			return &tls.CertificateVerificationError{Err: fmt.Errorf("the peers agreed on %s with %s, which the include and exclude lists forbid",
				tls.VersionName(state.Version), tls.CipherSuiteName(state.CipherSuite))}
		}
		return nil
	}
	return c, nil
}

func allowedVersions(cfg config.TLS) (versions []uint16) {
	for i, name := range []string{"TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"} {
		version := tls.VersionTLS10 + uint16(i)
		if allowed(name, version >= tls.VersionTLS12, cfg.IncludeProtocols, cfg.ExcludeProtocols) {
			versions = append(versions, version)
		}
	}
	return versions
}

// allowedSuites returns the allowed suites, and the versions that can keep to them.
func allowedSuites(cfg config.TLS, versions []uint16) (suites, usable []uint16) {
	all13 := true
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if !allowed(suite.Name, !suite.Insecure, cfg.IncludeCipherSuites, cfg.ExcludeCipherSuites) {
			all13 = all13 && !slices.Contains(suite.SupportedVersions, tls.VersionTLS13)
			continue
		}
		suites = append(suites, suite.ID)
		for _, version := range suite.SupportedVersions {
			if slices.Contains(versions, version) && !slices.Contains(usable, version) {
				usable = append(usable, version)
			}
		}
	}
	if !all13 && len(usable) > 1 { // TLS 1.3 might pick a forbidden suite; an older version cannot
		usable = slices.DeleteFunc(usable, func(v uint16) bool { return v == tls.VersionTLS13 })
	}
	return suites, usable
}

// allowed applies Flume's rule: exclusion wins, and an empty include list means the defaults.
func allowed(name string, byDefault bool, include, exclude []string) bool {
	same := func(java string) bool {
		// Java calls the suites that are older than TLS SSL_….
		return strings.EqualFold(strings.Replace(strings.ToUpper(java), "SSL_", "TLS_", 1), name)
	}
	return !slices.ContainsFunc(exclude, same) && (byDefault && len(include) == 0 || slices.ContainsFunc(include, same))
}
