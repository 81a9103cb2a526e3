package inspect

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

func TestParseTail(t *testing.T) {
	log := []string{"/var/log/a.log"}
	for command, want := range map[string]tailCommand{
		"tail -F /var/log/a.log":                         {follows: true, alone: true, files: log},
		"/usr/bin/tail -n 0 -f /var/log/a.log":           {follows: true, alone: true, files: log},
		"tail -fn 100 /var/log/a.log":                    {follows: true, alone: true, files: log},
		"tail -F -c +0 /var/log/a.log":                   {follows: true, alone: true, files: log, fromStart: true},
		"tail --follow=name --lines=+1 /var/log/a.log":   {follows: true, alone: true, files: log, fromStart: true},
		"tailf /var/log/a.log":                           {follows: true, alone: true, files: log},
		"tail -n 5 /var/log/a.log":                       {alone: true, files: log},
		"sh: tail -F '/my logs/a.log' /b/*.log":          {follows: true, alone: true, files: []string{"/my logs/a.log", "/b/*.log"}},
		"sh: tail -F /var/log/a.log 2>/dev/null|grep -f": {follows: true, files: log},
		"sh: tail -F /var/log/`date +%F`.log":            {follows: true, alone: true},
		"ssh web1 tail -F /var/log/a.log":                {follows: true},
		"cat -f detail":                                  {},
	} {
		cfg := &config.Exec{Command: command}
		if script, ok := strings.CutPrefix(command, "sh: "); ok {
			cfg = &config.Exec{Command: script, Shell: "sh -c"}
		}
		if got := parseTail(cfg); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", command, got, want)
		}
	}
}

func TestTheEquivalentLoadsAndMatches(t *testing.T) {
	dir := testkit.TempDir(t)
	const name = "日志 (a+b)^[1].log"
	tail := tailCommand{files: []string{filepath.Join(dir, name)}}
	load := func(file, text string) *config.Taildir {
		t.Helper()
		file = filepath.Join(dir, file)
		testkit.Must(t, os.WriteFile(file, []byte(text), 0o644))
		cfg, warnings, err := config.Load(config.Input{Files: []string{file}})
		if err != nil || len(warnings) > 0 {
			t.Fatal(err, warnings, text)
		}
		taildir := cfg.Sources[0].Settings.(*config.Taildir)
		if !taildir.SkipToEnd || taildir.PositionFile != filepath.Join(dir, "p.json") {
			t.Fatalf("%+v", taildir)
		}
		return taildir
	}
	taildir := load("a.conf", testkit.Under("a1", "sources = r1", "channels = c1", "sinks = k1", "channels.c1.type = memory",
		"sources.r1.channels = c1", "sinks.k1.channel = c1", "sinks.k1.type = null")+"\n"+
		tail.taildirKeys("a1", "r1", filepath.Join(dir, "p.json"), false))
	pattern := regexp.MustCompile("^" + string(taildir.Groups[0].NamePattern) + "$")
	if !pattern.MatchString(name) || pattern.MatchString(strings.Replace(name, ".", "x", 1)) {
		t.Error(pattern)
	}

	tail.files = []string{filepath.Join(dir, "*.log")}
	taildir = load("a.toml", "[sinks.k1]\ntype = \"null\"\n[sources.r1]\n"+tail.taildirKeys("a1", "r1", filepath.Join(dir, "p.json"), true))
	if got := taildir.Groups[0].Paths; len(got) != 1 || got[0] != filepath.ToSlash(tail.files[0]) {
		t.Error(got)
	}
}

func FuzzParseTail(f *testing.F) {
	f.Add(`tail -n 0 -F "/a b/*.log" 2>&1 | grep x`, "sh -c")
	f.Fuzz(func(t *testing.T, command, shell string) {
		tail := parseTail(&config.Exec{Command: command, Shell: shell})
		if tail.follows && !strings.Contains(command, "tail") {
			t.Fatal("found a tail that is not there")
		}
		tail.taildirKeys("a1", "r1", "p.json", false)
	})
}
