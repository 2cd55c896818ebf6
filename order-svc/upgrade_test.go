package ordersvc_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
	"seckill/stack/stacktest"
)

func TestOrdersAndPaymentsOfTheFirstReleaseOpenWhole(t *testing.T) {
	t.Parallel()
	dsn := stacktest.Database(t)
	db, err := sqldb.Open(dsn)
	require.NoError(t, err)
	defer sqldb.Close(db)
	released, err := os.ReadFile("internal/orders/migrations/001_orders.sql")
	require.NoError(t, err)
	require.NoError(t, sqldb.Migrate(t.Context(), db, fstest.MapFS{"migrations/001_orders.sql": {Data: released}}, "order_migrations"))
	old := service{t: t, db: db}
	const unpaid, paid, restocked, writtenOff = 0, 1, 2, 3
	for n, status := range []string{"unpaid", "paid", "refunded", "refunded"} {
		old.exec("INSERT INTO orders (id, sale_id, buyer, quantity, unit_price, currency, status, gid, pay_within, write_off) "+
			"VALUES (?, 's', ?, 2, 125, 'CNY', ?, 'g', 600, ?)", id(n), id(n), status, n == writtenOff)
		if n != unpaid {
			old.exec("UPDATE orders SET payment_reference = id, paid_at = NOW() WHERE id = ?", id(n))
			old.exec("INSERT INTO payments (reference, order_id, amount, status, reason) VALUES (?, ?, 250, IF(?, 'applied', 'refunded'), '')", id(n), id(n), n == paid)
		}
	}
	old.exec("INSERT INTO buyer_units SELECT sale_id, buyer, quantity, 2 FROM orders WHERE status <> 'refunded'")
	old.exec("INSERT INTO payments (reference, order_id, amount, status, reason) VALUES ('settled', ?, 250, 'refunded', 'order_paid'), ('due', ?, 250, 'refund_due', 'no_such_order')", id(paid), id(9))

	startOn(t, dsn)
	// A crash after the schema was changed, and before that was recorded, must not stop the next start.
	old.exec("DELETE FROM order_migrations WHERE version_id > 1")
	old.exec("DELETE FROM refunds")
	old.exec("DELETE FROM takings")
	s := startOn(t, dsn)

	require.Equal(t, orderapi.Takings{PaidAmount: 750, RefundedAmount: 500}, must(s, orderapi.SaleTakings, "s"))
	for n, off := range map[int]int{restocked: 0, writtenOff: 2} {
		order := must(s, orderapi.Refund, orderapi.Refunding{ID: id(n), Restock: off == 0})
		require.Equal(t, []any{int64(250), 2, "CNY", off == 0}, []any{order.RefundedAmount, order.RefundedQuantity, order.Payments[0].Currency, order.Refunds[0].Restock})
		require.Equal(t, off, must(s, orderapi.FindLines, []string{id(n)})[0].WrittenOffQuantity)
		refused(s, orderapi.ReportRefund, notice(n, "more", 1, 0), problem.Conflict, "left")
	}
	require.Equal(t, int64(250), must(s, orderapi.Pay, report(paid, id(paid))).Payments[1].RefundedAmount)
	refused(s, orderapi.Pay, report(9, "due"), problem.RefundDue, "no_such_order")
	must(s, orderapi.Pay, report(unpaid, "new"))
	must(s, orderapi.ReportRefund, notice(paid, "part", 100, 1))
	s.requireLive(3)
}
