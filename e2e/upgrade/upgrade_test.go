package upgrade_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

func TestDataOfAKilledReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	h := &history{shop: newShop(t), coupons: newCoupons()}
	today, withCoupons := stacktest.Binary(t), h.serveCoupons()
	h.serve(release(t, version01), withCoupons)
	h.coupons.trust(h.BranchSecret)

	finished := []string{h.finishedWork("saga"), h.finishedWork("tcc")}
	shut := map[string]string{h.shutSale("saga", "pause"): "paused", h.shutSale("tcc", "close"): "ended"}
	shown := h.readAll()
	h.stallAtCoupon("saga", "stall action", "ordered")
	h.stallAtCoupon("saga", "bad, stall compensate", "failed")
	h.stallAtCoupon("tcc", "stall try", "ordered")
	h.stallAtCoupon("tcc", "stall confirm", "ordered")
	h.stallAtCoupon("tcc", "bad, stall cancel", "failed")
	h.forceStop(h.stallAtCoupon("saga", "stall action", "ordered"))
	h.forceStop(h.stallAtCoupon("tcc", "stall confirm", "ordered"))
	h.stallInTheDatabases()

	h.program.Kill()
	h.coupons.resume()
	h.serve(today, withCoupons)

	for _, sale := range h.forceStopped {
		require.Equal(t, false, h.admin(http.MethodGet, "/sales/"+sale+"/audit", nil)["consistent"], "a force-stopped batch waits for a repair")
		h.admin(http.MethodPost, "/sales/"+sale+"/repair", nil)
	}
	h.expectEveryPurchase()
	h.expectUnchanged(shown)
	for sale, code := range shut {
		_, reply := h.send(request{sale: sale, buyer: "latecomer"}, 0)
		assert.Equal(t, code, reply["code"])
	}
	for _, sale := range finished {
		h.restock(sale)
		_, reply := h.send(request{sale: sale, buyer: "at the limit"}, 0)
		assert.Equal(t, "limit_reached", reply["code"])
		h.pay(h.order(sale, "twice"))
	}
	h.goOnWithOldOrders()

	// The databases alone must give the same answers.
	require.NoError(t, h.redis().FlushAll(t.Context()).Err())
	h.expectEveryPurchase()
}

// goOnWithOldOrders repeats each payment, refunds those orders, and pays for the unpaid ones of one unit.
func (h *history) goOnWithOldOrders() {
	for _, p := range h.purchases {
		switch {
		case p.order == "paid":
			require.Equal(h.t, "refunded", h.step(h.pay(p), "refund", nil).order)
		case p.order == "unpaid" && p.body["quantity"] == nil:
			require.Equal(h.t, "paid", h.pay(p).order)
		}
	}
	h.expectEveryPurchase()
}

// expectEveryPurchase replays each purchase's key, and checks its order, its coupon and its sale's books.
func (h *history) expectEveryPurchase() {
	liveOrders := map[string]int{}
	for _, p := range h.purchases {
		h.eventually(func(c *assert.CollectT) {
			_, reply := h.send(p.request, 10)
			require.Subset(c, reply, object{"id": p.id, "status": p.status}, "%+v", p)
		})
		other := p.request
		other.body = object{"address_id": "elsewhere"}
		_, reply := h.send(other, 0)
		assert.Equal(h.t, "key_reused", reply["code"], "%+v", p)

		status, order := h.call(h.token(p.buyer), http.MethodGet, "/v1/orders/"+p.id, "", nil)
		if p.order == "" {
			assert.Equal(h.t, http.StatusNotFound, status, "%+v", p)
		} else {
			assert.Equal(h.t, p.order, order["status"], "%+v", p)
		}
		spent, live := 0, 0
		if metadata, _ := p.body["metadata"].(object); metadata["coupon"] != nil && p.order != "" {
			spent = 1
		}
		assert.Equal(h.t, spent, h.coupons.timesSpent(p.id), "times that the coupon of %+v is spent", p)
		if p.order == "unpaid" || p.order == "paid" {
			live = 1
		}
		liveOrders[p.sale] += live
	}
	for sale, orders := range liveOrders {
		h.expectClean(sale, orders)
	}
}

// reading is what the release answered to a buyer, or with no buyer to the operator.
type reading struct {
	buyer, path string
	reply       object
}

func (h *history) tokenFor(buyer string) string {
	if buyer == "" {
		return h.OperatorToken
	}
	return h.token(buyer)
}

// readAll reads every sale, purchase, order and payment so far, once they are at rest.
func (h *history) readAll() []reading {
	h.expectEveryPurchase()
	all := []reading{{path: "/v1/admin/payments"}}
	for _, p := range h.purchases {
		all = append(all, reading{path: "/v1/sales/" + p.sale}, reading{buyer: p.buyer, path: "/v1/sales/" + p.sale + "/purchases"})
		if p.order != "" {
			all = append(all, reading{path: "/v1/admin/orders/" + p.id})
		}
	}
	for n, read := range all {
		status, reply := h.call(h.tokenFor(read.buyer), http.MethodGet, read.path, "", nil)
		require.Equal(h.t, http.StatusOK, status, reply)
		delete(reply, "now")
		all[n].reply = reply
	}
	return all
}

func (h *history) expectUnchanged(shown []reading) {
	for _, read := range shown {
		_, now := h.call(h.tokenFor(read.buyer), http.MethodGet, read.path, "", nil)
		expectKept(h.t, read.path, read.reply, now)
	}
}

// expectKept checks that a reply has every value that it had. It may have gained fields.
func expectKept(t *testing.T, path string, before, after any) {
	t.Helper()
	switch before := before.(type) {
	case object:
		fields, _ := after.(object)
		for name, value := range before {
			expectKept(t, path+" "+name, value, fields[name])
		}
	case []any:
		if items, _ := after.([]any); assert.Len(t, items, len(before), path) {
			for n, item := range before {
				expectKept(t, fmt.Sprint(path, " ", n), item, items[n])
			}
		}
	default:
		assert.Equal(t, before, after, path)
	}
}
