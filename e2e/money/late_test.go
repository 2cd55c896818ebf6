package money_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

func TestRepairMakesUpALateReturnThatTheStockDatabaseHasLost(t *testing.T) {
	for restocked, units := range map[bool]struct{ before, after int64 }{true: {3, 2}, false: {0, 1}} {
		s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 3, fixture.Limit(3))
		purchase, err := s.Stack.Buyer("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Quantity: new(3)}, saletest.Wait)
		require.NoError(t, err)
		_, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, 3*saletest.Price)
		require.NoError(t, err)
		reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "money", Amount: new(int64(3 * saletest.Price)), Restock: &restocked})
		reportRefund(s, purchase.ID, shopapi.RefundReport{Reference: "parcel", Amount: new(int64(0)), Quantity: 1, Restock: new(!restocked)})
		s.AwaitUnits(units.after, units.after)
		s.Clean()

		// This is the stock database as a backup from between the two refunds has it.
		s.Stock.Change("UPDATE holds SET returned = 0, written_off = ? WHERE id = ?", 3-units.before, purchase.ID)
		s.Stock.Change("UPDATE sales SET total = ?, available = ? WHERE id = ?", units.before, units.before, s.ID)
		var named []string
		for _, finding := range s.Audit().Problems {
			named = append(named, finding.Purchases...)
		}
		require.Equal(t, []string{purchase.ID}, named)
		s.Repair()
		s.AwaitUnits(units.after, units.after)
		s.Clean()
	}
}
