//go:build bench && linux

package bench

import (
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	. "flumetail/internal/testkit"
)

func publish(t *testing.T, results []result) {
	report, chart := goalTable(results)+"\n"+detailTable(results)+"\n"+machine(), drawChart(results)
	fmt.Print("\n", report, "\n")
	save := func(content string, path ...string) {
		name := filepath.Join(Root(t), filepath.Join(path...))
		Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		Must(t, os.WriteFile(name, []byte(content), 0o644))
	}
	save(report, ".cache", "bench", "results.md")
	save(chart, ".cache", "bench", "performance.svg")
	if *only != "" || *alone || *size != 1 || t.Failed() {
		return
	}
	save(chart, "docs", "performance.svg")
	if page, err := os.ReadFile(filepath.Join(Root(t), "docs", "performance.md")); err == nil {
		const begin, end = "<!-- bench -->", "<!-- /bench -->"
		section := regexp.MustCompile("(?s)" + begin + ".*" + end)
		save(section.ReplaceAllLiteralString(string(page), begin+"\n\n"+report+"\n"+end), "docs", "performance.md")
	}
}

// gain returns how many times better than Flume a contender did, or 0 if either did not run.
func (r result) gain(who contender, m metric) float64 {
	theirs, its := r.medians[java][m], r.medians[who][m]
	switch {
	case theirs == 0 || its == 0:
		return 0
	case m.moreIsBetter:
		return its / theirs
	default:
		return theirs / its
	}
}

// goal returns a row's goal in words, marked if it was measured and missed.
func (r result) goal(row row) string {
	var parts []string
	missed := false
	if row.gain != 0 {
		gain := r.gain(ours, row.metric)
		parts, missed = append(parts, times(row.gain)), gain != 0 && gain < row.gain
	}
	if row.limit != 0 {
		parts, missed = append(parts, "at most "+number(row.limit)), missed || r.medians[ours][row.metric] > row.limit
	}
	if missed {
		parts = append(parts, "**missed**")
	}
	return strings.Join(parts, ", ")
}

func goalTable(results []result) string {
	table := "| Workload | Unit | Flume | flumetail | Gain | Bare's gain | Goal |\n|---|---|--:|--:|--:|--:|---|\n"
	for _, r := range results {
		for _, row := range r.rows {
			m := row.metric
			table += cells(row.title, m.unit, number(r.medians[java][m]), number(r.medians[ours][m]),
				times(r.gain(ours, m)), times(r.gain(bare, m)), r.goal(row))
		}
	}
	return table
}

func detailTable(results []result) string {
	table := "| Name | Flume, lines/s | flumetail, lines/s | Flume, CPU s per million | flumetail, CPU s per million | Flume, MiB | flumetail, MiB |\n" +
		"|---|--:|--:|--:|--:|--:|--:|\n"
	for _, r := range results {
		line := []string{"`" + r.name + "`"}
		for _, m := range []metric{speed, cpu, memory} {
			line = append(line, number(r.medians[java][m]), number(r.medians[ours][m]))
		}
		table += cells(line...)
	}
	return table
}

func machine() string {
	info, _ := os.ReadFile("/proc/cpuinfo")
	model := "an unnamed processor"
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		model = string(match[1])
	}
	return fmt.Sprintf("Measured on %d cores of %s, shared by the agent and the collector, with %s.\n", runtime.NumCPU(), model, runtime.Version())
}

func cells(texts ...string) string { return "| " + strings.Join(texts, " | ") + " |\n" }

// number shows three significant digits, and nothing for a figure that was not measured.
func number(v float64) string {
	switch {
	case v == 0:
		return ""
	case v >= 1e6:
		return number(v/1e6) + " M"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'e', 2, 64), 64)
	if thousands := int(rounded) / 1000; thousands > 0 {
		return fmt.Sprintf("%d,%03d", thousands, int(rounded)%1000)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func times(gain float64) string {
	if gain == 0 {
		return ""
	}
	return number(gain) + "×"
}

// drawChart draws a bar for each gain over Flume, on a logarithmic axis that ends at 100.
func drawChart(results []result) string {
	const left, span, top, pitch = 290.0, 440.0, 56, 22
	x := func(gain float64) float64 { return left + span*min(max(math.Log10(gain), -0.04), 2)/2 }
	var bars, grid strings.Builder
	y := top
	for _, r := range results {
		for _, row := range r.rows {
			gain := r.gain(ours, row.metric)
			if gain == 0 || row.metric == wireSize {
				continue
			}
			fmt.Fprintf(&bars, `<text x="%.0f" y="%d" text-anchor="end">%s</text>`, left-14, y+12, html.EscapeString(row.title))
			fmt.Fprintf(&bars, `<rect x="%.1f" y="%d" width="%.1f" height="15" fill="#2a78c8"/>`, min(left, x(gain)), y, math.Abs(x(gain)-left))
			fmt.Fprintf(&bars, `<text x="%.1f" y="%d">%s</text>`+"\n", max(left, x(gain))+6, y+12, times(gain))
			y += pitch
		}
	}
	for _, gain := range []float64{1, 2, 5, 10, 20, 50, 100} {
		fmt.Fprintf(&grid, `<path d="M%.1f %dV%d" stroke="#ddd"/>`, x(gain), top-6, y)
		fmt.Fprintf(&grid, `<text x="%.1f" y="%d" text-anchor="middle" fill="#666">%s</text>`+"\n", x(gain), y+16, times(gain))
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 %d" font-family="sans-serif" font-size="12" fill="#222">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="400" y="28" text-anchor="middle" font-size="15">flumetail against Flume 1.11: times faster, or times less (logarithmic)</text>
%s%s</svg>
`, y+30, &grid, &bars)
}
