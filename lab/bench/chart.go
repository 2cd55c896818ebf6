package bench

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
	"os"
)

//go:embed chart.svg
var chartSource string

var chartTemplate = template.Must(template.New("chart").Parse(chartSource))

// The plotting area of a panel, in the template's coordinates.
const panelWidth, panelHeight = 360, 220

type panel struct {
	Title         string
	Left          int
	Sizes, Levels []mark
	Lines         []line
}

type line struct {
	Name, Colour string
	Marks        []mark
}

type mark struct {
	X, Y  int
	Label string
}

// newPanel lays out lines on a logarithmic scale from low to high, both powers of ten.
func newPanel(title string, left int, low, high float64) (*panel, func(value float64) int) {
	y := func(value float64) int { return int(panelHeight * (1 - math.Log(value/low)/math.Log(high/low))) }
	p := &panel{Title: title, Left: left}
	for level := low; level <= high; level *= 10 {
		p.Levels = append(p.Levels, mark{Y: y(level), Label: whole(level)})
	}
	for i, size := range batchSizes {
		p.Sizes = append(p.Sizes, mark{X: 20 + i*(panelWidth-40)/(len(batchSizes)-1), Label: whole(size)})
	}
	return p, y
}

func writeChart(path string, points []point) error {
	rates, rateY := newPanel("Orders per second", 70, 100, 100_000)
	waits, waitY := newPanel("Median time to the order, ms", 510, 10, 10_000)
	rates.Lines = []line{{Name: "no distributed transaction, no HTTP", Colour: "#8a8f98"}, {Name: "seckill, saga", Colour: "#2457d6"}}
	waits.Lines = []line{{Colour: "#2457d6"}}
	for i, p := range points {
		x, milliseconds := rates.Sizes[i].X, p.latency.Seconds()*1000
		rates.Lines[0].Marks = append(rates.Lines[0].Marks, mark{x, rateY(p.direct), whole(p.direct)})
		rates.Lines[1].Marks = append(rates.Lines[1].Marks, mark{x, rateY(p.perSecond), whole(p.perSecond)})
		waits.Lines[0].Marks = append(waits.Lines[0].Marks, mark{x, waitY(milliseconds), whole(milliseconds)})
	}
	var svg bytes.Buffer
	if err := chartTemplate.Execute(&svg, []*panel{rates, waits}); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644) //nolint:gosec // a picture for the docs
}
