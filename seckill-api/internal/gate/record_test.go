package gate

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzARecordReadsBackAsItWasWritten(f *testing.F) {
	for _, seed := range []string{"q|1|1|1700000000000||||", "f|0|2|5|previous|hash|sold_out|a|b", "", "|||||||", "1|1|||||ordered", "o|-1|x|||||"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		record, err := parseRecord("id", text)
		if err != nil {
			return
		}
		again, err := parseRecord("id", record.encode())
		require.NoError(t, err)
		require.Equal(t, record, again)
	})
}

func FuzzAFieldNamesItsOwnPurchaseAndBuyer(f *testing.F) {
	for _, buyer := range []string{"orn", ":", "p:x:y", ""} {
		f.Add("0c5t8k2m", buyer)
	}
	f.Fuzz(func(t *testing.T, id, buyer string) {
		if !isID(id) {
			return
		}
		foundID, foundBuyer, isRecord := parseField(purchaseField(id, buyer))
		require.Equal(t, []any{id, buyer, true}, []any{foundID, foundBuyer, isRecord})
		foundID, foundBuyer, isRecord = parseField(buyerField(buyer))
		require.Equal(t, []any{"", buyer, true}, []any{foundID, foundBuyer, isRecord})
	})
}
