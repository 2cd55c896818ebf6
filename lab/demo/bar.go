package demo

import (
	"fmt"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"seckill/lab/screen"
)

const (
	barWidth = 40
	// Without a terminal, progress is at most this many lines.
	plainLines = 4
)

// bar shows how many orders both databases have.
type bar struct {
	out   *screen.Screen
	total int64
	drawn *progressbar.ProgressBar // nil without a terminal
	lines int64
}

func newBar(out *screen.Screen, total int64) *bar {
	b := &bar{out: out, total: total}
	if out.Terminal {
		b.drawn = progressbar.NewOptions64(total,
			progressbar.OptionSetWriter(out.Out), progressbar.OptionSetWidth(barWidth), progressbar.OptionUseANSICodes(true),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetTheme(progressbar.Theme{Saucer: "█", SaucerPadding: "░"}))
		b.set(0)
	}
	return b
}

func (b *bar) set(orders int64) {
	label := fmt.Sprintf("%s of %s orders stored", count(orders), count(b.total))
	if b.drawn != nil {
		b.drawn.Describe(label)
		_ = b.drawn.Set64(orders) // a broken terminal shows at the next line of text
	} else if due := orders * plainLines / b.total; due > b.lines {
		b.lines = due
		b.out.Show("%4d%%  %s", 100*orders/b.total, label)
	}
}

func (b *bar) end() {
	if b.drawn != nil {
		b.out.Show("")
	}
}

// count writes a number with commas.
func count(n int64) string { return message.NewPrinter(language.English).Sprint(n) }
