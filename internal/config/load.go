package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"flumetail/internal/suggest"
)

// maxProblems bounds the errors, and the warnings, that are reported.
const maxProblems = 200

var kinds = []string{"sources", "channels", "sinks", "sinkgroups", "configfilters"}

// loader holds the state of one Load.
type loader struct {
	in   Input
	toml bool
	root *section
	subs substituter
	// taken lists the entries that were used, in that order.
	taken            []*entry
	errors, warnings Problems
	// harmless is kept apart, so that it crowds out no warning.
	harmless Problems
}

// Load reads and validates a configuration. The error is of type Problems, and
// holds all that is wrong. Warnings are returned either way.
func Load(in Input) (*Config, []Problem, error) {
	l := newLoader(in, time.Now())
	cfg, err := l.load(readText)
	return cfg, l.allWarnings(), err
}

// AgentName returns the agent that Load would choose, even if its keys are not valid, or "".
func AgentName(in Input) string {
	l := newLoader(in, time.Now())
	if l.readFiles(readText); len(in.Files) == 0 {
		return in.Agent
	}
	l.errors = nil
	if agent, ok := l.chooseAgent(); ok {
		return agent
	}
	return in.Agent
}

func newLoader(in Input, now time.Time) *loader {
	return &loader{in: in, subs: substituter{in: in, keys: map[string]*entry{}, filters: map[string]bool{}, now: now}}
}

func (l *loader) load(read func(path string) (string, error)) (*Config, error) {
	var cfg *Config
	if l.readFiles(read); len(l.errors) == 0 {
		if agent, ok := l.chooseAgent(); ok {
			cfg = l.build(agent)
			l.reportStrays(agent)
			l.reportComments()
		}
	}
	if len(l.errors) > 0 {
		return nil, l.errors.sorted()
	}
	return cfg, nil
}

func (l *loader) readFiles(read func(path string) (string, error)) {
	isTOML := func(file string) bool { return strings.EqualFold(filepath.Ext(file), ".toml") }
	l.toml = slices.ContainsFunc(l.in.Files, isTOML)
	if len(l.in.Files) == 0 {
		l.errors = Problems{{Message: "no configuration file given"}}
	}
	order := 0
	for _, file := range l.in.Files {
		text, err := read(file)
		var entries []*entry
		switch before := len(l.errors); {
		case err != nil:
			l.fail(wholeFile(file), "%v", err)
		case l.toml != isTOML(file):
			l.fail(wholeFile(file), "properties and TOML files cannot be merged")
		default:
			if entries = l.parse(file, text); len(entries) == 0 && len(l.errors) == before {
				l.fail(wholeFile(file), "has no settings: it is empty, or not yet written")
			}
		}
		for _, e := range entries {
			if old := l.subs.keys[e.key]; old != nil && old.file == file && old.written != e.written && l.owns(e) {
				l.dead(old, "has no effect: line %d sets it again", e.line())
			}
			order++
			e.order, l.subs.keys[e.key] = order, e
		}
	}
}

func wholeFile(file string) *entry { return &entry{file: file, line: func() int { return 0 }} }

// owns reports whether a key may be this agent's.
func (l *loader) owns(e *entry) bool {
	return l.toml || strings.Count(e.key, ".") > 0 && (l.in.Agent == "" || strings.HasPrefix(e.key, l.in.Agent+"."))
}

func (l *loader) parse(file, text string) []*entry {
	if l.toml {
		return l.readTOML(file, text)
	}
	var entries []*entry
	for _, p := range parseProperties(text) {
		e := &entry{key: trim(p.key), written: p.value, file: file, line: func() int { return p.line }, lostEscape: p.lostEscape}
		if p.malformed {
			l.fail(e, "%s", malformedEscape)
		}
		entries = append(entries, e)
	}
	return entries
}

// agents returns the names that have a list of sources, channels or sinks.
func (l *loader) agents() []string {
	names := map[string]bool{}
	for key := range l.subs.keys {
		if name, kind, _ := strings.Cut(key, "."); slices.Contains(kinds[:3], kind) {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// chooseAgent collects the agent's keys in l.root.
func (l *loader) chooseAgent() (agent string, ok bool) {
	file, prefix := wholeFile(l.in.Files[0]), ""
	agent = cmp.Or(l.in.Agent, DefaultAgent)
	if !l.toml {
		switch agents := l.agents(); {
		case len(agents) == 0:
			l.fail(file, "defines no agent: it has no key such as %s.sources (a TOML file's name must end in .toml)", cmp.Or(l.in.Agent, "a1"))
		case l.in.Agent == "" && len(agents) == 1:
			agent = agents[0]
		case l.in.Agent == "":
			l.fail(file, "defines the agents %s; choose one with -n", strings.Join(agents, ", "))
		case !slices.Contains(agents, agent):
			l.fail(file, "has no agent named %q; it defines %s", agent, strings.Join(agents, ", "))
		}
		prefix = agent + "."
	}
	l.root = (&section{loader: l, origin: file}).child(prefix, agent)
	for key, e := range l.subs.keys {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			l.root.entries[rest] = e
		}
	}
	return agent, len(l.errors) == 0
}

// reportStrays warns of lines that belong to no component of any agent.
func (l *loader) reportStrays(agent string) {
	agents := l.agents()
	for key, e := range l.subs.keys {
		owner, rest, dotted := strings.Cut(key, ".")
		_, known := slices.BinarySearch(agents, owner)
		switch {
		case l.toml, e.referenced, known && dotted, l.full():
		case dotted && strings.Contains(rest, "."):
			l.dead(e, "has no effect: no agent is named %q%s", owner, suggest.Hint(owner, []string{agent}))
		default: // The text is left out, since it may be the rest of a password.
			l.dead(&entry{file: e.file, line: e.line}, "this line has no effect: it is not a comment, and not a key such as %s.sources", agent)
		}
	}
	for key, e := range l.root.entries {
		kind, rest, _ := strings.Cut(key, ".")
		second, _, _ := strings.Cut(rest, ".")
		report, lead := l.dead, "has no effect: "
		if l.toml {
			report, lead = l.fail, ""
		}
		switch {
		case e.used, e.referenced, l.full():
		case l.toml && slices.Contains(kinds, kind):
			report(e, "its table needs a name, as in [%s.NAME]", kind)
		case l.toml && slices.Contains(kinds, second):
			report(e, "TOML has no agent name; write [%s.NAME]", second)
		case slices.Contains(kinds, kind):
			report(e, "%sa key has the form %s%s.NAME.KEY", lead, l.root.prefix, kind)
		default:
			report(e, "%s%q is not one of %s%s", lead, kind, strings.Join(kinds, ", "), suggest.Hint(kind, kinds))
		}
	}
}

// reportComments warns of the values that took in a comment without complaint.
func (l *loader) reportComments() {
	for _, e := range l.taken {
		forShell := strings.HasSuffix(e.key, ".command")
		if !l.toml && !e.failed && !e.warned && !forShell && e.endsInComment() {
			l.warn(e, "%s, so this one is part of the value", commentHint)
		}
	}
}

// expand substitutes the references in an entry, once.
func (l *loader) expand(e *entry) {
	if e.expanded {
		return
	}
	e.expanded, l.subs.unresolved = true, nil
	one := func(text string) string {
		text, err := l.subs.expand(text, 0)
		if err != nil {
			l.fail(e, "%v", err)
		}
		return text
	}
	if e.text = one(e.written); !l.toml {
		e.text = trim(e.text)
	}
	for i, item := range e.items {
		e.items[i] = one(item)
	}
	for _, name := range l.subs.unresolved {
		_, inEnv := l.in.variable(name)
		lookup, _, _ := l.subs.classify(name)
		switch {
		case lookup != "":
			l.warn(e, "${%s} is not set", name)
		case isSecret(e.key), strings.HasSuffix(e.key, ".command"), strings.HasSuffix(e.key, ".replaceString"):
			// ${name} is text there, or has a meaning of its own.
		case inEnv:
			l.warn(e, "${%s} stays as it is; write ${env:%[1]s} to read the environment", name)
		default:
			l.warn(e, "${%s} stays as it is: nothing has that name", name)
		}
	}
	switch {
	case e.lostEscape != 0 && isSecret(e.key):
		l.warn(e, `a single backslash vanishes in a properties file; write \\ to keep it`)
	case e.lostEscape != 0:
		l.warn(e, `\%c reads as %[1]c in a properties file; write \\%[1]c to keep the backslash`, e.lostEscape)
	}
}

// fail records an error, unless the entry already has one.
func (l *loader) fail(e *entry, format string, args ...any) {
	if !e.failed {
		l.errors.add(e, false, format, args...)
	}
	e.failed = true
}

func (l *loader) warn(e *entry, format string, args ...any) {
	l.warnings.add(e, false, format, args...)
	e.warned = true
}

// dead warns of a key that has no effect.
func (l *loader) dead(e *entry, format string, args ...any) {
	l.warnings.add(e, true, format, args...)
}

func (l *loader) allWarnings() Problems {
	for i := range l.harmless {
		l.harmless[i].Harmless = true
	}
	return slices.Concat(l.warnings, l.harmless).sorted()
}

// full reports whether searching for more stray keys is pointless.
func (l *loader) full() bool {
	return len(l.errors) > maxProblems || !l.toml && len(l.warnings) > maxProblems
}

func (ps *Problems) add(e *entry, noEffect bool, format string, args ...any) {
	switch {
	case len(*ps) < maxProblems:
		*ps = append(*ps, Problem{File: e.file, Line: e.line(), Key: e.key, NoEffect: noEffect, Message: fmt.Sprintf(format, args...)})
	case len(*ps) == maxProblems:
		*ps = append(*ps, Problem{File: e.file, Message: fmt.Sprintf("only the first %d problems are shown", maxProblems)})
	}
}
