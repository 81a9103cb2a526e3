package inspect

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"flumetail/internal/source"
)

// page collects text for a terminal. What fills its formats stays text: a file's
// name cannot forge a line or move the cursor.
type page struct{ strings.Builder }

// line adds a line, whose cells a tab in format ends.
func (p *page) line(format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		args[i] = Plain(text)
	}
	fmt.Fprintf(p, format+"\n", args...)
}

// list adds a titled list, unless it is empty. An item may have several lines.
func (p *page) list(title string, items []string) {
	if len(items) > 0 {
		p.line("\n%s", title)
	}
	for _, item := range items {
		for line := range strings.SplitSeq(item, "\n") {
			p.line("  %s", line)
		}
	}
}

// files adds a table of at most limit files. Those that are furthest behind come first.
func (p *page) files(files []source.File, position string, limit int) {
	if len(files) == 0 {
		return
	}
	files = slices.Clone(files)
	slices.SortFunc(files, func(a, b source.File) int {
		return cmp.Or(cmp.Compare(backlog(b), backlog(a)), cmp.Compare(a.Path, b.Path))
	})
	p.line("  GROUP\tSIZE\t%s\tBACKLOG\tFILE", position)
	for _, f := range files[:min(limit, len(files))] {
		p.line("  %s\t%s\t%s\t%s\t%s", f.Group, number(f.Size), number(f.Position), Size(backlog(f)), f.Path)
	}
	if rest := files[min(limit, len(files)):]; len(rest) > 0 {
		p.line("  and %s with a backlog of %s; --json lists them all", count(len(rest), "other file"), Size(backlog(rest...)))
	}
}

func (p *page) writeTo(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(table, strings.TrimPrefix(p.String(), "\n")); err != nil {
		return err
	}
	return table.Flush()
}

func backlog(files ...source.File) (bytes int64) {
	for _, f := range files {
		bytes += max(0, f.Size-f.Position)
	}
	return bytes
}

// Plain quotes text if a terminal would not show it as it is.
func Plain(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

// Size writes a number of bytes for people, as in "1.5 MiB".
func Size(bytes int64) string {
	if bytes < 1024 {
		return number(bytes) + " B"
	}
	value, units := float64(bytes)/1024, "KMGTPE"
	for ; value >= 1023.95; units = units[1:] {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, units[0])
}

func number[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}
