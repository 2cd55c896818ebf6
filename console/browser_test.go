package console_test

import (
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
)

func TestOperatorRunsASaleWhoseNameIsMarkup(t *testing.T) {
	t.Parallel()
	w, sale := newWorld(t), newID()
	b := newBrowser(t, w.ConsoleURL)
	b.open("/sales")
	b.fill("token", "wrong")
	b.press("Log in")
	b.sees("[role=alert]", "not the operator token")
	b.logIn(w.OperatorToken)
	b.holds(`location.pathname === "/sales" && document.cookie === ""`)

	b.press("New sale")
	for name, text := range map[string]string{"id": sale, "name": markup, "stock": "5", "price": "1999"} {
		b.fill(name, text)
	}
	b.press("Create sale")
	b.sees("h1", markup)
	b.sees("#audit", "Consistent.")
	b.sees("#stock .figure", "5")

	order := w.order(sale, markup)
	w.order(sale, "wang")
	b.sees("#stock .figure", "3")
	b.sees("#rate .note", "2 ordered")
	b.holds(`document.querySelector("#stock .line").getBBox().height > 0`)
	b.press("Run the audit")
	b.sees("#audit .sums", "unpaid2")

	b.press("Pause")
	b.sees("#status", "paused")
	b.press("Resume")
	b.sees("#status", "open")
	b.fill("units", "4")
	b.press("Restock")
	b.sees("#stock .note", "7 of 9")
	b.press("Edit")
	b.fill("price", "2500")
	b.press("Save")
	b.sees(".facts", "2,500")
	b.press("End sale")
	b.sees("#status", "ended")
	require.Equal(t, markup, w.sale(sale).Name)

	b.do(chromedp.EmulateViewport(375, 700))
	for _, path := range []string{
		"/sales", "/sales/" + sale, "/search?q=" + url.QueryEscape(markup), "/orders/" + order.ID, "/transactions/" + order.GID,
	} {
		b.open(path)
		b.sees("main", markup)
		b.holds(`!document.querySelector("main img") && document.documentElement.scrollWidth <= 375`)
	}
}

func TestForceStopSaysWhatItLeavesAndLeadsToTheRepair(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	b, sale := newBrowser(t, w.ConsoleURL), w.newSale(batch.Saga)
	b.open("/")
	b.logIn(w.OperatorToken)
	b.sees("main", "No transactions yet")

	gid, purchase := w.stick(sale, "li")
	b.sees(".banner", "1 stuck") // with no reload
	b.press(gid)
	b.sees(".step.good", "In the stock database: committed")
	b.sees(".step.warn", "next retry")
	b.sees(".step.warn .error", "no reply")
	b.press("Retry now")
	b.sees(".banner", "due for a retry")

	b.press("Force stop")
	b.sees(".aftermath", "The action of branch 01 (stock) has succeeded, and its work stays.")
	b.holds(`!document.querySelector("main form").checkValidity()`)
	b.press("I understand")
	b.press("Force stop")
	b.sees("h1", "stopped")

	w.cut.Delete(sale)
	b.press("audit and repair")
	eventually(t, func() bool { return len(w.audit(sale).Problems) > 0 }) // once the settler has noticed
	b.open("/sales/" + sale + "/audit")
	b.sees(".finding", gid)
	b.press("Repair")
	b.sees("h2", "Repaired")
	ended, err := w.Buyer("li").Purchase(t.Context(), sale, purchase.ID, 30)
	require.NoError(t, err)
	require.Equal(t, shopapi.Ordered, ended.Status)
	require.Empty(t, w.audit(sale).Problems)

	b.open("/transactions/" + gid)
	b.press(gid + ".r")
	b.sees("h1", "succeed")
}

func (w world) audit(sale string) shopapi.Audit {
	audit, err := w.Operator.Audit(w.t.Context(), sale)
	require.NoError(w.t, err)
	return audit
}
