package inspect

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"

	"flumetail/internal/config"
	"flumetail/internal/route"
	"flumetail/internal/source"
	"flumetail/internal/source/spooldir"
	"flumetail/internal/statedir"
)

// readFiles returns the files that a source would read now, with a note on where
// their positions come from.
func readFiles(home route.Home, cfg *config.Config, s config.Source) (files []source.File, note string, err error) {
	switch settings := s.Settings.(type) {
	case *config.Taildir:
		if files, note, err = source.InspectTaildir(settings, statedir.SourceEnv(home, cfg, s.Name)); err != nil {
			err = fmt.Errorf("positionFile: %w", err)
		}
	case *config.Spooldir:
		if files, err = spooldir.Inspect(settings, statedir.SourceEnv(home, cfg, s.Name)); err != nil {
			err = fmt.Errorf("spoolDir: %w", err)
		}
	}
	return files, note, err
}

// unmatched says why a group may have no file.
func unmatched(g config.FileGroup) string {
	if g.Dir == "" {
		text := "no file matches " + strings.Join(g.Paths, " or ") + " now"
		for _, glob := range g.Paths {
			if info, err := os.Stat(glob); err == nil && info.IsDir() {
				return text + "; for the files in a folder, write " + glob + "/*"
			} else if strings.HasPrefix(path.Base(glob), ".*") {
				return text + "; paths takes globs such as *.log, not regexes"
			}
		}
		return text
	}
	text := fmt.Sprintf("group %s has no file now: ", g.Name)
	if _, err := os.Stat(g.Dir); err != nil && !strings.ContainsAny(g.Dir, "*?[{") {
		return text + err.Error()
	}
	text += fmt.Sprintf("no whole name in %s matches the regex %s, or another group has the file", g.Dir, g.NamePattern)
	if regexp.MustCompile(`(^|[^\\])[\w-]\*`).MatchString(string(g.NamePattern)) {
		text += "; in a regex, any text is .* and not *"
	}
	return text
}
