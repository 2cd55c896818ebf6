package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

const (
	deleteOrder   = "DELETE FROM orders WHERE id = ?"
	deletePayment = "DELETE FROM payments WHERE order_id = ?"
)

func TestRepairNeverReleasesASoldUnit(t *testing.T) {
	t.Parallel()
	for _, h := range []harm{
		{"order and transaction lost", orderapi.Paid, []string{"UPDATE holds SET gid = 'purged' WHERE id = ?"}, []string{deleteOrder}, "lost_order"},
		{"order shows as cancelled", orderapi.Paid, nil, []string{"UPDATE orders SET status = 'cancelled' WHERE id = ?"}, "mismatch"},
		{"hold larger than its order", orderapi.Paid, []string{"UPDATE holds SET quantity = 2 WHERE id = ?"}, nil, "mismatch"},
	} {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, batch.Saga)
			id := h.strike(s)
			hold := s.Stock.Column("SELECT CONCAT(quantity, state) FROM holds WHERE id = ?", id)
			for range 2 {
				finding := find(t, s.Repair().Problems, h.kind)
				assert.Equal(t, []string{id}, finding.Purchases)
				assert.Contains(t, finding.Repair, "needs a person")
				assert.Equal(t, hold, s.Stock.Column("SELECT CONCAT(quantity, state) FROM holds WHERE id = ?", id))
			}
		})
	}
}

func TestOrderWhosePaymentIsLostCannotExpireAndCanBePaidAgain(t *testing.T) {
	t.Parallel()
	for _, loss := range []string{deleteOrder, "UPDATE orders SET status = 'unpaid', payment_reference = '' WHERE id = ?"} {
		s := newShop(t, batch.Saga)
		sound := s.Rows()
		id := harm{victim: orderapi.Paid, orders: []string{deletePayment, loss}}.strike(s)

		assert.Contains(t, find(t, s.Repair().Problems, "mismatch").Repair, "report the payment again")
		order, err := s.Stack.Operator.FindOrder(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, 9999, order.PayBy.Year())
		s.Pay(id)
		s.Clean()
		assert.Equal(t, sound, s.Rows())
	}
}

func TestLostOrderOfAPurgedTransactionGivesItsUnitsBack(t *testing.T) {
	t.Parallel()
	s := newShop(t, batch.Saga)
	id := harm{victim: orderapi.Unpaid, stock: []string{"UPDATE holds SET gid = 'purged', at = 1 WHERE id = ?"}, orders: []string{deleteOrder}}.strike(s)
	assert.Equal(t, []string{id}, find(t, s.Repair().Repaired, "lost_order").Purchases)
	assert.Equal(t, []string{"released"}, state(s.Sale, id))
	assert.EqualValues(t, 8, s.Clean().GateRemaining)
}

func TestRepairDoesNotOversell(t *testing.T) {
	t.Parallel()
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, 1)
	first := s.Buy("first")
	s.Stock.Change("DELETE FROM holds WHERE id = ?", first)
	s.Stock.Change("UPDATE sales SET available = 1 WHERE id = ?", s.ID)
	s.Buy("second") // once the reconciler has put the unit on sale

	assert.Equal(t, []string{first}, find(t, s.Repair().Problems, "order_without_hold").Purchases)
	assert.Empty(t, state(s, first))
	_, err := s.Stack.Operator.Restock(t.Context(), s.ID, "one more", 1)
	require.NoError(t, err)
	s.Repair()
	s.Clean()
	s.Agree(s.ID, 2)
}

func TestBuyerOverTheLimitIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	s := newShop(t, batch.Saga)
	id := harm{victim: orderapi.Paid, stock: []string{"UPDATE holds SET buyer = 'li' WHERE id = ?"}, orders: []string{"UPDATE orders SET buyer = 'li' WHERE id = ?"}}.strike(s)
	assert.ElementsMatch(t, []string{id, s.ids[orderapi.Unpaid]}, find(t, s.Repair().Problems, "over_limit").Purchases)

	_, err := s.Stack.Operator.CancelAny(t.Context(), s.ids[orderapi.Unpaid])
	require.NoError(t, err)
	s.Repair()
	s.Clean()
}

func TestLostOrderIsNotRestoredPastTheLimit(t *testing.T) {
	t.Parallel()
	s := newShop(t, batch.Saga)
	lost := harm{victim: orderapi.Unpaid, orders: []string{deleteOrder}}.strike(s)
	harm{victim: orderapi.Paid, stock: []string{"UPDATE holds SET buyer = 'li' WHERE id = ?"}, orders: []string{"UPDATE orders SET buyer = 'li' WHERE id = ?"}}.strike(s)
	assert.Equal(t, []string{lost}, find(t, s.Repair().Problems, "lost_order").Purchases)
	assert.Empty(t, s.Orders.Column("SELECT id FROM orders WHERE id = ?", lost))
}

func TestDamagePastOneAuditsBoundIsCountedAndAllRepaired(t *testing.T) {
	t.Parallel()
	const strays = 20_500
	s := saletest.New(t, stacktest.PackageStack(t), batch.Saga, strays)
	s.Clean()
	fill(s.Stock, strays, "INSERT INTO holds (sale_id, buyer, id, quantity, state, hash, gid, at)",
		"SELECT ?, n, LPAD(n, 24, '0'), 1, 'frozen', '', CONCAT('nobody', n DIV 200), 1", s.ID)

	report := s.Audit()
	assert.Less(t, len(report.Problems), 60)
	assert.Contains(t, report.Problems[0].Detail, "500 more differences")
	for _, finding := range report.Problems {
		assert.LessOrEqual(t, len(finding.Purchases), 1000)
	}
	// On a busy machine one of the repair's large calls can run out of time. The 503 then says to send it again.
	s.Eventually(func(c *assert.CollectT) {
		_, err := shopapi.RepairSale.Call(t.Context(), s.Stack.Operator, shopapi.RepairRequest{Sale: s.ID})
		assert.True(t, err == nil || problem.Is(err, problem.Unavailable), "%v", err)
		require.NoError(c, err)
	})
	assert.EqualValues(t, strays, s.Clean().Available)
}

// fill inserts a row for each n below count.
func fill(db books.Database, count int, insert, row string, args ...any) {
	const numbers = ` WITH RECURSIVE part (d) AS (SELECT 0 UNION ALL SELECT d + 1 FROM part WHERE d < 199) `
	db.Change(insert+numbers+row+" FROM (SELECT a.d * 200 + b.d AS n FROM part a, part b) AS numbers WHERE n < ?", append(args, count)...)
}
