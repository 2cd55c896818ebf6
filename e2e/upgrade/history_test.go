package upgrade_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/sqldb"
	"seckill/orchestrator/dtmapi"
)

// purchase is a request that the release has admitted, and what must come of it.
type purchase struct {
	request
	id, status string
	// order is the status of its order, if it has one.
	order string
}

// history is what was done on the release.
type history struct {
	*shop
	coupons   *coupons
	purchases []*purchase
	// forceStopped holds the sales that need a repair.
	forceStopped []string
	nextShard    uint32
}

func coupon(code string) object { return object{"metadata": object{"coupon": code}} }

// serveCoupons starts the added branch, and returns the flag that names it.
func (h *history) serveCoupons() string {
	branch := httptest.NewServer(h.coupons)
	h.t.Cleanup(branch.Close)
	return "--branch=coupon=" + branch.URL
}

// sale opens a sale in a shard that no other has.
func (h *history) sale(name, mode string, terms object) string {
	h.nextShard++
	return h.open(name, mode, h.nextShard-1, terms)
}

// queue sends a purchase that is to end as status, and waits up to that many seconds for it.
func (h *history) queue(sale, buyer string, body object, status string, wait int) *purchase {
	h.t.Helper()
	p := &purchase{request: request{sale: sale, buyer: buyer, key: fmt.Sprint("key|", len(h.purchases)), body: body}, status: status}
	code, reply := h.send(p.request, wait)
	require.Equal(h.t, http.StatusAccepted, code, reply)
	if wait > 0 {
		require.Equal(h.t, status, reply["status"], reply)
	}
	if p.id = reply["id"].(string); status == "ordered" {
		p.order = "unpaid"
	}
	h.purchases = append(h.purchases, p)
	return p
}

func (h *history) order(sale, buyer string) *purchase {
	return h.queue(sale, buyer, nil, "ordered", 30)
}

func (h *history) step(p *purchase, action string, body object) *purchase {
	h.t.Helper()
	p.order = h.admin(http.MethodPost, "/orders/"+p.id+"/"+action, body)["status"].(string)
	return p
}

func (h *history) pay(p *purchase) *purchase {
	return h.step(p, "payment", object{"reference": "pay-" + p.id, "amount": price})
}

// finishedWork gives a sale an order in each state, a failed purchase, a refund that is due, and edits.
func (h *history) finishedWork(mode string) (sale string) {
	sale = h.sale("finished", mode, object{"sku": "K-1", "currency": "EUR", "ends_at": "2999-01-01T00:00:00Z"})
	h.queue(sale, "at the limit", object{"quantity": limit, "address_id": "flat 2|rear", "metadata": object{"gift": "李 \"yes\""}}, "ordered", 30)
	h.pay(h.order(sale, "1|paid"))
	h.step(h.order(sale, "twice"), "cancel", nil)
	h.order(sale, "twice")
	h.step(h.pay(h.order(sale, "refunded")), "refund", nil)
	h.step(h.pay(h.order(sale, "kept the goods")), "refund", object{"restock": false})
	h.queue(sale, "good coupon", coupon("good"), "ordered", 30)
	h.queue(sale, "bad coupon", coupon("bad"), "failed", 30)
	short := h.order(sale, "paid too little")
	_, reply := h.call(h.PaymentToken, http.MethodPost, "/v1/admin/orders/"+short.id+"/payment", "", object{"reference": "short-" + mode, "amount": 1})
	require.Equal(h.t, "refund_due", reply["code"])
	h.restock(sale)
	h.admin(http.MethodPatch, "/sales/"+sale, object{"name": "renamed"})
	return sale
}

func (h *history) restock(sale string) {
	status, reply := h.call(h.OperatorToken, http.MethodPost, "/v1/admin/sales/"+sale+"/restock", "delivery", object{"units": 5})
	require.Equal(h.t, http.StatusOK, status, reply)
	require.EqualValues(h.t, stock+5-1, reply["stock"], "one unit was refunded without a restock")
}

// shutSale returns a sale that has an expired order, and is then paused or closed.
func (h *history) shutSale(mode, action string) string {
	p := h.order(h.sale(action, mode, object{"pay_within_seconds": 1}), "too slow")
	h.expectClean(p.sale, 0)
	p.order = "expired"
	h.admin(http.MethodPost, "/sales/"+p.sale+"/"+action, nil)
	return p.sale
}

// stallAtCoupon leaves a transaction waiting for the added branch, and returns its sale and gid.
func (h *history) stallAtCoupon(mode, code, status string) (sale, gid string) {
	p := h.queue(h.sale("stalled", mode, nil), "li", coupon(code), status, 0)
	h.eventually(func(c *assert.CollectT) { require.NotEmpty(c, h.coupons.stalledIn(p.id)) })
	return p.sale, h.coupons.stalledIn(p.id)
}

// forceStop stops a stalled transaction, and waits until the release has parked its batch.
func (h *history) forceStop(sale, gid string) {
	require.NoError(h.t, dtmapi.Client{URL: h.DTMURL, Token: h.DTMToken}.ForceStop(h.t.Context(), gid))
	h.forceStopped = append(h.forceStopped, sale)
	h.eventually(func(c *assert.CollectT) {
		log, _ := os.ReadFile(h.program.Log)
		require.GreaterOrEqual(c, strings.Count(string(log), "was force-stopped;"), len(h.forceStopped))
	})
}

// lockHold keeps the relay from moving a purchase's hold.
func (h *history) lockHold(p *purchase) {
	lock, err := h.Stock.BeginTx(h.t.Context(), sqldb.ReadCommitted)
	require.NoError(h.t, err)
	_, err = lock.Exec("SELECT id FROM holds WHERE id = ? FOR UPDATE", p.id)
	require.NoError(h.t, err)
}

// stallInTheDatabases leaves a cancel that the stock database has not heard of, a saga and a TCC that have holds
// and no orders, and purchases that are in no batch yet. It leaves the release frozen, so that they stay so.
func (h *history) stallInTheDatabases() {
	cancelled := h.order(h.sale("unrelayed", "saga", nil), "li")
	h.lockHold(cancelled)
	h.step(cancelled, "cancel", nil)

	session, err := h.Orders.Conn(h.t.Context())
	require.NoError(h.t, err)
	_, err = session.ExecContext(h.t.Context(), "LOCK TABLES orders READ")
	require.NoError(h.t, err)
	sales := []string{h.sale("halfway", "saga", nil), h.sale("halfway", "tcc", nil)}
	for _, sale := range sales {
		p := h.queue(sale, "first", nil, "ordered", 0)
		h.eventually(func(c *assert.CollectT) {
			require.NotEmpty(c, h.Stock.Column("SELECT id FROM holds WHERE id = ?", p.id))
		})
	}
	client := h.redis()
	for unsealed := false; !unsealed; {
		h.program.Thaw()
		for n := range 40 {
			h.queue(sales[n%2], fmt.Sprint("buyer-", len(h.purchases)), nil, "ordered", 0)
		}
		h.program.Freeze()
		queue := client.HMGet(h.t.Context(), fmt.Sprintf("seckill:{%d}:queue", h.nextShard-1), "head", "tail").Val()
		unsealed = queue[0] != queue[1]
	}
}
