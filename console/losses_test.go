package console_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/secret"
)

func TestASalesCountOfOrdersOutlastsTheLossOfRedis(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	sale := w.newSale("")
	for _, buyer := range []string{"li", "wang", "zhao"} {
		w.order(sale, buyer)
	}
	// The gate is rebuilt too soon for a page to be sure of seeing it gone, so this API deletes it until it has seen that.
	var gateGone atomic.Bool
	api := listen(t, w.apiExcept("/v1/admin/sales/"+sale+"/stats", func(writer http.ResponseWriter, r *http.Request) {
		stats, _ := w.Operator.Stats(r.Context(), sale)
		for gateGone.Load() && stats.GateBuilt && w.Gates.Delete(r.Context(), sale) == nil {
			stats, _ = w.Operator.Stats(r.Context(), sale)
		}
		_ = jsonx.Write(writer, stats)
	}))
	b := newBrowser(t, ownConsole(t, secret.Pair{Current: w.OperatorToken}, api, w.DTM))
	b.open("/sales/" + sale)
	b.logIn(w.OperatorToken)
	b.sees("#rate .note", "3 ordered so far")

	gateGone.Store(true)
	_, err := w.Gates.Wipe(t.Context())
	require.NoError(t, err)
	b.sees("#stock .note", "no gate")
	b.sees("#rate .note", "3 ordered so far")
	b.sees("#stock .figure", "7")
	gateGone.Store(false)
	b.sees("#stock .note", "7 of 10")
	b.holds(`JSON.parse(sessionStorage.getItem(location.pathname + "/stats")).every(sample => sample.rate === 0)`)
}

func TestARestoredPaidOrderIsNotCreatedAfterItWasPaid(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	order := w.order(w.newSale(""), "li")
	_, err := w.Payments.Pay(t.Context(), order.ID, newID(), order.Amount)
	require.NoError(t, err)
	eventually(t, func() bool { return w.audit(order.SaleID).Settled })
	// The page shows whole seconds, so the payment is made an hour old.
	w.exec(w.OrderDSN, "UPDATE payments SET created_at = created_at - INTERVAL 1 HOUR WHERE order_id = ?", order.ID)
	w.exec(w.OrderDSN, "DELETE FROM orders WHERE id = ?", order.ID)

	b := w.browser(w.OperatorToken, "/sales/"+order.SaleID+"/audit")
	b.sees(".finding", "lost order")
	b.press("Repair")
	b.sees("h2", "Repaired")
	page := b.get("/orders/" + order.ID)
	shown := func(fact string) time.Time {
		at, err := time.Parse(time.DateTime, page.find(t, `<dt>`+fact+`</dt><dd>([^<]+) CST`))
		require.NoError(t, err)
		return at
	}
	require.Contains(t, page.text, order.ID+" paid")
	require.LessOrEqual(t, shown("Created"), shown("Paid"))
}
