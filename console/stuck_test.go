package console_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func (w world) audit(sale string) shopapi.Audit {
	audit, err := w.Operator.Audit(w.t.Context(), sale)
	require.NoError(w.t, err)
	return audit
}

func (w world) outcome(sale, buyer, id string) string {
	purchase, err := w.Buyer(buyer).Purchase(w.t.Context(), sale, id, 30)
	require.NoError(w.t, err)
	return strings.TrimSpace(string(purchase.Status) + " " + purchase.Reason)
}

func TestForceStopSaysWhatItLeavesAndLeadsToTheRepair(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	b, sale := w.browser(w.OperatorToken, "/transactions?type=saga"), w.newSale(batch.Saga)
	b.sees("main", "No transaction matches")

	gid, purchase := w.stick(sale, "li")
	b.sees(".banner", "1 stuck") // with no reload
	b.fits("transactions-stuck")
	b.do(chromedp.EmulateViewport(820, 800))
	b.holds(`(window.box = document.querySelector(".scroll")).scrollLeft = 40, box.scrollLeft === 40`)
	b.holds(`(e => e !== box && e.scrollLeft === 40)(document.querySelector(".scroll"))`)
	b.press(gid)
	b.sees(".step.good", "In the stock database: committed")
	b.sees(".step.warn", "next retry")
	b.sees(".step.warn .error", "no reply")
	b.fits("transaction-stuck")
	b.press("Retry now")
	b.sees("h1", "Retry "+gid)
	b.fits("retry")
	b.press("Retry")
	b.sees(".banner", "due for a retry")

	b.press("Force stop")
	b.sees(".intro", "The action of branch 01 (stock) has succeeded, and its work stays.")
	b.press("Force stop")
	b.sees(".mistake", "tick this to go on")
	b.fits("stop")
	b.press("I understand")
	b.press("Force stop")
	b.sees("h1", "stopped")
	b.holds(`document.querySelector(".back").search === "?type=saga"`)

	w.cut.Delete(sale)
	b.press("audit and repair")
	eventually(t, func() bool { return len(w.audit(sale).Problems) > 0 }) // once the settler has noticed
	b.open("/sales/" + sale + "/audit")
	b.sees(".finding", gid)
	b.press("Repair")
	b.sees("h2", "Repaired")
	require.Equal(t, "ordered", w.outcome(sale, "li", purchase.ID))
	require.Empty(t, w.audit(sale).Problems)

	b.open("/transactions/" + gid)
	b.sees(".banner.good", "since concluded")
	b.holds(`!/not run|Attempts\s+0|wait for a repair/.test([...document.querySelectorAll(".step, .banner")].filter(e => !e.innerText.includes("action")).map(e => e.innerText).join())`)
	b.press(gid + ".r")
	b.sees("h1", "succeed")
}

func TestAnAddedBranchsRefusalNamesTheBuyerAndTheReason(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	b := w.browser(w.OperatorToken, "/search")
	for mode, step := range map[batch.Mode]string{batch.Saga: "coupon: action branch 02 refused", batch.TCC: "coupon: try branch 02 refused"} {
		sale := w.newSale(mode)
		purchase := w.buyWithCoupon(sale, "li", "USED", 30)
		gid := b.get("/search?q=li").find(t, `/transactions/([^?]+)\?purchase=`+purchase.ID)
		page, printed := b.get("/transactions/"+gid), w.succeeds("tx", "show", gid)
		require.Contains(t, page.text, step)
		require.Contains(t, page.text, purchase.ID+" "+sale+" li 1 coupon used")
		require.Regexp(t, purchase.ID+" .* li .* coupon_used", printed)
		for _, shown := range []string{page.html, printed, w.succeeds("tx", "show", gid, "--json"), b.get("/transactions").html} {
			require.NotRegexp(t, "hidden-|credential=", shown)
		}
	}
}

func TestAPurchaseThatIsStuckAtARequiredBranchIsShownAndFailed(t *testing.T) {
	t.Parallel()
	w, sale := newFaultyWorld(t), longID()
	require.Contains(t, w.visitor().submit("/new-sale", "id", sale, "name", "Boots", "stock", "5", "price", "20", "branches", "coupon").text, "Required branches coupon")
	b := w.browser(w.OperatorToken, "/sales/"+sale)
	w.coupons.down.Store(true)
	buyer := "auth0|" + strings.Repeat(newID(), 5)
	purchase, err := w.Buyer(buyer).Buy(t.Context(), sale, "", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	b.sees("#stuck tr", purchase.ID) // with no reload
	b.sees("#stuck tr", "coupon")
	b.fits("sale-stuck")
	list := b.get("/sales/" + sale + "/stuck")
	require.Contains(t, list.text, purchase.ID)
	b.fits("stuck")
	b.open(list.link("Fail…"))
	b.fits("fail")
	require.Contains(t, b.send("reason", "the coupon is void").text, "The purchase has failed")
	require.Contains(t, b.get("/sales/"+sale).text, "operator purchase.stopped "+purchase.ID+" the coupon is void")
	require.Equal(t, "failed stopped", w.outcome(sale, buyer, purchase.ID))
	b.sees("#stock .figure", "5")
}

func TestARollbackThatWasForceStoppedIsRepairedOnceItsBranchHasMovedOrGone(t *testing.T) {
	t.Parallel()
	for _, remedy := range []string{"The branch has moved", "The branch is gone"} {
		t.Run(remedy, func(t *testing.T) {
			t.Parallel()
			checkRemedy(t, remedy)
		})
	}
}

func checkRemedy(t *testing.T, remedy string) {
	w := newFaultyWorld(t)
	sale := w.newSale(batch.Saga)
	w.coupons.undosFail.Store(true)
	purchase := w.buyWithCoupon(sale, "li", "USED", 0)
	var aborting dtmapi.Page
	eventually(t, func() bool {
		aborting, _ = w.DTM.List(t.Context(), dtmapi.Filter{Status: dtmapi.Aborting, Limit: 1})
		return len(aborting.Transactions) > 0
	})
	transaction := "/transactions/" + aborting.Transactions[0].GID
	b := w.browser(w.OperatorToken, transaction+"/stop")
	b.press("I understand")
	require.Regexp(t, "stopped Force-stopped.* keep their units", b.send().text)
	eventually(t, func() bool { return len(w.audit(sale).Problems) > 0 })

	require.Contains(t, b.submit("/sales/"+sale+"/audit").text, "The repair changed nothing")
	b.sees(".finding", "coupon")
	b.fits("audit-branch")
	require.NotContains(t, b.page().html, "hidden-")

	var undos atomic.Int32
	var branch string
	moved := remedy == "The branch has moved"
	if moved {
		branch = "coupon=" + listen(t, http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("op") == "compensate" {
				undos.Add(1)
			}
			w.coupons.handler.ServeHTTP(writer, r)
		}))
	}
	api := w.Process(rig.API)
	api.Set("SECKILL_BRANCH", branch)
	api.Kill()
	require.NoError(t, api.Start(t.Context()))
	eventually(t, func() bool { return len(w.audit(sale).Problems) > 0 })
	require.Zero(t, undos.Load(), "the undo goes to the new URL only once an operator says so")
	b.holds(`document.querySelector(".remedies [name=reason]").value = "told by the coupon team"`)
	b.press(remedy)
	b.sees("h2", "Repaired")
	require.Equal(t, moved, undos.Load() > 0)
	require.Contains(t, w.outcome(sale, "li", purchase.ID), "failed")
	require.Regexp(t, "since concluded.*coupon: compensate branch 02 taken over.*stock: compensate branch 01 succeeded", b.get(transaction).text)
	require.Regexp(t, "operator repair.requested "+sale+" branch: (moved|gone) told by the coupon team", b.get("/sales/"+sale).text)
}
