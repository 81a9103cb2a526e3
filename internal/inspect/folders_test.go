package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"flumetail/internal/config"
	"flumetail/internal/testkit"
)

// checkIn checks an agent whose position file and output are in folders below parent that do not exist yet.
func checkIn(t *testing.T, parent string) *Report {
	dir := testkit.TempDir(t)
	file := filepath.Join(dir, "a.toml")
	text := "[sources.app]\ntype = 'taildir'\npaths = '" + file + "'\npositionFile = '" + parent + "/new/position.json'\n" +
		"[sinks.out]\ntype = 'file_roll'\nsink.directory = '" + parent + "/out/today'\n"
	testkit.Must(t, os.WriteFile(file, []byte(text), 0o644))
	return Check(t.Context(), config.Input{Files: []string{file}, Properties: map[string]string{"user.home": dir}}, "", false)
}

func TestCheckAcceptsFoldersThatCanBeMade(t *testing.T) {
	parent := testkit.TempDir(t)
	r := checkIn(t, parent)
	if made, _ := os.ReadDir(parent); len(r.Errors)+len(r.Warnings)+len(made) > 0 {
		t.Errorf("errors %q, warnings %q, and it made %v", r.Errors, r.Warnings, made)
	}
}

func TestCheckFindsAFileInPlaceOfAFolder(t *testing.T) {
	parent := filepath.Join(testkit.TempDir(t), "file")
	testkit.Must(t, os.WriteFile(parent, nil, 0o644))
	if r := checkIn(t, parent); !strings.Contains(strings.Join(r.Errors, "\n"), "sink out: "+parent+" is not a folder") {
		t.Errorf("errors %q", r.Errors)
	}
}

func TestCheckWarnsOfAFolderThatCannotBeWritten(t *testing.T) {
	if os.Geteuid() <= 0 {
		t.Skip("needs a Unix user other than root")
	}
	parent := t.TempDir()
	testkit.Must(t, os.Chmod(parent, 0o555))
	r := checkIn(t, parent)
	if len(r.Errors) > 0 || strings.Count(strings.Join(r.Warnings, "\n"), "this user cannot make files in "+parent) != 2 {
		t.Errorf("errors %q, warnings %q", r.Errors, r.Warnings)
	}
}
