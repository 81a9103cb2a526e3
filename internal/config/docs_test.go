package config

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const repository = "../.."

// reference returns the manual's default for each key, by heading.
func reference(t *testing.T) map[string]map[string]string {
	text, err := readText(repository + "/docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]map[string]string{}
	var heading string
	for line := range strings.Lines(text) {
		switch cells := strings.Split(strings.ReplaceAll(line, "`", ""), "|"); {
		case strings.HasPrefix(line, "##"):
			heading = strings.Trim(line, "# \r\n")
		case strings.HasPrefix(line, "| Key | Default |"):
			tables[heading] = map[string]string{}
		case strings.HasPrefix(line, "| `") && tables[heading] != nil && !strings.Contains(cells[1], "ssl."):
			tables[heading][strings.TrimSpace(cells[1])] = strings.TrimSpace(cells[2])
		}
	}
	return tables
}

// askedFor returns the keys that building a component of some type looks at.
func askedFor(kind string, build func(*section)) []string {
	l := newLoader(Input{}, time.Time{})
	s := (&section{loader: l, origin: wholeFile("")}).child("", "")
	s.entries["type"] = s.at("type")
	s.entries["type"].written = kind
	build(s)
	return s.known
}

func TestReferenceIsInStepWithTheCode(t *testing.T) {
	tables, seen := reference(t), map[string]bool{}
	check := func(headings []string, prefix string, asked []string, settings ...any) {
		defaults := map[string]string{}
		for _, one := range settings {
			for _, k := range keysOf(one) {
				if k.field.Kind() == reflect.Map {
					k.name += ".VALUE"
				}
				asked = append(asked, k.name)
				if defaults[k.name] = k.fallback; k.required {
					defaults[k.name] = "required"
				} else if k.fallback != "" {
					defaults[k.name] = strings.TrimSpace(k.fallback + " " + k.tag.Get("unit"))
				} else if spell(k.field) == "false" {
					defaults[k.name] = "false"
				}
			}
		}
		for _, key := range asked {
			at := slices.IndexFunc(headings, func(h string) bool { _, ok := tables[h][prefix+key]; return ok })
			if at < 0 {
				t.Errorf("%s lacks the key %s", headings[0], prefix+key)
				continue
			}
			seen[headings[at]+prefix+key] = true
			if want, tagged := defaults[key]; tagged && tables[headings[at]][prefix+key] != want {
				t.Errorf("%s: the default of %s is %q", headings[0], key, want)
			}
		}
	}
	titles := map[string]string{"avro": "avro source", "syslogtcp": "syslogtcp, syslogudp", "syslogudp": "syslogtcp, syslogudp"}
	for _, kind := range sourceTypes() {
		asked := append(askedFor(kind.name, func(s *section) { s.source() }), "channels")
		check([]string{cmp.Or(titles[kind.name], kind.name), "Every source", "Every network source", "TLS"}, "", asked, kind.new())
	}
	for _, kind := range sinkTypes() {
		asked, settings := append(askedFor(kind.name, func(s *section) { s.sink() }), "channel"), []any{kind.new()}
		if kind.name == "avro" {
			kind.name, settings = "avro sink", append(settings, &hostKeys{})
		}
		check([]string{kind.name, "Every sink", "TLS"}, "", asked, settings...)
	}
	for _, kind := range interceptorTypes() {
		check([]string{kind.name}, "", askedFor(kind.name, func(s *section) { s.interceptor() })[1:], kind.new())
	}
	check([]string{"regex_extractor"}, "serializers.NAME.", nil, &Extraction{}, &extractionKeys{})
	check([]string{"Channels"}, "", []string{"type"}, &Channel{})
	check([]string{"Sink groups"}, "", []string{"processor.priority.SINK"}, &Group{})
	check([]string{"Selectors"}, "selector.", nil, &Selector{})
	for heading, table := range tables {
		for key := range table {
			if !seen[heading+key] {
				t.Errorf("%s has the key %s, which the code lacks", heading, key)
			}
		}
	}
}

func TestReferenceListsEveryTuningKeyWithNoEffect(t *testing.T) {
	text, err := readText(repository + "/docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(text, "\n## Keys with no effect")
	list, _, _ = strings.Cut(list, "\n## ")
	for _, inert := range slices.Concat(inertKeys(sourceTypes()), inertKeys(channelTypes()), inertKeys(sinkTypes())) {
		for why, keys := range inert {
			for key := range strings.FieldsSeq(keys) {
				if why.harmless && !strings.Contains(list, "`"+key+"`") {
					t.Errorf("%s is not listed", key)
				}
			}
		}
	}
}

func inertKeys[T any](types []componentType[T]) (all []excuses) {
	for _, t := range types {
		all = append(all, t.inert)
	}
	return all
}

// An example that has no type is a few lines to add to another, and cannot be loaded alone.
func TestEveryExampleLoads(t *testing.T) {
	fenced := regexp.MustCompile("(?s)```(?:properties|toml)\r?\n(.*?)```")
	whole := regexp.MustCompile(`(?ms)^\s*(\[sources\.|\S+\.sources\s*=).*type\s*=`)
	loaded := 0
	load := func(where, text, name string) {
		loaded++
		in := input(t, "")
		in.Agent, in.Files = "", []string{name}
		l := newLoader(in, time.Now())
		if _, err := l.load(func(string) (string, error) { return text, nil }); err != nil {
			t.Errorf("%s:\n%v", where, err)
		}
		for _, w := range l.warnings {
			if strings.Contains(w.Message, "is not a key") {
				t.Errorf("%s: %s", where, w)
			}
		}
	}
	pages, _ := filepath.Glob(repository + "/docs/*.md")
	readme, _ := filepath.Glob(repository + "/README.md")
	for _, page := range append(pages, readme...) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range fenced.FindAllStringSubmatch(string(text), -1) {
			if name := "example." + strings.Fields(block[0][3:])[0]; whole.MatchString(block[1]) {
				load(page, block[1], name)
			}
		}
	}
	err := fs.WalkDir(os.DirFS(repository), "deploy", func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); err == nil && (ext == ".toml" || ext == ".conf" || ext == ".properties") {
			text, err := readText(repository + "/" + path)
			if ext == ".toml" || whole.MatchString(text) {
				load(path, text, path)
			}
			return err
		}
		return err
	})
	if err != nil || loaded < 3 {
		t.Errorf("loaded %d examples; error %v", loaded, err)
	}
}
