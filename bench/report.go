package main

import (
	"errors"
	"fmt"
	"html"
	"os"
	"slices"
	"strings"

	"github.com/tranche-dev/tranche/bench/harness"
)

const method = `A time ratio is to the work's first program in the same round. Each figure is the median of all rounds, and memory the highest.
Where a work is on a share of a file, all its programs get the same share, and their start weighs that much more.
`

// table gives the results as Markdown.
func table(all []run) string {
	var text strings.Builder
	text.WriteString("| Work | Program | Rounds | Time | Range | Time ratio | Range | CPU time | Server's CPU time | Peak memory |\n" +
		"|---|---|--:|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, r := range merged(all) {
		for i, program := range r.Rows {
			times := program.each(elapsedSeconds)
			var ratio, ratios, peak string
			if paired := timeOf(r.Key, program.Name).over(timeOf(r.Key, r.Rows[0].Name)).in(all); i > 0 && len(paired) > 0 {
				ratio, ratios = fmt.Sprintf("%.2f", harness.Median(paired)), spread("%.2f to %.2f", paired)
			}
			if megabytes := highest(program.each(harness.Sample.Megabytes)); megabytes > 0 {
				peak = fmt.Sprintf("%.0f MB", megabytes)
			}
			fmt.Fprintf(&text, "| %s | %s | %d | %s | %s | %s | %s | %s | %s | %s |\n", r.Title, program.Name, len(times),
				seconds(times), spread("%.2f to %.2f s", times), ratio, ratios,
				seconds(program.each(cpuSeconds)), seconds(program.each(serverSeconds)), peak)
		}
	}
	return text.String()
}

// seconds is the median, or nothing for what was not measured.
func seconds(values []float64) string {
	if slices.Max(values) == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f s", harness.Median(values))
}

func spread(format string, values []float64) string {
	if len(values) < 2 {
		return ""
	}
	return fmt.Sprintf(format, slices.Min(values), slices.Max(values))
}

// charted are the works in the chart, on each data set.
var charted = []string{"load", "export", "transform"}

// The chart's measures, in pixels.
const (
	chartWidth, margin       = 760, 20
	labelWidth, longestBar   = 230, 430
	lineHeight, barThickness = 24, 16
)

// chart draws each work's median times on a scale of its own.
// It brings its own background, since an image cannot know the theme of the page that shows it.
func chart(works []result) string {
	var body strings.Builder
	text := func(x float64, y int, attributes, content string) {
		fmt.Fprintf(&body, "<text x=\"%.0f\" y=\"%d\" %s>%s</text>\n", x, y, attributes, html.EscapeString(content))
	}
	y := margin + 12
	for _, r := range works {
		text(margin, y, `font-size="15" font-weight="600"`, r.Title)
		var slowest float64
		for _, program := range r.Rows {
			slowest = max(slowest, program.time())
		}
		for _, program := range r.Rows {
			y += lineHeight
			colour, weight := "#afb8c1", `font-weight="400"`
			if program.Name == tranche {
				colour, weight = "#0969da", `font-weight="600"`
			}
			length := longestBar * program.time() / slowest
			text(margin+labelWidth-10, y, weight+` text-anchor="end"`, program.Name)
			fmt.Fprintf(&body, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"%s\"/>\n",
				margin+labelWidth, y-barThickness+3, length, barThickness, colour)
			text(margin+labelWidth+length+8, y, weight, fmt.Sprintf("%.2f s", program.time()))
		}
		y += lineHeight + 14
	}
	text(margin, y-6, `font-size="12" fill="#59636e"`, "Median times; shorter is faster. Each work has its own scale.")
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img"
 font-family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
<title>Median times of Tranche and its peers</title>
<rect x="0.5" y="0.5" width="%d" height="%d" rx="6" fill="#fff" stroke="#d1d9e0"/>
%s</svg>
`, chartWidth, y+12, chartWidth-1, y+11, body.String())
}

func writeChart(path string, all []run) error {
	works := slices.DeleteFunc(merged(all), func(r result) bool { return !slices.ContainsFunc(charted, work{key: r.Key}.isCalled) })
	if len(works) == 0 {
		return errors.New("the chart needs one of the works " + strings.Join(charted, ", "))
	}
	return os.WriteFile(path, []byte(chart(works)), 0o644)
}
