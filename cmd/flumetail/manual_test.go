package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const repository = "../.."

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// productStrings returns the strings in the product's source. Literals that + joins count as one.
func productStrings(t *testing.T) []string {
	var texts []string
	err := filepath.WalkDir(repository, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != repository && (d.Name()[0] == '.' || d.Name() == "testkit" || d.Name() == "demo") {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source := []byte(readFile(t, path))
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
		joined := ""
		for kind := token.ILLEGAL; kind != token.EOF; {
			var literal string
			switch _, kind, literal = s.Scan(); {
			case kind == token.STRING:
				text, _ := strconv.Unquote(literal)
				joined += text
			case kind != token.ADD && joined != "":
				texts, joined = append(texts, joined), ""
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestTroubleshootingQuotesRealMessages(t *testing.T) {
	texts, quotes := productStrings(t), 0
	for line := range strings.Lines(readFile(t, repository+"/docs/troubleshooting.md")) {
		if strings.HasPrefix(line, "| `") {
			line, _, _ = strings.Cut(line, " | ")
		}
		for _, quote := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(line, -1) {
			quotes++
			message := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(quote[1]), "…", ".*"))
			if !slices.ContainsFunc(texts, message.MatchString) {
				t.Errorf("no message has %s", quote[0])
			}
		}
	}
	if quotes == 0 {
		t.Error("no message is quoted")
	}
}
