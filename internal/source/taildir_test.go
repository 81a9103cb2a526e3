package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

// loadTaildir makes files that each hold their own name, unless text is given, and loads a source's keys.
func loadTaildir(t *testing.T, keys, files, text string) (cfg *config.Taildir, dir string) {
	dir = filepath.ToSlash(testkit.TempDir(t))
	for name := range strings.FieldsSeq(files) {
		path, content := filepath.Join(dir, "logs", name), text
		if content == "" {
			content = name + "\n"
		}
		testkit.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.Must(t, os.WriteFile(path, []byte(content), 0o644))
		testkit.Must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
	}
	conf := "a1.sources = r1\na1.channels = c1\na1.sinks = k1\na1.channels.c1.type = memory\na1.sinks.k1.type = null\na1.sinks.k1.channel = c1\n"
	for key := range strings.SplitSeq("type = TAILDIR; channels = c1; positionFile = "+dir+"/position.json; "+keys, "; ") {
		conf += "a1.sources.r1." + strings.ReplaceAll(key, "@", dir+"/logs") + "\n"
	}
	testkit.Must(t, os.WriteFile(dir+"/a.conf", []byte(conf), 0o644))
	loaded, _, err := config.Load(config.Input{Files: []string{dir + "/a.conf"}})
	testkit.Must(t, err)
	return loaded.Sources[0].Settings.(*config.Taildir), dir + "/logs"
}

func TestTaildir(t *testing.T) {
	const tree = "a.log a.log.txt b.txt x/a.log x/y/a.log .git/a.log"
	const oneGroup = "filegroups = f1; filegroups.f1 = @/.*[.]log; "
	for name, c := range map[string]struct{ keys, files, text, want string }{
		"the regex is for whole names": {oneGroup + "batchSize = 1", tree, "", "a.log"},
		"recursive":                    {oneGroup + "recursiveDirectorySearch = true", tree, "", "a.log|x/a.log|x/y/a.log"},
		"folder wildcard":              {"filegroups = f1; filegroups.f1 = @/*/a.log", tree, "", "x/a.log"},
		"folder with brackets":         {"filegroups = f1; filegroups.f1 = @/[x]/a.log", "x/a.log [x]/a.log", "", "[x]/a.log"},
		"paths":                        {"paths = @/x/**/*.log @/b.*", tree, "", "b.txt|x/a.log|x/y/a.log"},
		"exclude":                      {"paths = @/**; exclude = *.txt @/x/y/*", tree, "", "a.log|x/a.log"},
		"the first group claims a file": {
			oneGroup + "headers.f1.from = f1; paths = @/*.{log,txt}", "a.log b.txt", "", "a.log from=f1|b.txt",
		},
		"headers": {
			oneGroup + "headers.f1.k = v; fileHeader = true; fileHeaderKey = path; byteOffsetHeader = true", "a.log", "one\r\ntwo\n",
			"one byteoffset=0 k=v path=@/a.log|two byteoffset=5 k=v path=@/a.log",
		},
		"the file header wins over a group's": {oneGroup + "headers.f1.file = v; fileHeader = true", "a.log", "", "a.log file=@/a.log"},
		"YARN": {
			"paths = @/**; yarnApplicationHeader = true; yarnContainerHeader = true", "application_1/out", "x\n",
			"x yarn_application_id=application_1 yarn_container_id=",
		},
		"pieces":  {oneGroup + "maxLineLength = 2", "a.log", "abc\n", "ab continued=true|c"},
		"charset": {oneGroup + "inputCharset = ISO-8859-1", "a.log", "caf\xe9\n", "café"},
		"multiline": {
			oneGroup + "multiline = true; multilinePattern = ^[0-9]; multilineMatched = false; multilinePatternBelong = previous; multilineMaxLines = 2",
			"a.log", "1\n2\nat\n", "1\n|2\nat\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cfg, dir := loadTaildir(t, c.keys, c.files, c.text)
			out := new(fakeOutput)
			env := testEnv(out)
			env.Once = true
			s, err := OpenTaildir(cfg, env, Unsaved{})
			testkit.Must(t, err)
			testkit.Must(t, s.Run(t.Context()))
			testkit.Must(t, s.Close())
			var got []string
			for _, e := range out.events {
				var headers []string
				for key, value := range e.Headers {
					headers = append(headers, fmt.Sprintf(" %s=%s", key, strings.ReplaceAll(filepath.ToSlash(value), dir, "@")))
				}
				slices.Sort(headers)
				got = append(got, e.Body+strings.Join(headers, ""))
			}
			if slices.Sort(got); strings.Join(got, "|") != c.want {
				t.Fatalf("got %q, want %q", got, c.want)
			}
		})
	}
}
