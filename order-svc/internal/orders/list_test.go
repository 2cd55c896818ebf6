package orders

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const ordersStored = 20_000

// filled returns a store on a single connection, with an old small sale buried under a large one.
func filled(t *testing.T) (*Store, []*order) {
	t.Helper()
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sqldb.Close(db)) })
	log, err := events.Open(t.Context(), db)
	require.NoError(t, err)
	store, err := Open(t.Context(), db, log)
	require.NoError(t, err)
	// The server counts reads for each connection, so the store gets one that it keeps.
	pool, err := db.DB()
	require.NoError(t, err)
	connection, err := pool.Conn(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, connection.Close()) })
	single := db.WithContext(t.Context())
	single.Statement.ConnPool = connection
	store.db = single
	for _, call := range []salebranch.Call{callOf("small", 0, 100), callOf("large", 100, ordersStored)} {
		require.NoError(t, Create(db.WithContext(t.Context()), call))
	}
	require.NoError(t, db.Exec("UPDATE orders SET status = ELT(1 + seq % 3, 'pending', 'paid', 'expired') WHERE seq % 2 = 0 AND seq < 400").Error)
	require.NoError(t, db.Exec("INSERT INTO payments (reference, order_id, amount, status, reason) "+
		"SELECT id, id, 1, IF(seq < 50, 'refund_due', 'applied'), '' FROM orders").Error)
	// One buyer has half the large sale's orders, two old ones of the small sale, and a few that are paid.
	require.NoError(t, db.Exec("UPDATE orders SET buyer = 'collector' WHERE seq IN (3, 4) OR seq > 100 AND seq % 2 = 0").Error)
	all, _, err := readOrders(db.Table("orders").Order("seq DESC"))
	require.NoError(t, err)
	return store, all
}

func callOf(sale string, from, to int) salebranch.Call {
	lot := batch.Lot{Terms: batch.Terms{Sale: sale, Price: 1, Limit: 100, PayWithin: 600}}
	for n := from; n < to; n++ {
		lot.Purchases = append(lot.Purchases, batch.Purchase{ID: fmt.Sprint("id", n), Buyer: fmt.Sprint("buyer", n%2000), Quantity: 1})
	}
	return salebranch.Call{Delivery: barrier.Delivery{GID: sale, Pattern: barrier.Saga}, Payload: batch.Batch{lot}}
}

func TestWorkDoesNotGrowWithTheOrdersStored(t *testing.T) {
	store, all := filled(t)
	const size, fewRows = 7, 400 + 2*buyerStride
	ctx := t.Context()

	for _, q := range []orderapi.Query{
		{}, {Buyer: "buyer4"}, {Sale: "small"}, {Sale: "large"}, {Status: orderapi.Paid}, {Status: orderapi.Unpaid}, {Status: orderapi.Refunded},
		{Sale: "large", Status: orderapi.Expired}, {Sale: "large", Status: orderapi.Unpaid}, {Buyer: "buyer4", Sale: "large", Status: orderapi.Unpaid},
		{Buyer: "collector"}, {Buyer: "collector", Status: orderapi.Paid}, {Buyer: "collector", Status: orderapi.Refunded}, {Buyer: "collector", Sale: "small"},
		{Buyer: "collector", Sale: "large"}, {Buyer: "collector", Sale: "large", Status: orderapi.Paid}, {Buyer: "collector", Sale: "none"},
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(o *order) bool {
			return o.Status == orderapi.Pending || q.Buyer != "" && o.Buyer != q.Buyer || q.Sale != "" && o.SaleID != q.Sale || q.Status != "" && o.Status != q.Status
		})
		for _, skipped := range []int{0, len(want) / 2, max(len(want)-3, 0)} {
			q.Page = page.Request{Limit: size}
			if skipped > 0 {
				q.Page.Cursor = *page.Of(page.Request{Limit: 1}, want[skipped-1:], func(o *order) any { return o.seq }).Next
			}
			var got page.List[orderapi.Order]
			require.Less(t, stacktest.RowsRead(t, store.db, func() (err error) { got, err = store.List(ctx, q); return err }), fewRows, "%+v", q)
			expected := page.Map(page.Of(q.Page, want[skipped:], func(o *order) any { return o.seq }), func(o *order) orderapi.Order { return o.Order })
			require.JSONEq(t, string(jsonx.Marshal(expected)), string(jsonx.Marshal(got)), "%+v", q)
		}
	}

	for _, q := range []orderapi.PaymentQuery{{}, {Status: orderapi.PaymentRefundDue}, {Status: orderapi.PaymentApplied}, {Reference: "id3"}} {
		require.Less(t, stacktest.RowsRead(t, store.db, func() error { _, err := store.ListPayments(ctx, q); return err }), fewRows, "%+v", q)
	}
	require.Less(t, stacktest.RowsRead(t, store.db, func() error { _, err := store.Due(ctx, orderapi.Poll{}); return err }), fewRows)
	require.Less(t, stacktest.RowsRead(t, store.db, func() error {
		_, err := store.Cancel(ctx, []orderapi.Cancelling{{Ref: orderapi.Ref{ID: "id900"}}})
		return err
	}), fewRows)

	// Over 1,000 values, MariaDB plans an IN list in another way.
	whole := callOf("large", 5000, 6024)
	for name, work := range map[string]salebranch.Work{"confirm": Confirm, "remove": Remove} {
		require.Less(t, stacktest.RowsRead(t, store.db, func() error { return work(store.db.WithContext(ctx), whole) }), ordersStored, name)
	}
}

func TestBuyersWhoAreListedTogetherEachGetThePageThatTheyWouldAlone(t *testing.T) {
	store, _ := filled(t)
	var queries []orderapi.Query
	for _, buyer := range []string{"buyer1", "buyer1 ", "buyer4", "buyer5", "buyer101", "buyer5", "nobody", "collector", "the last"} {
		for _, q := range []orderapi.Query{{}, {Sale: "small"}, {Status: orderapi.Paid}, {Status: orderapi.Pending}, {Page: page.Request{Limit: 3}}} {
			q.Buyer = buyer
			queries = append(queries, q)
		}
	}
	queries = append(queries, orderapi.Query{Buyer: "buyer5", Page: page.Request{Limit: 2, Cursor: *page.Cursor(8006)}},
		orderapi.Query{Buyer: "buyer5", Page: page.Request{Cursor: "junk"}})
	var verdicts []rpc.Verdict[orderapi.FewOrders]
	require.Less(t, stacktest.RowsRead(t, store.db, func() (err error) { verdicts, err = store.ListFew(t.Context(), queries); return err }), 400)
	for i, q := range queries {
		alone, err := store.List(t.Context(), q)
		require.Equal(t, err, verdicts[i].Err, "%+v", q)
		// The collector's orders use up the group's share of the index, so those who come later in it are not reached.
		require.Equal(t, q.Buyer >= "collector", verdicts[i].Out.TooMany, "%+v", q)
		if err == nil && !verdicts[i].Out.TooMany {
			require.JSONEq(t, string(jsonx.Marshal(page.Map(alone, orderapi.Order.ForBuyer))), string(verdicts[i].Out.Page), "%+v", q)
		}
	}
}

func TestStreamsHoldEachOrderOfASaleOnceAndInOrder(t *testing.T) {
	store, all := filled(t)
	all = slices.DeleteFunc(all, func(o *order) bool { return o.SaleID != "large" })
	slices.Reverse(all)
	var want, exported, lines []string
	for _, o := range all {
		if o.Status != orderapi.Pending {
			want = append(want, o.ID)
		}
	}
	require.NoError(t, store.Export(t.Context(), orderapi.Query{Sale: "large"}, func(o orderapi.Order) error {
		exported = append(exported, o.ID)
		return nil
	}))
	require.Equal(t, want, exported)

	require.NoError(t, store.Lines(t.Context(), "large", func(line orderapi.Line) error {
		lines = append(lines, line.Buyer+"\x00"+line.ID)
		return nil
	}))
	require.Len(t, lines, len(all))
	require.True(t, slices.IsSortedFunc(lines, strings.Compare))
}
