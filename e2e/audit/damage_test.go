package audit_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

// shop is a sale of ten units at rest, with an order in each status. The unpaid one has two units and an address.
type shop struct {
	saletest.Sale
	ids map[orderapi.Status]string
}

func newShop(t *testing.T, mode batch.Mode) shop {
	t.Helper()
	s := shop{Sale: saletest.New(t, stacktest.PackageStack(t), mode, 10)}
	unpaid, err := s.Stack.Buyer("li").Buy(t.Context(), s.ID, "key", shopapi.NewPurchase{Quantity: new(2), AddressID: "home"}, 30)
	require.NoError(t, err)
	s.ids = map[orderapi.Status]string{
		orderapi.Unpaid: unpaid.ID, orderapi.Paid: s.Pay(s.Buy("pays")),
		orderapi.Cancelled: s.Buy("cancels"), orderapi.Refunded: s.Pay(s.Buy("refunds")),
	}
	_, err = s.Stack.Operator.CancelAny(t.Context(), s.ids[orderapi.Cancelled])
	require.NoError(t, err)
	_, err = s.Stack.Operator.Refund(t.Context(), s.ids[orderapi.Refunded], false)
	require.NoError(t, err)
	s.Clean()
	return s
}

// harm is damage to one purchase, in SQL. Each statement gets the purchase's id.
type harm struct {
	name          string
	victim        orderapi.Status
	stock, orders []string
	kind          string
}

const itsSale = " WHERE id = (SELECT sale_id FROM holds WHERE id = ?)"

func (h harm) strike(s shop) (id string) {
	id = s.ids[h.victim]
	for _, statement := range h.stock {
		s.Stock.Change(statement, id)
	}
	for _, statement := range h.orders {
		s.Orders.Change(statement, id)
	}
	return id
}

func TestDamageIsNamedAndRepairedToWhatItWas(t *testing.T) {
	t.Parallel()
	const itsBuyer = " WHERE (sale_id, buyer) = (SELECT sale_id, buyer FROM orders WHERE id = ?)"
	harms := []harm{
		{"unpaid order deleted", orderapi.Unpaid, nil, []string{"DELETE FROM orders WHERE id = ?"}, "lost_order"},
		{"paid order deleted", orderapi.Paid, nil, []string{"DELETE FROM orders WHERE id = ?"}, "lost_order"},
		{"order never confirmed", orderapi.Unpaid, nil, []string{"UPDATE orders SET status = 'pending' WHERE id = ?"}, "lost_order"},
		{"held hold deleted", orderapi.Unpaid, []string{"DELETE FROM holds WHERE id = ?"}, nil, "order_without_hold"},
		{"sold hold deleted", orderapi.Paid, []string{"DELETE FROM holds WHERE id = ?"}, nil, "order_without_hold"},
		{"released hold deleted", orderapi.Cancelled, []string{"DELETE FROM holds WHERE id = ?"}, nil, "order_without_hold"},
		{"hold released too soon", orderapi.Unpaid, []string{
			"UPDATE holds SET state = 'released' WHERE id = ?", "UPDATE sales SET available = available + 2" + itsSale,
		}, nil, "order_without_hold"},
		{"hold too small", orderapi.Unpaid, []string{"UPDATE holds SET quantity = 1 WHERE id = ?"}, nil, "mismatch"},
		{"hold never confirmed", orderapi.Unpaid, []string{"UPDATE holds SET state = 'frozen' WHERE id = ?"}, nil, "mismatch"},
		{"hold never sold", orderapi.Paid, []string{"UPDATE holds SET state = 'held' WHERE id = ?"}, nil, "mismatch"},
		{"hold never released", orderapi.Cancelled, []string{
			"UPDATE holds SET state = 'held' WHERE id = ?", "UPDATE sales SET available = available - 1" + itsSale,
		}, nil, "mismatch"},
		{"hold never written off", orderapi.Refunded, []string{
			"UPDATE holds SET state = 'sold', refunded = 0, written_off = 0 WHERE id = ?", "UPDATE sales SET total = total + 1" + itsSale,
		}, nil, "mismatch"},
		{"buyer's count too low", orderapi.Unpaid, nil, []string{"UPDATE buyer_units SET units = 0" + itsBuyer}, "wrong_counter"},
		{"buyer's count too high", orderapi.Paid, nil, []string{"UPDATE buyer_units SET units = 2" + itsBuyer}, "wrong_counter"},
		{"buyer's count deleted", orderapi.Paid, nil, []string{"DELETE FROM buyer_units" + itsBuyer}, "wrong_counter"},
	}
	for _, mode := range saletest.Modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			s := newShop(t, mode)
			sound := s.Rows()
			for _, h := range harms {
				t.Log(h.name)
				id := h.strike(s)
				damaged, report := s.Rows(), s.Audit()
				require.False(t, report.Consistent)
				finding := find(t, report.Problems, h.kind)
				require.Equal(t, []string{id}, finding.Purchases)
				require.NotEmpty(t, finding.Repair)
				require.Equal(t, damaged, s.Rows(), "an audit changes nothing")

				require.Contains(t, kinds(s.Repair().Repaired), h.kind)
				s.Clean()
				require.Equal(t, sound, s.Rows())
				require.Empty(t, s.Repair().Repaired)
				require.Equal(t, sound, s.Rows())
			}
		})
	}
}

func TestWrongStockCounterIsRecounted(t *testing.T) {
	t.Parallel()
	s := newShop(t, batch.Saga)
	sound := s.Rows()
	assert.Equal(t, 0, exitStatus(s.Sale))
	for _, drift := range []int{+2, -4} {
		s.Stock.Change("UPDATE sales SET available = available + ? WHERE id = ?", drift, s.ID)
		assert.Contains(t, find(t, s.Audit().Problems, "wrong_counter").Detail, "total 9")
		assert.Equal(t, 1, exitStatus(s.Sale))
		assert.NotEqual(t, 1, exitStatus(s.Sale, "--repair"))
		assert.EqualValues(t, 6, s.Clean().GateRemaining)
		assert.Equal(t, sound, s.Rows())
	}
}

func TestOrphanHoldIsDroppedAndItsUnitsCanBeBought(t *testing.T) {
	t.Parallel()
	var s saletest.Sale
	var problems []shopapi.Finding
	for tries := 0; tries < 20 && len(problems) == 0; tries++ { // the reconciler may be the first to find the hold, and drop it
		s = saletest.New(t, stacktest.PackageStack(t), batch.Saga, 1)
		s.Stock.Change("INSERT INTO holds (sale_id, buyer, id, quantity, state, hash, gid, at) VALUES (?, 'ghost', 'stray', 1, 'held', '', 'nobody', UNIX_TIMESTAMP() * 1000)", s.ID)
		s.Stock.Change("UPDATE sales SET available = 0 WHERE id = ?", s.ID)
		problems = slices.DeleteFunc(s.Audit().Problems, func(found shopapi.Finding) bool { return found.Kind != "orphan_hold" })
	}
	finding := find(t, problems, "orphan_hold")
	assert.Equal(t, []string{"stray"}, finding.Purchases)
	assert.Equal(t, "nobody", finding.GID)
	s.Repair()
	assert.Empty(t, state(s, "stray"))
	s.Buy("next")
	s.Clean()
}

func TestWrongGateIsNamedAndRebuilt(t *testing.T) {
	t.Parallel()
	s := newShop(t, batch.Saga)
	paid, cancelled, ctx, gates := s.ids[orderapi.Paid], s.ids[orderapi.Cancelled], t.Context(), s.Stack.Gates
	for _, h := range []struct {
		damage    func() error
		detail    string
		purchases []string
	}{
		{func() error { return gates.SetTaken(ctx, s.ID, 0) }, "9 remaining, not 6", nil},
		{func() error { return gates.SetTaken(ctx, s.ID, 9) }, "0 remaining, not 6", nil},
		{func() error { return gates.SetLimit(ctx, s.ID, 50) }, "wrong limit", nil},
		{func() error { return gates.Pause(ctx, s.ID) }, "wrong paused", nil},
		{func() error { return gates.SetBuyerUnits(ctx, s.ID, "li", 1) }, `1 units for buyer "li", not 2`, nil},
		{func() error { return gates.SetBuyerUnits(ctx, s.ID, "nobody", 2) }, `2 units for buyer "nobody", not 0`, nil},
		{func() error { return gates.SetPurchaseUnits(ctx, s.ID, s.ID+"pays", paid, 0) }, "not 1", []string{paid}},
		{func() error { return gates.SetPurchaseUnits(ctx, s.ID, s.ID+"cancels", cancelled, 1) }, "not 0", []string{cancelled}},
	} {
		var problems []shopapi.Finding
		for range 20 { // the reconciler may be the first to see wrong units
			require.NoError(t, h.damage())
			if problems = s.Audit().Problems; len(problems) > 0 {
				break
			}
		}
		finding := find(t, problems, "wrong_gate")
		assert.Contains(t, finding.Detail, h.detail)
		assert.ElementsMatch(t, h.purchases, finding.Purchases)
		assert.Empty(t, s.Repair().Problems)
		s.Clean()
	}
}
