package stocksvc_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

// giveVariants turns the sale into one with the variants v0, v1 and so on.
func (s *stock) giveVariants(stocks ...int64) {
	variants := make([]stockapi.Variant, len(stocks))
	for i, units := range stocks {
		variants[i] = stockapi.Variant{ID: fmt.Sprint("v", i), SKU: strings.Repeat("s", 255), Name: strings.Repeat("n", 255), Total: units}
	}
	s.sale = call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Variants: &variants, Unused: true})
}

func (s *stock) batchOf(variant string, ids ...string) batch.Batch {
	purchases := s.batch(ids...)
	purchases[0].Terms.Variant = variant
	return purchases
}

// stocks shows "available/total" for the sale, and then for each variant.
func (s *stock) stocks() string {
	sale := call(s, stockapi.GetSale, s.sale.ID)
	text := fmt.Sprintf("%d/%d", sale.Available, sale.Total)
	for _, variant := range sale.Variants {
		text += fmt.Sprintf(" %d/%d", variant.Available, variant.Total)
	}
	return text
}

func TestAVariantIsNeverOversoldThoughItsSaleHasUnits(t *testing.T) {
	eachMode(t, 1, func(t *testing.T, s *stock) {
		s.giveVariants(2, 10)
		excess := append(s.batchOf("v0", "a", "bb", "c", "d"), s.batchOf("v1", "e")...)
		assert.Equal(t, batch.Refusal{"bb": "not_enough_stock", "d": "sold_out"}, s.refusal("excess", excess))
		assert.Equal(t, batch.Refusal{"f": "sold_out"}, s.refusal("unknown", s.batchOf("v9", "f")))
		assert.Equal(t, batch.Refusal{"g": "sold_out"}, s.refusal("none", s.batch("g")))
		assert.Equal(t, "12/12 2/2 10/10", s.stocks())
	})
}

func TestUnitsReturnToTheVariantThatTheyCameFrom(t *testing.T) {
	eachMode(t, 1, func(t *testing.T, s *stock) {
		s.giveVariants(5, 5)
		undone := append(s.batchOf("v0", "d"), s.batchOf("v1", "ee")...)
		require.Equal(t, http.StatusOK, s.deliver("kept", s.do, append(s.batchOf("v0", "a", "bb"), s.batchOf("v1", "ccc")...)))
		require.Equal(t, http.StatusOK, s.deliver("undone", s.do, undone))
		assert.Equal(t, "1/10 1/5 0/5", s.stocks())
		require.Equal(t, http.StatusOK, s.deliver("undone", s.undo, undone))
		s.move("bb", stockapi.Movement{To: stockapi.Released})
		s.move("ccc", stockapi.Movement{To: stockapi.Released, WrittenOff: 1})
		assert.Equal(t, "8/9 4/5 4/4", s.stocks())
	})
}

func TestARestockNamesItsVariant(t *testing.T) {
	s := newStock(t, batch.Saga, 1)
	s.giveVariants(1, 5)
	for range 2 {
		call(s, stockapi.Restock, stockapi.Restocking{Sale: s.sale.ID, Variant: "v0", Key: "k", Units: 2})
	}
	for refusal, request := range map[string]stockapi.Restocking{
		"name one":     {Key: "l", Units: 1},
		"no variant":   {Key: "l", Units: 1, Variant: "v9"},
		"key_reused":   {Key: "k", Units: 2, Variant: "v1"},
		"only 3 units": {Key: "l", Units: -4, Variant: "v0", Free: 8},
	} {
		request.Sale = s.sale.ID
		_, err := stockapi.Restock.Call(t.Context(), s.client, request)
		assert.ErrorContains(t, err, refusal)
	}
	assert.Equal(t, "8/8 3/3 5/5", s.stocks())
}

func TestAMendCountsEachVariantAndMovesAHoldBetweenThem(t *testing.T) {
	s := newStock(t, batch.Saga, 1)
	s.giveVariants(5, 2)
	require.Equal(t, http.StatusOK, s.deliver("g", s.do, s.batchOf("v0", "aa", "b")))
	s.db.Change("UPDATE variants SET available = 1")
	var corrections []stockapi.Correction
	for _, hold := range call(s, stockapi.FindHolds, stockapi.Keys(s.batch("aa", "b"))) {
		moved := hold
		moved.Variant = "v1"
		corrections = append(corrections, stockapi.Correction{Key: hold.Key, From: hold, To: moved})
	}
	call(s, stockapi.Mend, stockapi.Mending{Sale: s.sale.ID, Corrections: corrections})
	assert.Equal(t, "4/7 4/5 0/2", s.stocks(), "the second hold does not fit")
}

func TestHundredsOfVariantsKeepTheirOrderAndCanBeRepricedAfterAPurchase(t *testing.T) {
	s := newStock(t, batch.Saga, 1)
	s.giveVariants(append(make([]int64, 499), 3)...)
	require.Equal(t, http.StatusOK, s.deliver("g", s.do, s.batchOf("v499", "a")))
	variants := s.sale.Variants
	variants[499].Price = new(int64(7))
	call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Variants: &variants})
	variants[499].Available = 2
	assert.Equal(t, variants, call(s, stockapi.GetSale, s.sale.ID).Variants)
	_, err := stockapi.EditSale.Call(t.Context(), s.client, stockapi.Edit{Sale: s.sale.ID, Variants: new(variants[1:]), Unused: true})
	assert.ErrorContains(t, err, "variants: cannot change")
}
