package inspect

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"flumetail/internal/config"
)

// tailCommand is an exec source's use of tail.
type tailCommand struct {
	follows   bool
	fromStart bool
	// files is empty if the shell computes a name.
	files []string
	// alone is set unless the shell runs something before or after tail.
	alone bool
}

// FollowsFiles reports whether a command is tail -F or its like, which never ends.
func FollowsFiles(cfg *config.Exec) bool { return parseTail(cfg).follows }

func parseTail(cfg *config.Exec) (t tailCommand) {
	words := strings.Fields(cfg.Command)
	if cfg.Shell != "" {
		words = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\x60[^\x60]*\x60|\$\([^)]*\)|[^\s|;&<>])+|[|;&<>]`).FindAllString(cfg.Command, -1)
	}
	at := slices.IndexFunc(words, func(word string) bool {
		return slices.Contains([]string{"tail", "tailf", "gtail", "tail.exe"}, filepath.Base(word))
	})
	if at < 0 {
		return t
	}
	t.follows, t.alone = path.Base(words[at]) == "tailf", at == 0
	computed := false
	for i := at + 1; i < len(words); i++ {
		word := words[i]
		if cfg.Shell != "" {
			computed = computed || strings.ContainsAny(word, "$`~{[")
			word = strings.NewReplacer(`"`, "", "'", "").Replace(word)
		}
		switch {
		case len(word) == 1 && strings.ContainsAny(word, "|;&<>"):
			t.alone, i = false, len(words)
		case word == "2" && i+1 < len(words) && words[i+1] == ">":
		case strings.HasPrefix(word, "-") || strings.HasPrefix(word, "+"):
			short := !strings.HasPrefix(word, "--")
			t.follows = t.follows || strings.HasPrefix(word, "--follow") || short && strings.ContainsAny(word, "fF")
			t.fromStart = t.fromStart || strings.Contains(word, "+")
			takesValue := short && strings.ContainsAny(word[len(word)-1:], "ncs") ||
				slices.Contains([]string{"--lines", "--bytes", "--pid", "--sleep-interval", "--max-unchanged-stats"}, word)
			if takesValue && i+1 < len(words) && !strings.HasPrefix(words[i+1], "+") {
				i++
			}
		default:
			t.files = append(t.files, word)
		}
	}
	if computed || at > 0 {
		t.files = nil
	}
	return t
}

// taildirKeys writes the keys that do tail's job, in the syntax of the configuration.
func (t tailCommand) taildirKeys(agent, name, positionFile string, toml bool) string {
	files := make([]string, len(t.files))
	for i, file := range t.files {
		if abs, err := filepath.Abs(file); err == nil && !path.IsAbs(file) {
			file = abs
		}
		files[i] = filepath.ToSlash(file)
	}
	if len(files) == 0 {
		files = []string{"/FOLDER/NAME"}
	}
	positionFile = filepath.ToSlash(positionFile)
	if toml {
		for i, file := range files {
			files[i] = strconv.Quote(file)
		}
		return fmt.Sprintf("    type = \"taildir\"\n    paths = [%s]\n    positionFile = %q\n    skipToEnd = %t",
			strings.Join(files, ", "), positionFile, !t.fromStart)
	}
	var groups, keys []string
	for i, file := range files {
		groups = append(groups, "f"+strconv.Itoa(i+1))
		keys = append(keys, "filegroups."+groups[i]+" = "+namePattern(file))
	}
	keys = slices.Concat([]string{"type = TAILDIR", "filegroups = " + strings.Join(groups, " ")}, keys,
		[]string{"positionFile = " + positionFile, "skipToEnd = " + strconv.FormatBool(!t.fromStart)})
	prefix := "    " + agent + ".sources." + name + "."
	return prefix + strings.Join(keys, "\n"+prefix)
}

// namePattern turns the last element of a shell's glob into a regex for a properties file.
func namePattern(glob string) string {
	dir, name := path.Split(glob)
	name = regexp.MustCompile(`[.+(){}|$\[]`).ReplaceAllStringFunc(name, func(special string) string {
		if special == "[" {
			return `\\[`
		}
		return "[" + special + "]"
	})
	return dir + strings.NewReplacer("*", ".*", "?", ".", "^", `\\^`).Replace(name)
}
