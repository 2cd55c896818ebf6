package compare

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
)

//go:embed chart.svg
var chartSource string

var chartTemplate = template.Must(template.New("chart").Parse(chartSource))

// These are in the template's coordinates.
const panelWidth, longestBar, patternHeight, barHeight = 290, 210, 40, 15

type panel struct {
	Title string
	Left  int
	Bars  []bar
}

type bar struct {
	*Result
	Top, Length int
	Label       string
}

// WriteChart draws the rate, the time of a lock and the wait in an outage as an SVG.
func WriteChart(out io.Writer, results []*Result) error {
	return chartTemplate.Execute(out, []panel{
		newPanel(0, "Transfers per second", results, whole, func(r *Result) float64 { return r.PerSecond }),
		newPanel(1, "Account locked per transfer, ms", results, tenths, func(r *Result) float64 { return r.Locked }),
		newPanel(2, "Seconds blocked, DTM dead for "+outage.String(), results, tenths, func(r *Result) float64 { return r.Blocked / 1000 }),
	})
}

func newPanel(position int, title string, results []*Result, label func(float64) string, value func(*Result) float64) panel {
	p, highest := panel{Title: title, Left: position * panelWidth}, 0.0
	for _, result := range results {
		highest = max(highest, value(result))
	}
	for _, result := range results {
		b := bar{Result: result, Label: label(value(result)), Length: 1}
		b.Top = patternHeight * slices.IndexFunc(results, func(r *Result) bool { return r.Pattern == result.Pattern })
		if result.Workload == Spread {
			b.Top += barHeight
		}
		if highest > 0 {
			b.Length += int(longestBar * value(result) / highest)
		}
		p.Bars = append(p.Bars, b)
	}
	return p
}
