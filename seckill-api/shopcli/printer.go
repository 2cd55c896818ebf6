// Package shopcli shows the operator API's replies in a terminal, and reads and writes the commands' files.
package shopcli

import (
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"seckill/internal/jsonx"
	"seckill/internal/page"
)

// Printer writes replies as tables or, with JSON set, as the API sent them.
type Printer struct {
	Out  io.Writer
	JSON bool
}

func (p Printer) print(reply any, text string) error {
	if p.JSON {
		text = string(jsonx.Marshal(reply)) + "\n"
	}
	_, err := io.WriteString(p.Out, text)
	return err
}

func printList[Item any](p Printer, list page.List[Item], what string, table func([]Item) string) error {
	text := "No " + what + ".\n"
	if len(list.Items) > 0 {
		text = table(list.Items)
	}
	if list.Next != nil {
		text += "\nThere are more: add --cursor " + *list.Next + "\n"
	}
	return p.print(list, text)
}

// Table lines up rows in columns. No cell can move the cursor or break a line.
func Table(rows ...[]any) string {
	cells, widths := make([][]string, len(rows)), map[int]int{}
	for i, row := range rows {
		for column, value := range row {
			cells[i] = append(cells[i], cell(value))
			widths[column] = max(widths[column], columnsTaken(cells[i][column]))
		}
	}
	var out strings.Builder
	for _, row := range cells {
		var line string
		for column, text := range row {
			line += text + strings.Repeat(" ", widths[column]-columnsTaken(text)+2)
		}
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// cell quotes text that is unsafe to print, or whose outer spaces would not show.
func cell(value any) string {
	if pointer := reflect.ValueOf(value); pointer.Kind() == reflect.Pointer {
		if pointer.IsNil() {
			return "-"
		}
		value = pointer.Elem().Interface()
	}
	if at, ok := value.(time.Time); ok {
		return at.UTC().Format(time.RFC3339)
	}
	text := fmt.Sprint(value)
	switch {
	case text == "":
		return "-"
	case text != strings.TrimSpace(text), !utf8.ValidString(text), strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// columnsTaken counts Chinese characters twice, which text/tabwriter does not.
func columnsTaken(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide, kind == width.EastAsianFullwidth:
			columns += 2
		case !unicode.Is(unicode.Mn, r):
			columns++
		}
	}
	return columns
}

func tableOf[Item any](items []Item, header []any, row func(Item) []any) string {
	rows := [][]any{header}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return Table(rows...)
}

// Deleted returns a way to print the reply of a deletion, which as a table would look like something that still exists.
func Deleted[Reply any](kind, name string) func(Printer, Reply) error {
	return func(p Printer, reply Reply) error { return p.print(reply, "Deleted the "+kind+" "+cell(name)+".\n") }
}
