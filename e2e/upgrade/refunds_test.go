package upgrade_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

func TestRefundsOfAKilledReleaseOpenWholeAndTakeLateReturns(t *testing.T) {
	t.Parallel()
	h := &history{shop: newShop(t), coupons: newCoupons()}
	withCoupons := h.serveCoupons()
	h.serve(release(t, version02), withCoupons)
	h.coupons.trust(h.BranchSecret)

	h.finishedWork("saga")
	sale := h.sale("sizes", "tcc", object{"stock": nil, "variants": []object{{"id": "S", "stock": stock}, {"id": "L", "stock": stock}}})
	pair := func(buyer string) *purchase {
		return h.queue(sale, buyer, object{"variant": "L", "quantity": 2}, "ordered", 30)
	}
	pay := func(p *purchase) *purchase {
		return h.step(p, "payment", object{"reference": "pay-" + p.id, "amount": 2 * price})
	}
	refund := func(p *purchase, name string, amount, units int, restock bool) *purchase {
		return h.step(p, "refunds", object{"reference": name + p.id, "amount": amount, "quantity": units, "restock": restock})
	}
	restocked := refund(pay(pair("restocked")), "money", 2*price, 0, true)
	writtenOff := refund(pay(pair("written off")), "money", 2*price, 1, false)
	partly := refund(pay(pair("partly")), "part", price, 1, false)
	early := refund(pair("early"), "money", 2*price, 0, false)
	staff := h.admin(http.MethodPost, "/staff", object{"name": "ann", "role": "viewer"})["token"].(string)
	// The list of all payments is about to grow. Each order has its own.
	shown := slices.DeleteFunc(h.readAll(), func(read reading) bool { return read.path == "/v1/admin/payments" })
	events := h.admin(http.MethodGet, "/events?limit=1000", nil)["items"].([]any)

	// The release is killed with transactions under way, and with a refund that the stock database has not heard of.
	h.stallAtCoupon("saga", "stall action", "ordered")
	h.stallAtCoupon("tcc", "bad, stall cancel", "failed")
	unrelayed := pay(h.queue(h.sale("unrelayed", "saga", nil), "li", object{"quantity": 2}, "ordered", 30))
	h.lockHold(unrelayed)
	refund(unrelayed, "money", 2*price, 0, false)
	h.program.Kill()
	h.coupons.resume()
	h.serve(stacktest.Binary(t), withCoupons)

	h.expectEveryPurchase()
	h.expectUnchanged(shown)
	status, kept := h.call(staff, http.MethodGet, fmt.Sprint("/v1/admin/events?limit=", len(events)), "", nil)
	require.Equal(t, http.StatusOK, status, kept)
	expectKept(t, "events", events, kept["items"])

	for range 2 {
		refund(restocked, "parcel", 0, 1, false)
		refund(writtenOff, "parcel", 0, 1, true)
		refund(refund(partly, "rest", price, 0, true), "parcel", 0, 1, false)
		refund(pay(early), "parcel", 0, 2, true)
		refund(unrelayed, "parcel", 0, 1, true)
	}
	h.expectEveryPurchase()
	for id, total := range map[string]int{sale: 2*stock - 4, unrelayed.sale: stock - 1} {
		h.eventually(func(c *assert.CollectT) {
			_, now := h.call("", http.MethodGet, "/v1/sales/"+id, "", nil)
			require.Subset(c, now, object{"stock": float64(total), "remaining": float64(total)})
		})
	}
}
