package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"flumetail/internal/testkit"
)

// base is the main job. Tests add lines, and a later line wins.
const base = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = avro
a1.sinks.k1.channel = c1
a1.sinks.k1.hostname = collector
a1.sinks.k1.port = 4545
`

const (
	taildir = base + `R.type = TAILDIR
R.filegroups = f1
R.filegroups.f1 = logs/.*log
`
	seq = base + "R.type = seq\n"

	baseTOML = `[sources.app]
type = "taildir"
paths = ["logs/*.log"]

[sinks.out]
type = "avro"
`
)

// longhand spells out the prefixes that tests abbreviate.
var longhand = strings.NewReplacer(
	"\nR.", "\na1.sources.r1.", "\nK.", "\na1.sinks.k1.", "\nC.", "\na1.channels.c1.",
	"\nG.", "\na1.sinkgroups.g.", "\nI.", "\na1.sources.r1.interceptors.i.")

// input writes a configuration file, which is TOML if it starts with a table.
func input(t testing.TB, lines ...string) Input {
	t.Helper()
	text, name := longhand.Replace(strings.Join(lines, "\n")+"\n"), "flume.conf"
	if strings.HasPrefix(text, "[") {
		name = "flumetail.toml"
	}
	path := filepath.Join(testkit.TempDir(t), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	home := abs(t, "home")
	return Input{Agent: "a1", Files: []string{path}, Properties: map[string]string{}, Env: map[string]string{"HOME": home, "USERPROFILE": home}}
}

func abs(t testing.TB, path string) string {
	t.Helper()
	dir, err := workingDir()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, path)
}

// mustLoad loads a configuration. It also requires that properties convert, which
// includes that the TOML loads to the same model.
func mustLoad(t *testing.T, in Input) (*Config, string) {
	t.Helper()
	cfg, warnings, err := Load(in)
	if err != nil {
		t.Fatal(err)
	}
	if filepath.Ext(in.Files[0]) != ".toml" {
		text, _, err := Convert(in)
		if err != nil {
			t.Fatal(err)
		}
		in.Agent, in.Files = cfg.Agent, input(t, string(text)).Files
		again, _, err := Load(in)
		if err != nil || !reflect.DeepEqual(cfg, again) {
			t.Fatalf("this loads to another model (%v):\n%s", err, text)
		}
	}
	return cfg, Problems(warnings).Error()
}

func model(t *testing.T, lines ...string) *Config {
	t.Helper()
	cfg, _ := mustLoad(t, input(t, lines...))
	return cfg
}

func failure(t *testing.T, in Input) Problems {
	t.Helper()
	cfg, _, err := Load(in)
	problems, ok := errors.AsType[Problems](err)
	if !ok || cfg != nil {
		t.Fatalf("got %+v and error %v, want problems", cfg, err)
	}
	return problems
}

func source[T SourceSettings](t *testing.T, cfg *Config) T {
	t.Helper()
	return as[T](t, cfg.Sources[0].Settings)
}

func as[T any](t *testing.T, settings interface{ Type() string }) T {
	t.Helper()
	typed, ok := settings.(T)
	if !ok {
		t.Fatalf("got %T, want %T", settings, typed)
	}
	return typed
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

func TestMainJob(t *testing.T) {
	cfg, warnings := mustLoad(t, input(t, taildir))
	tail, sink, channel := Default[Taildir](), Default[AvroSink](), Default[Channel]()
	tail.Groups = []FileGroup{{Name: "f1", Dir: abs(t, "logs"), NamePattern: ".*log"}}
	tail.PositionFile = abs(t, "home/.flume/taildir_position.json")
	sink.Hostname, sink.Port, channel.Name = "collector", 4545, "c1"
	equal(t, cfg, &Config{
		Agent:    "a1",
		Sources:  []Source{{Name: "r1", Channels: []string{"c1"}, Selector: *Default[Selector](), Settings: tail}},
		Channels: []Channel{*channel},
		Sinks:    []Sink{{Name: "k1", Channel: "c1", Settings: sink}},
	})
	equal(t, warnings, "")
}

func TestAllErrorsAtOnceWithFileLineAndKey(t *testing.T) {
	for _, c := range []struct {
		in   Input
		want []string
	}{
		{
			input(t, seq+"K.port = 45x5\nR.totalEvents = -1\nC.capacity = many"),
			[]string{
				`:11: a1.sinks.k1.port: "45x5" is not a whole number`,
				`:12: a1.sources.r1.totalEvents: "-1" is below the minimum of 0`,
				`:13: a1.channels.c1.capacity: "many" is not a whole number`,
			},
		},
		{
			input(t, baseTOML+"port = 70000\nbatchsize = 5\n[channels]\nout = { capacity = 'x' }"),
			[]string{
				`:6: sinks.out.hostname: is required`,
				`:7: sinks.out.port: "70000" is above the maximum of 65535`,
				`:8: sinks.out.batchsize: is not a key of the avro sink; did you mean batch-size?`,
				`:10: channels.out.capacity: "x" is not a whole number`,
			},
		},
	} {
		file := c.in.Files[0]
		equal(t, failure(t, c.in).Error(), file+strings.Join(c.want, "\n"+file))
	}
}

func TestLaterFilesWin(t *testing.T) {
	in := input(t, seq)
	in.Files = append(in.Files, input(t, "a1.sinks.k1.port = 1").Files...)
	cfg, warnings := mustLoad(t, in)
	equal(t, as[*AvroSink](t, cfg.Sinks[0].Settings).Address(), "collector:1")
	equal(t, warnings, "")

	in.Files = append(in.Files, input(t, baseTOML).Files...)
	contains(t, failure(t, in).Error(), "cannot be merged")
}

func TestChoosingTheAgent(t *testing.T) {
	in := input(t, seq)
	in.Agent = ""
	cfg, _ := mustLoad(t, in)
	equal(t, cfg.Agent, "a1")

	in = input(t, seq, "b.sources = r")
	in.Agent = ""
	contains(t, failure(t, in).Error(), "defines the agents a1, b; choose one with -n")
	in.Agent = "A1"
	contains(t, failure(t, in).Error(), `has no agent named "A1"; it defines a1, b`)
}

func TestUnreadableFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "has no settings",
		"# nothing\n":                       "has no settings",
		"a1.sources = r1\x00\x00":           "NUL bytes",
		"hello":                             "defines no agent",
		strings.Repeat("#", maxFileBytes+1): "larger than 4 MiB",
	} {
		contains(t, failure(t, input(t, text)).Error(), want)
	}
	contains(t, failure(t, Input{Files: []string{"absent.conf"}}).Error(), "absent.conf: cannot read the file")
}

func TestAFileCutAtAnyLineIsAnError(t *testing.T) {
	for _, text := range []string{taildir, baseTOML + "hostname = 'h'\nport = 1\n"} {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		for n := range lines {
			contains(t, failure(t, input(t, lines[:n]...)).Error(), "flume")
		}
	}
}

func TestProblemsAreBounded(t *testing.T) {
	_, warnings, err := Load(input(t, seq, strings.Repeat("R.batchSize = 1\nR.batchSize = 2\n", 5000)))
	if err != nil || len(warnings) != maxProblems+1 {
		t.Errorf("got %d warnings and error %v", len(warnings), err)
	}
}
