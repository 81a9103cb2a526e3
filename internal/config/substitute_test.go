package config

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"
)

// These are checked against Flume too, with WHO=world, KEY=WHO and -Dsite=east.
var (
	references = pairs{
		"${env:WHO}":                    "world",
		"${ENV:WHO}":                    "world",
		"a${env:WHO}b${sys:site}":       "aworldbeast",
		"${env:UNSET}":                  "${env:UNSET}",
		"${env:UNSET:-x}":               "x",
		"${env:UNSET:-}":                "",
		"${env:WHO:-x}":                 "world",
		"${UNSET:-a:-b}":                "a:-b",
		"${env:UNSET:-${sys:site}}":     "east",
		"${env:${env:KEY}}":             "world",
		"${WHO}":                        "${WHO}",
		"$${env:WHO}":                   "${env:WHO}",
		"$$ $1 {} $WHO":                 "$$ $1 {} $WHO",
		"${env:WHO":                     "${env:WHO",
		"${}":                           "${}",
		"${other:WHO}":                  "${other:WHO}",
		"${date:'on' yyyy}":             "on " + time.Now().Format("2006"),
		"${env:WHO}}":                   "world}",
		"${sys:file.separator:-absent}": string(os.PathSeparator),
	}
	// With the flag of Flume 1.9.
	bareReferences = pairs{"${WHO}": "world", "a${UNSET}b": "ab", "${WHO}${WHO}": "worldworld", "${a.b}": "${a.b}", "$WHO": "$WHO"}
)

func withStaticValue(t *testing.T, value string, lines ...string) Input {
	in := input(t, append(lines, seq, "R.interceptors = i", "I.type = static", "I.value = <"+value+">")...)
	in.Env["WHO"], in.Env["KEY"], in.Properties["site"] = "world", "WHO", "east"
	return in
}

func staticValue(t *testing.T, in Input) string {
	cfg, _ := mustLoad(t, in)
	return strings.Trim(as[*Static](t, cfg.Sources[0].Interceptors[0].Settings).Value, "<>")
}

func TestReferences(t *testing.T) {
	for text, want := range references {
		equal(t, staticValue(t, withStaticValue(t, text)), want)
	}
	for text, want := range bareReferences {
		in := withStaticValue(t, text)
		in.Properties["propertiesImplementation"] = envResolverClass
		equal(t, staticValue(t, in), want)
	}
}

func TestReferenceToAnotherKey(t *testing.T) {
	in := withStaticValue(t, "${greeting} ${a1.sinks.k1.port}", "greeting = hello ${env:WHO}")
	equal(t, staticValue(t, in), "hello world 4545")
	_, warnings := mustLoad(t, in)
	equal(t, warnings, "")
}

func TestEnvConfigFilter(t *testing.T) {
	in := withStaticValue(t, `${f['WHO']} ${f["WHO"]} ${f[WHO]}`, "a1.configfilters = f", "a1.configfilters.f.type = env")
	equal(t, staticValue(t, in), "world world world")
}

func TestRunawayReferencesAreRefused(t *testing.T) {
	contains(t, failure(t, withStaticValue(t, "${a}", "a = ${b}", "b = ${a}")).Error(), "form a loop")
	lines := []string{"k0 = x"}
	for i := range 20 {
		lines = append(lines, fmt.Sprintf("k%d = %s", i+1, strings.Repeat(fmt.Sprintf("${k%d}", i), 10)))
	}
	contains(t, failure(t, withStaticValue(t, "${k20}", lines...)).Error(), "more than 16 MiB")
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	const password = "hunter2"
	cfg := model(t, seq, "K.ssl = true", "K.truststore-password = "+password)
	sink := as[*AvroSink](t, cfg.Sinks[0].Settings)
	equal(t, sink.TLS.TruststorePassword.Reveal(), password)

	var out strings.Builder
	fmt.Fprintf(&out, "%v %+[1]v %#[1]v %s %[2]q %[2]x", sink, sink.TLS.TruststorePassword)
	equal(t, json.NewEncoder(&out).Encode(cfg), nil)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "sink", sink, "password", sink.TLS.TruststorePassword)
	for _, text := range []string{
		seq + "K.port = ${env:PASS}\nK.hostname = ${env:PASS} x\nK.keystore-pasword = hunter2\nK.key-password = \nhunter2",
		seq + "K.ssl = true\nK.key-password = ${hunter2}\nK.key-password = \\hunter2",
		baseTOML + "truststore-password = hunter2",
		baseTOML + "ssl = true\ntruststore-password = ['hunter2']",
	} {
		in := input(t, text)
		in.Env["PASS"] = password
		_, warnings, err := Load(in)
		fmt.Fprintln(&out, warnings, err)
	}
	if strings.Contains(out.String(), "unter") {
		t.Errorf("the password is in:\n%s", &out)
	}
}
