package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"flumetail/internal/javatime"
)

const (
	envResolverClass = "org.apache.flume.node.EnvVarResolverProperties"
	maxNesting       = 32
	// maxExpandedBytes bounds what all references of a configuration expand to.
	maxExpandedBytes = 16 << 20
)

// substituter expands ${…} as Flume 1.11 does, and as 1.9 does where that had the flag.
type substituter struct {
	in      Input
	keys    map[string]*entry // by full key
	filters map[string]bool   // the names of the env config filters
	now     time.Time
	// symbolic leaves references to anything outside the files unexpanded, in TOML's spelling.
	symbolic bool

	work       int
	unresolved []string
}

func (s *substituter) expand(text string, depth int) (string, error) {
	if depth > maxNesting {
		return "", errors.New("its ${…} references form a loop, or nest too deeply")
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		out.WriteString(before)
		if found && strings.HasSuffix(before, "$") {
			if s.symbolic {
				out.WriteString("$")
			}
			out.WriteString("{")
			text = rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return out.String() + text[len(before):], nil
		}
		reference, err := s.expand(rest[:end], depth+1)
		if err != nil {
			return "", err
		}
		value, err := s.resolve(reference, depth)
		if err != nil {
			return "", err
		}
		if s.work += len(value) + 64; s.work > maxExpandedBytes {
			return "", fmt.Errorf("${…} references expand to more than %d MiB", maxExpandedBytes>>20)
		}
		out.WriteString(value)
		text = rest[end+1:]
	}
}

func closingBrace(text string) int {
	open := 0
	for i := range len(text) {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			open++
		case text[i] == '}' && open == 0:
			return i
		case text[i] == '}':
			open--
		}
	}
	return -1
}

func (s *substituter) resolve(reference string, depth int) (string, error) {
	name, fallback, hasFallback := strings.Cut(reference, ":-")
	if e := s.keys[name]; e != nil {
		e.referenced = true
		return s.expand(e.written, depth+1)
	}
	lookup, argument, bare := s.classify(name)
	if s.symbolic && lookup != "" {
		if _, set := s.in.Env[argument]; hasFallback || bare && !set {
			argument += ":-" + fallback
		}
		return "${" + lookup + ":" + argument + "}", nil
	}
	var (
		value string
		found bool
	)
	switch lookup {
	case "env":
		value, found = s.in.variable(argument)
	case "sys":
		value, found = s.in.property(argument)
	case "date":
		return javatime.Format(argument, s.now)
	}
	switch {
	case found:
		return value, nil
	case hasFallback:
		return fallback, nil
	}
	s.unresolved = append(s.unresolved, name)
	if bare {
		return "", nil
	}
	return "${" + reference + "}", nil
}

// classify says where a name is looked up. bare is set for Flume 1.9's ${NAME}.
func (s *substituter) classify(name string) (lookup, argument string, bare bool) {
	prefix, argument, prefixed := strings.Cut(name, ":")
	if prefix = strings.ToLower(prefix); prefixed && (prefix == "env" || prefix == "sys" || prefix == "date") {
		return prefix, argument, false
	}
	if filter, key, ok := strings.Cut(name, "["); ok && s.filters[filter] {
		return "env", strings.Trim(key, `]'"`), false
	}
	if s.in.Properties["propertiesImplementation"] == envResolverClass && isWord(name) {
		return "env", name, true
	}
	return "", "", false
}

func isWord(name string) bool {
	return name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") == ""
}

func (in Input) variable(name string) (string, bool) {
	if value, ok := in.Env[name]; ok || !onWindows {
		return value, ok
	}
	for other, value := range in.Env {
		if strings.EqualFold(name, other) {
			return value, true
		}
	}
	return "", false
}

// property returns a -D setting, or one of the properties that every JVM has.
func (in Input) property(name string) (string, bool) {
	value, ok := in.Properties[name]
	if ok {
		return value, true
	}
	switch name {
	case "user.home":
		value = in.home()
	case "user.dir":
		value, _ = workingDir()
	case "user.name":
		value = cmp.Or(in.Env["USER"], in.Env["USERNAME"], account().Username)
	case "java.io.tmpdir":
		value = os.TempDir()
	case "file.separator":
		value = string(os.PathSeparator)
	}
	return value, value != ""
}
