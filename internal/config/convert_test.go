package config

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// Besides these tests, mustLoad converts every properties file that it is given.

func TestConvertIsShortAndKeepsReferences(t *testing.T) {
	in := input(t, taildir, "dir = ${env:LOGS}/app", "R.filegroups.f1 = ${dir}/.*[.]log", "R.batchSize = 100", "R.fileHeader = True", "R.junk = 1",
		"R.interceptors = i", "I.type = regex_filter", `I.regex = ^\\d`, "C.transactionCapacity = 10", "K.port = ${PORT}",
		"K.ssl = true", "K.truststore-password = ${f['PASS']}", "a1.configfilters = f", "a1.configfilters.f.type = env")
	in.Env["LOGS"], in.Env["PORT"], in.Env["PASS"] = "logs", "1", "hunter2"
	in.Properties["propertiesImplementation"] = envResolverClass
	text, _, err := Convert(in)
	equal(t, err, nil)
	equal(t, string(text), `[sources.r1]
type = "taildir"
interceptors.i.type = "regex_filter"
interceptors.i.regex = '^\d'
filegroups.f1 = "${env:LOGS}/app/.*[.]log"
fileHeader = true

[sinks.k1]
type = "avro"
hostname = "collector"
port = "${env:PORT}"
ssl = true
truststore-password = "${env:PASS}"
channel = "c1"
`)
}

func TestConvertWarnsOfAPasswordInClear(t *testing.T) {
	_, warnings, err := Convert(input(t, seq, "K.ssl = true", "K.truststore-password = hunter2"))
	equal(t, err, nil)
	contains(t, Problems(warnings).Error(), "the output holds this password")
}

func TestConvertRefusesTOML(t *testing.T) {
	if _, _, err := Convert(input(t, hostTOML)); err == nil {
		t.Error("no error")
	}
}

func FuzzLoad(f *testing.F) {
	for _, text := range []string{
		taildir + "R.paths = \"a b\" c\nR.headers.f1.k = ${env:X:-${sys:y}}",
		group + "G.processor.type = failover\nG.processor.priority.k2 = 3\nK.hosts = h1",
		chain + "I.type = remove_header\nI.fromList = a,b\nR.selector.type = multiplexing\nR.selector.mapping.a = c1",
		hostTOML + "[channels.c]\nspoolMaxBytes = '1GiB'",
	} {
		f.Add(longhand.Replace(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		read := func(string) (string, error) { return text, nil }
		for _, name := range []string{"a.conf", "a.toml"} {
			in := Input{Files: []string{name}, Env: pairs{"HOME": "/h"}}
			cfg, err := newLoader(in, time.Now()).load(read)
			if _, isProblems := errors.AsType[Problems](err); (cfg == nil) != isProblems {
				t.Fatalf("got %v and error %v", cfg, err)
			}
			if cfg == nil {
				continue
			}
			checkNormalised(t, cfg)
			if name == "a.conf" && !strings.Contains(text, "${") {
				if _, err := newLoader(in, time.Now()).convert(read); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func checkNormalised(t *testing.T, cfg *Config) {
	channels, drained, sinks := map[string]bool{}, map[string]bool{}, pairs{}
	for _, c := range cfg.Channels {
		channels[c.Name] = true
	}
	for _, sink := range cfg.Sinks {
		drained[sink.Channel], sinks[sink.Name] = true, sink.Channel
	}
	equal(t, drained, channels)
	equal(t, len(sinks), len(cfg.Sinks))
	for _, s := range cfg.Sources {
		equal(t, s.Settings != nil && len(s.Channels) > 0, true)
		for _, name := range s.Channels {
			equal(t, channels[name], true)
		}
	}
	for _, g := range cfg.Groups {
		for _, name := range g.Sinks {
			equal(t, sinks[name], g.Channel)
		}
	}
}
