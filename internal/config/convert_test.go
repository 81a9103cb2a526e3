package config

import (
	"errors"
	"math/rand/v2"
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

// Whatever mix of routing keys loads must be normalised, and must convert.
func TestRandomRouting(t *testing.T) {
	const channels, sinks = "c1 c2 c3 c9", "k1 k2 k3 k9"
	start := longhand.Replace(twoSinks + `a1.sinks = k1 k2 k3
a1.sinks.k3.type = logger
a1.sinks.k3.channel = c1
a1.channels = c1 c2 c3
a1.channels.c2.type = file
a1.channels.c3.type = memory
G.sinks = k1
G.processor.type = failover
a1.sinkgroups.h.sinks = k3 k2
a1.sinkgroups.h.processor.type = load_balance`)
	options := []struct {
		key, words string
		most       int
	}{
		{"a1.sinks", sinks, 3}, {"a1.channels", channels, 4}, {"a1.sinkgroups", "g h", 2},
		{"R.channels", channels, 3}, {"K.channel", channels, 1}, {"a1.sinks.k2.channel", channels, 1}, {"a1.sinks.k3.channel", channels, 1},
		{"R.selector.type", "multiplexing load_balancing", 1}, {"R.selector.default", channels, 2}, {"R.selector.mapping.x", channels, 2},
		{"R.selector.optional", channels, 2}, {"R.selector.optional.x", channels, 2},
		{"G.sinks", sinks, 3}, {"G.processor.type", "load_balance default", 1}, {"G.processor.selector", "random", 1},
		{"G.processor.selector.maxTimeOut", "5", 1}, {"G.processor.priority.k1", "1 -1 x", 1}, {"G.processor.priority.k2", "1 2", 1},
		{"K.hosts", "h1 h2 a:1 b:2", 3}, {"K.hosts.h2", "c:3", 1}, {"K.client.type", "default_failover default_loadbalance", 1},
		{"C.type", "file", 1}, {"C.capacity", "100 1000000 7", 1},
	}
	random, loaded := rand.New(rand.NewPCG(1, 2)), 0
	for range 3000 {
		added := ""
		for _, option := range options {
			if words := strings.Fields(option.words); random.IntN(3) == 0 {
				random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
				added += "\n" + option.key + " = " + strings.Join(words[:1+random.IntN(option.most)], " ")
			}
		}
		in, read := Input{Files: []string{"a.conf"}}, func(string) (string, error) { return start + longhand.Replace(added), nil }
		cfg, err := newLoader(in, time.Now()).load(read)
		if err != nil {
			continue
		}
		loaded++
		checkNormalised(t, cfg)
		if _, err := newLoader(in, time.Now()).convert(read); err != nil || t.Failed() {
			t.Fatalf("%v\nwith:%s", err, added)
		}
	}
	if loaded < 300 {
		t.Errorf("only %d configurations were valid", loaded)
	}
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
