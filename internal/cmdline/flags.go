package cmdline

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"flumetail/internal/suggest"
)

// configured lists the commands that load a configuration.
var configured = []Command{Agent, Check, Status, Convert}

// flag is one option. Its long name may follow one dash or two, in any letter case.
type flag struct {
	long, short string
	// global options are taken from avro-client's arguments too.
	global bool
	// only lists the commands that the option is for; nil means all.
	only []Command
	// An option has either on, or set and a value.
	on  func(*Options)
	set func(*Options, string) error
}

func flags() []flag {
	ignore := func(*Options, string) error { return nil }
	remote := func(*Options, string) error {
		return errors.New("configuration from ZooKeeper or a URL is not supported; save it to a file and use -f")
	}
	return []flag{
		{long: "name", short: "n", set: func(o *Options, v string) error { o.Name = v; return nil }},
		{long: "conf-file", short: "f", set: addFile},
		{long: "confFile", short: "F", set: addFile},
		{long: "conf", short: "c", global: true, set: func(o *Options, v string) error { o.ConfDir = v; return nil }},
		{long: "property", global: true, set: setProperties},
		{long: "javaProperties", global: true, set: setProperties},
		{long: "classpath", short: "C", global: true, set: ignore},
		{long: "plugins-path", global: true, set: ignore},
		{long: "pluginsPath", global: true, set: ignore},
		{long: "dryrun", short: "d", global: true, on: func(o *Options) { o.DryRun = true }},
		{long: "help", short: "h", on: func(o *Options) { o.Command = Help }},
		{long: "no-reload-conf", on: func(o *Options) { o.NoReload = true }},
		{long: "poll-interval", short: "i", set: setPollInterval},
		{long: "log.level", global: true, set: setLogLevel},
		{long: "log.format", global: true, set: setLogFormat},
		{long: "state-dir", set: func(o *Options, v string) error { o.StateDir = v; return nil }},
		{long: "web.listen-address", set: func(o *Options, v string) error { o.WebListenAddress = v; return nil }},
		{long: "web.config.file", set: func(o *Options, v string) error { o.WebConfigFile = v; return nil }},
		{long: "once", only: []Command{Agent}, on: func(o *Options) { o.Once = true }},
		{long: "connect", only: []Command{Check}, on: func(o *Options) { o.Connect = true }},
		{long: "json", only: []Command{Check, Status}, on: func(o *Options) { o.JSON = true }},
		{long: "zkConnString", short: "z", set: remote},
		{long: "zkBasePath", short: "p", set: remote},
		{long: "conf-uri", short: "u", set: remote},
		{long: "conf-provider", short: "prov", set: remote},
		{long: "conf-user", short: "user", set: remote},
		{long: "conf-password", short: "pwd", set: remote},
		{long: "auth-provider", short: "a", set: remote},
		{long: "backup-directory", short: "b", set: remote},
	}
}

func flagHint(name string) string {
	if strings.HasPrefix(strings.TrimLeft(name, "-"), "config") { // nearer to --conf, which takes a folder
		return suggest.Offer("--conf-file")
	}
	var names []string
	for _, f := range flags() {
		names = append(names, "--"+f.long)
	}
	return suggest.Hint(name, names)
}

// takeFlag applies word if it is an option, and returns the arguments that are left.
func (o *Options) takeFlag(word string, rest []string) (left []string, known bool, err error) {
	spelt, value, hasValue := strings.Cut(word, "=")
	name := strings.TrimPrefix(strings.TrimPrefix(spelt, "-"), "-")
	all := flags()
	at := slices.IndexFunc(all, func(f flag) bool {
		named := name == f.short || strings.EqualFold(name, f.long) || name == "N" && f.short == "n"
		return named && name != "" && name != spelt && (f.global || o.Command != AvroClient)
	})
	if at < 0 {
		return rest, o.takeJVMFlag(word), nil
	}
	f := all[at]
	switch {
	case f.only != nil && !slices.Contains(f.only, o.Command):
		return nil, true, fmt.Errorf("%s is an option of %s, not of %s", spelt, f.only[len(f.only)-1], o.Command)
	case f.on != nil && hasValue:
		return nil, true, fmt.Errorf("%s takes no value", spelt)
	case f.on != nil:
		f.on(o)
		return rest, true, nil
	case !hasValue && (len(rest) == 0 || strings.HasPrefix(rest[0], "-")):
		return nil, true, fmt.Errorf("%s needs a value", spelt)
	case !hasValue:
		value, rest = rest[0], rest[1:]
	}
	if err := f.set(o, value); err != nil {
		return nil, true, fmt.Errorf("%s: %w", spelt, err)
	}
	return rest, true, nil
}

func (o *Options) takeJVMFlag(word string) bool {
	if o.Command == AvroClient && strings.EqualFold(word, "-dirname") {
		return false
	}
	if setting, ok := strings.CutPrefix(word, "-D"); ok {
		o.setProperty(setting)
		return true
	}
	prefixes := []string{"-X", "-javaagent", "-agentlib", "-agentpath", "-verbose"}
	return word == "-server" || slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(word, p) })
}

func (o *Options) setProperty(setting string) {
	if name, value, _ := strings.Cut(setting, "="); name != "" {
		o.Properties[name] = value
	}
}

func addFile(o *Options, file string) error {
	o.Files = append(o.Files, file)
	return nil
}

func setProperties(o *Options, list string) error {
	for setting := range strings.SplitSeq(list, ";") {
		o.setProperty(strings.TrimSpace(setting))
	}
	return nil
}

func setPollInterval(o *Options, text string) error {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return fmt.Errorf("%q is not a number of seconds", text)
	}
	if seconds == 0 {
		o.NoReload = true
	} else {
		o.PollInterval = time.Duration(seconds) * time.Second
	}
	return nil
}

func setLogLevel(o *Options, text string) error {
	level, ok := logLevel(text)
	if !ok {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	o.LogLevel, o.logLevelSet = level, true
	return nil
}

// logLevel knows log4j's names too.
func logLevel(name string) (slog.Level, bool) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "debug", "trace", "all":
		return slog.LevelDebug, true
	case "info":
		return slog.LevelInfo, true
	case "warn", "warning":
		return slog.LevelWarn, true
	case "error", "fatal", "off":
		return slog.LevelError, true
	}
	return 0, false
}

func setLogFormat(o *Options, text string) error {
	switch strings.ToLower(text) {
	case "text", "logfmt":
		o.LogFormat = "text"
	case "json":
		o.LogFormat = "json"
	default:
		return fmt.Errorf("%q is not text or json", text)
	}
	return nil
}

// applyProperties acts on the -D settings that stand for options.
func (o *Options) applyProperties() {
	name, _, _ := strings.Cut(o.Properties["flume.root.logger"], ",")
	if level, ok := logLevel(name); ok && !o.logLevelSet {
		o.LogLevel = level
	}
	if zone := o.Properties["user.timezone"]; zone != "" {
		if o.TimeZone = timeZone(zone); o.TimeZone == nil {
			o.Warnings = append(o.Warnings, fmt.Sprintf("ignoring -Duser.timezone: this host does not know the zone %q", zone))
		}
	}
}

// timeZone knows zone names and Java's "GMT+8" and "GMT+08:00".
func timeZone(name string) *time.Location {
	if offset, ok := strings.CutPrefix(name, "GMT"); ok && len(offset) > 1 {
		if hours, _, _ := strings.Cut(offset, ":"); len(hours) == 2 {
			offset = offset[:1] + "0" + offset[1:]
		}
		for _, layout := range []string{"-07", "-07:00", "-0700"} {
			if t, err := time.Parse(layout, offset); err == nil {
				_, seconds := t.Zone()
				return time.FixedZone(name, seconds)
			}
		}
	}
	zone, _ := time.LoadLocation(name)
	return zone
}
