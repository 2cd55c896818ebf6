package compare

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// column has a heading of two lines, to fit a terminal.
type column struct {
	above, below string
	cell         func(*Result) string
}

var columns = []column{
	{"", "Workload", func(r *Result) string { return string(r.Workload) }},
	{"", "Pattern", func(r *Result) string { return string(r.Pattern) }},
	{"Per", "second", func(r *Result) string { return whole(r.PerSecond) }},
	{"p50", "ms", func(r *Result) string { return tenths(r.P50) }},
	{"p99", "ms", func(r *Result) string { return tenths(r.P99) }},
	{"Locked", "ms", func(r *Result) string { return fmt.Sprintf("%.2f", r.Locked) }},
	{"Commits,", "banks + DTM", func(r *Result) string { return tenths(r.BankCommits) + " + " + tenths(r.CoordinatorCommits) }},
	{"", "Reads", func(r *Result) string { return whole(float64(r.Reads)) }},
	{"Wrong", "total", func(r *Result) string { return whole(float64(r.WrongTotalReads)) }},
	{"Later", "undone", func(r *Result) string { return whole(float64(r.UndoneReads)) }},
	{"Blocked", "s", func(r *Result) string { return tenths(r.Blocked / 1000) }},
	{"", "Balanced", balanced},
}

var legend = fmt.Sprintf(`
%d callers each send one transfer after the other: all to one account (hot), or each to its own (spread).
Locked        How long each transfer keeps the paying account from other writers.
Commits       For each transfer. An XA prepare counts as one, and DTM commits for many at once.
Reads         Of both banks, in one snapshot, while a tenth of the transfers are refused. Of those,
  Wrong total   so many found money in neither bank or in both, and
  Later undone  so many saw the debit of a transfer that was then refused.
Blocked       The longest wait of a local write, with DTM dead for %s.
Balanced      Whether the books agree after kill -9 of DTM and of the caller. If not, how many transfers are half done.
`, callers, outage)

func balanced(r *Result) string {
	if r.Balanced {
		return "yes"
	}
	return fmt.Sprintf("no (%d)", r.HalfDone)
}

func whole(n float64) string { return message.NewPrinter(language.English).Sprintf("%.0f", n) }

func tenths(n float64) string { return fmt.Sprintf("%.1f", n) }

func row(cell func(column) string, separator string) string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = cell(c)
	}
	return strings.Join(cells, separator)
}

// WriteTable writes the results for a terminal, with the meaning of the columns.
func WriteTable(out io.Writer, results []*Result) error {
	lines := []string{row(func(c column) string { return c.above }, "\t"), row(func(c column) string { return c.below }, "\t")}
	for _, result := range results {
		lines = append(lines, row(func(c column) string { return c.cell(result) }, "\t"))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(table, "\n"+strings.Join(lines, "\t\n")+"\t\n"+legend+interruptions(results)); err != nil {
		return err
	}
	return table.Flush()
}

// WriteMarkdown writes the same table as Markdown.
func WriteMarkdown(out io.Writer, results []*Result) error {
	lines := []string{
		row(func(c column) string { return strings.TrimSpace(c.above + " " + c.below) }, " | "),
		row(func(column) string { return "--:" }, " | "),
	}
	for _, result := range results {
		lines = append(lines, row(func(c column) string { return c.cell(result) }, " | "))
	}
	_, err := io.WriteString(out, "| "+strings.Join(lines, " |\n| ")+" |\n"+interruptions(results))
	return err
}

// interruptions names the rows whose rate and times leave some transfers out.
func interruptions(results []*Result) (text string) {
	for _, r := range results {
		if r.Interrupted > 0 {
			text += fmt.Sprintf("\n%s: %d transfers were interrupted. The rate and the times are of the other %d.\n", r.name(), r.Interrupted, r.Committed)
		}
	}
	return text
}
