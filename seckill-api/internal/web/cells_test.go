package web

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
)

// These are written from docs/api.md, apart from the code that they check.
var (
	formula          = regexp.MustCompile(`(^|[,;|\t\r\n])[\s"]*[-=+@＝＋－＠]| "*=`)
	addedAfterSpace  = regexp.MustCompile(` '("*'*=)`)
	addedAtCellStart = regexp.MustCompile(`(^|[,;|\t\r\n])'`)
)

func FuzzNoTextStartsAFormulaHoweverTheExportIsSplit(f *testing.F) {
	for _, seed := range []string{
		"flat 2;=1+1;rear", "a\t+1", "a|@b", "a,\"-1", "a\n=1", "a\r\n =1", "a =1", "a '=1", "; \"=1", "a;'b", "＝1", "007", "'", "", `";=1`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("the API takes only UTF-8")
		}
		metadata := map[string]string{"k": text, text + "k": ""}
		var file bytes.Buffer
		sheet := csv.NewWriter(&file)
		require.NoError(t, sheet.WriteAll([][]string{exportRow(orderapi.Order{Buyer: text, AddressID: text, PaymentReference: text, Metadata: metadata})}))
		require.NotRegexp(t, formula, file.String())

		require.Equal(t, text, addedAtCellStart.ReplaceAllString(addedAfterSpace.ReplaceAllString(asText(text), " $1"), "$1"))
		var read map[string]string
		require.NoError(t, jsonx.Read(strings.NewReader(metadataCell(metadata)), &read))
		require.Equal(t, metadata, read)
	})
}
