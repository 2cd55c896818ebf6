package web

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"seckill/internal/jsonx"
)

const (
	// formulaStarts are the characters with which a spreadsheet's formula can begin.
	formulaStarts = "=+-@＝＋－＠"
	// separators are where a spreadsheet may end a cell. One that splits the file at another
	// separator than ours does not see our quotes, so it splits inside quoted text too.
	separators = ",;|\t\r\n"
	// A spreadsheet keeps this many digits of a number.
	exactDigits = 15
)

// Few people split a file at spaces, and an address like "Flat 2 - rear" should stay as it is. So after a space only = is guarded.
var equalsAfterSpace = regexp.MustCompile(` ("*'*=)`)

// asText puts an apostrophe before what a spreadsheet would run as a formula, wherever in the text a cell
// could start, and before a number that it would damage. An apostrophe there gets one too, so that this can be undone.
func asText(cell string) string {
	if digits := len(cell) > 1 && strings.Trim(cell, "0123456789") == ""; digits && (cell[0] == '0' || len(cell) > exactDigits) {
		return "'" + cell
	}
	if !strings.ContainsAny(cell, formulaStarts+"'") {
		return cell
	}
	var safe strings.Builder
	for i, r := range cell {
		if i == 0 || strings.IndexByte(separators, cell[i-1]) >= 0 {
			first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(cell[i:], isPadding))
			if strings.ContainsRune(formulaStarts+"'", first) {
				safe.WriteByte('\'')
			}
		}
		safe.WriteRune(r)
	}
	return equalsAfterSpace.ReplaceAllString(safe.String(), " '$1")
}

// isPadding reports whether a spreadsheet may drop r from the start of a cell.
func isPadding(r rune) bool { return r == '"' || unicode.IsSpace(r) }

// metadataCell writes metadata as JSON. A character that could start a formula is written as a
// JSON escape, which needs no undoing.
func metadataCell(metadata map[string]string) string {
	if len(metadata) == 0 {
		return ""
	}
	var safe strings.Builder
	cellMayStart := false
	for _, r := range string(jsonx.Marshal(metadata)) {
		if cellMayStart && strings.ContainsRune(formulaStarts, r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
		cellMayStart = isPadding(r) || strings.ContainsRune(separators, r)
	}
	return safe.String()
}
