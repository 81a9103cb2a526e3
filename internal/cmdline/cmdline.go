// Package cmdline parses flumetail's command line, which includes that of flume-ng.
package cmdline

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"flumetail/internal/config"
	"flumetail/internal/suggest"
)

// Command is the first word of the command line.
type Command string

// The commands.
const (
	Agent      Command = "agent"
	Check      Command = "check"
	Status     Command = "status"
	Convert    Command = "convert"
	AvroClient Command = "avro-client"
	Service    Command = "service"
	Version    Command = "version"
	Help       Command = "help"
)

// Options is a parsed command line.
type Options struct {
	Command Command
	// Args is what AvroClient and Service parse for themselves.
	Args []string

	// Name is empty without -n. The loaded configuration has the agent's name.
	Name    string
	Files   []string
	ConfDir string
	// Properties holds the -D settings, those of flume-env.sh included.
	Properties map[string]string
	// TimeZone is the zone that -Duser.timezone names, or nil.
	TimeZone *time.Location

	LogLevel slog.Level
	// LogFormat is "text" or "json".
	LogFormat        string
	StateDir         string
	WebListenAddress string
	WebConfigFile    string

	NoReload     bool
	PollInterval time.Duration
	Once         bool
	Connect      bool
	JSON         bool
	// DryRun asks for DryRunText to be printed, and nothing to be run.
	DryRun bool

	// Warnings tells of words that were ignored.
	Warnings []string

	logLevelSet bool
}

// Parse parses the arguments after the program's name. As flume-ng does, it runs
// the flume-env.sh of -c, whose exported variables join this process's environment.
func Parse(args []string) (*Options, error) {
	o, err := parse(args)
	if err != nil {
		return nil, err
	}
	if o.ConfDir != "" && o.Command != Help && o.Command != Version {
		if err := o.applyFlumeEnv(); err != nil {
			return nil, err
		}
	}
	o.applyProperties()
	return o, nil
}

// Input returns what config.Load needs.
func (o *Options) Input() config.Input {
	return config.Input{Agent: o.Name, Files: o.Files, Properties: o.Properties, Env: variables(os.Environ())}
}

// DryRunText describes what would run. It leaves out the values of -D, which may be secret.
func (o *Options) DryRunText() string {
	words := []string{"flumetail", string(o.Command)}
	if o.Name != "" {
		words = append(words, "-n", o.Name)
	}
	for _, file := range o.Files {
		words = append(words, "-f", file)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Properties)) {
		words = append(words, "-D"+name+"=...")
	}
	return strings.Join(append(words, o.Args...), " ")
}

func parse(args []string) (*Options, error) {
	o := &Options{Properties: map[string]string{}, LogFormat: "text", PollInterval: 30 * time.Second}
	if len(args) == 0 {
		return nil, errors.New("no command given; see flumetail help")
	}
	var err error
	if o.Command, err = command(args[0]); err != nil {
		return nil, err
	}
	rest := args[1:]
	if o.Command == Service {
		o.Args = rest
		return o, nil
	}
	var stray []string
	for len(rest) > 0 && o.Command != Help {
		word := rest[0]
		var known bool
		if rest, known, err = o.takeFlag(word, rest[1:]); err != nil {
			return nil, err
		}
		switch {
		case known:
		case o.Command == AvroClient:
			o.Args = append(o.Args, word)
		case len(word) > 1 && word[0] == '-':
			name, _, _ := strings.Cut(word, "=")
			return nil, fmt.Errorf("unknown option %q%s", name, flagHint(name))
		default:
			stray = append(stray, word)
		}
	}
	return o, o.finish(stray)
}

func command(word string) (Command, error) {
	names := []string{"agent", "check", "status", "convert", "avro-client", "service", "version", "help"}
	switch name := strings.ToLower(word); {
	case slices.Contains(names, name):
		return Command(name), nil
	case name == "node":
		return Agent, nil
	case name == "-h", name == "-help", name == "--help", name == "/?":
		return Help, nil
	case name == "-version", name == "--version":
		return Version, nil
	case strings.HasPrefix(name, "-"):
		return "", errors.New("the command comes first, as in: flumetail agent -n a1 -f flume.conf")
	}
	return "", fmt.Errorf("unknown command %q%s", word, cmp.Or(suggest.Hint(word, names), "; the commands are "+strings.Join(names, ", ")))
}

// finish deals with the words that belong to no option, and checks that nothing is missing.
func (o *Options) finish(stray []string) error {
	if !slices.Contains(configured, o.Command) {
		return nil
	}
	if len(o.Files) == 0 && len(stray) == 1 && !hasLongDash(stray[0]) {
		o.Files, stray = stray, nil
	}
	for _, word := range stray {
		name, _, _ := strings.Cut(word, "=")
		warning := fmt.Sprintf("ignoring %q on the command line", name)
		if hasLongDash(word) {
			warning += ": it starts with a long dash; options start with - or --"
		}
		o.Warnings = append(o.Warnings, warning)
	}
	if o.WebConfigFile != "" && o.WebListenAddress == "" {
		o.Warnings = append(o.Warnings, "--web.config.file has no effect without --web.listen-address")
	}
	if len(o.Files) > 0 {
		return nil
	}
	message := "no configuration file given; use -f FILE"
	if o.ConfDir != "" {
		message += " (-c and --conf name the folder of flume-env.sh)"
	}
	return errors.New(strings.Join(append([]string{message}, o.Warnings...), "\n"))
}

func hasLongDash(word string) bool {
	return strings.IndexAny(word, "‐‑‒–—―−－") == 0
}

func variables(environ []string) map[string]string {
	env := make(map[string]string, len(environ))
	for _, pair := range environ {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}
