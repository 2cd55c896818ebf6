package drop_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

var sizes = []string{"38", "39", "40", "41", "42", "42 2/3", "44", "45"}

func TestBuyersWhoAskForEverySizeAtOnceGetOnePairEach(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		s := newSale(t, mode, 30, fixture.Variants(sizes...))
		answers := fixture.Crowd(30*len(sizes), func(i int) string { return s.buy(fmt.Sprint(i/len(sizes)), sizes[i%len(sizes)]) })
		assert.Equal(t, map[string]int{"ordered": 30, "limit_reached": 210}, answers)
		assert.Equal(t, []string{"30 30"}, s.Orders.Column("SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT buyer)) FROM orders WHERE sale_id = ?", s.ID))
		assert.Equal(t, []string{"240 210"}, s.Stock.Column("SELECT CONCAT(total, ' ', available) FROM sales WHERE id = ?", s.ID))
		s.keepsEveryPromise()
	})
}

func TestTheDatabasesKeepEachStockAndTheOneLimitWhateverRedisSays(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		s := newSale(t, mode, 1, fixture.Variants("S", "M"))
		require.NoError(t, s.Stack.Gates.SetLimit(t.Context(), s.ID, 5))
		require.Equal(t, "ordered", s.buy("ann", "S"))
		// The reconciler may have mended the gate first, which then refuses by itself.
		assert.Contains(t, s.buy("ann", "M"), "limit_reached")
		s.Stock.Change("UPDATE variants SET total = 0, available = 0 WHERE sale_id = ? AND id = 'M'", s.ID)
		assert.Contains(t, s.buy("bo", "M"), "sold_out")
		assert.Len(t, s.Orders.Column("SELECT id FROM orders WHERE sale_id = ?", s.ID), 1)
	})
}

func TestAVariantHasItsOwnStockPriceAndSKUFromPurchaseToExport(t *testing.T) {
	s := newSale(t, batch.Saga, 1, fixture.Variants("S", "M"), func(terms *shopapi.NewSale) { terms.Variants[1].Price = new(int64(250)) })
	ctx := t.Context()
	assert.Equal(t, "invalid", s.buy("ann", ""))
	assert.Equal(t, "invalid", s.buy("ann", "XL"))
	assert.Equal(t, "price_changed", s.buyAs(s.Stack.Buyer("ann"), shopapi.NewPurchase{Variant: "M", Price: new(int64(saletest.Price))}))
	bought, err := s.Stack.Buyer("ann").Buy(ctx, s.ID, "key", shopapi.NewPurchase{Variant: "M"}, saletest.Wait)
	require.NoError(t, err)
	_, err = s.Stack.Buyer("ann").Buy(ctx, s.ID, "key", shopapi.NewPurchase{Variant: "S"}, 0)
	assert.Equal(t, "key_reused", code(err))
	assert.Equal(t, "sold_out", s.buy("bo", "M"))
	assert.Equal(t, "ordered", s.buy("bo", "S"), "one size's refusal is not remembered for another")

	order, err := shopapi.GetOrder.Call(ctx, s.Stack.Operator, shopapi.OrderPath{ID: bought.ID})
	require.NoError(t, err)
	assert.Equal(t, "M M sku-M 250", fmt.Sprint(bought.Variant, " ", order.Variant, " ", order.SKU, " ", order.Amount))
	export, err := s.Stack.Operator.Export(ctx, s.ID, "")
	require.NoError(t, err)
	defer export.Close()
	text, err := io.ReadAll(export)
	require.NoError(t, err)
	assert.Contains(t, string(text), ",M,sku-M")

	assert.Equal(t, "invalid", code(s.restock("a", "", 1)))
	require.NoError(t, s.restock("a", "S", 3))
	assert.Equal(t, "not_enough_stock", code(s.restock("b", "M", -1)))
	s.cancel(bought.ID)
	s.awaitVariants(3, 1)
	require.NoError(t, s.Stack.Gates.Delete(ctx, s.ID))
	assert.Equal(t, "limit_reached", s.buy("bo", "M"))
	stats, err := s.Stack.Operator.Stats(ctx, s.ID)
	require.NoError(t, err)
	assert.Equal(t, []shopapi.VariantStats{{ID: "S", GateRemaining: 3, Total: 4, Available: 3}, {ID: "M", GateRemaining: 1, Total: 1, Available: 1}}, stats.Variants)
	s.keepsEveryPromise()
}

func TestTheAuditFindsDamageThatTheSumsHideAndTheRepairMendsIt(t *testing.T) {
	for name, damage := range map[string]string{
		"units moved between variants": "UPDATE variants SET available = 5 - available WHERE sale_id = ?",
		"a hold of the wrong variant":  "UPDATE holds SET variant = 'M' WHERE sale_id = ?",
		"a hold that is gone":          "DELETE FROM holds WHERE sale_id = ?",
		"sums that are off":            "UPDATE sales SET total = total + 1, available = available + 1 WHERE id = ?",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSale(t, batch.Saga, 3, fixture.Variants("S", "M"))
			require.Equal(t, "ordered", s.buy("ann", "S"))
			s.Stock.Change(damage, s.ID)
			require.NotEmpty(t, s.Audit().Problems)
			s.Repair()
			s.keepsEveryPromise()
			s.awaitVariants(2, 3)
		})
	}
}

func TestASaleTakesHundredsOfVariantsAndRefusesUnclearOnes(t *testing.T) {
	var ids []string
	for i := range 500 {
		ids = append(ids, fmt.Sprint(strings.Repeat("é", 30), i))
	}
	s := newSale(t, batch.Saga, 2, fixture.Variants(ids...))
	assert.Equal(t, "ordered", s.buy("ann", ids[499]))
	assert.EqualValues(t, 999, s.shown().Remaining)
	s.keepsEveryPromise()

	for complaint, term := range map[string]fixture.Term{
		"variants[1].id: \"S\" is the id of an earlier": fixture.Variants("S", "S"),
		"variants[0].id: must be visible":               fixture.Variants("S "),
		"variants: must have at most 500":               fixture.Variants(append(ids, "more")...),
		"stock: is required":                            fixture.Variants(),
		"stock: cannot go with variants": func(terms *shopapi.NewSale) {
			terms.Variants = []shopapi.NewVariant{{ID: "S", Stock: terms.Stock}}
		},
	} {
		_, err := fixture.Open(t.Context(), s.Stack, s.ID+"-bad", batch.Saga, 1, term)
		assert.ErrorContains(t, err, complaint)
	}
}
