package console_test

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
)

func TestOperatorRunsASaleWhoseNameIsMarkup(t *testing.T) {
	t.Parallel()
	w, sale := newWorld(t), newID()
	b := newBrowser(t, w.ConsoleURL)
	b.open("/sales")
	b.fill("token", "wrong")
	b.press("Log in")
	b.sees("[role=alert]", "neither a staff token nor")
	b.fits("login")
	b.logIn(w.OperatorToken)
	b.holds(`location.pathname === "/sales" && document.cookie === "seckill_zone=Asia/Shanghai"`)

	b.press("New sale")
	for name, text := range map[string]string{"id": sale, "name": markup, "stock": "five", "price": "19.99", "starts_at": "2020-11-11T20:00"} {
		b.fill(name, text)
	}
	b.sees("#past:not([hidden])", "in the past")
	b.press("Create sale")
	b.sees(".mistake", "must be a whole number")
	b.fits("new-sale")
	b.fill("stock", "5")
	b.press("Create sale")
	b.sees("h1", markup)
	b.sees(".facts", "2020-11-11 20:00:00 CST")
	require.Equal(t, "12:00", w.sale(sale).StartsAt.UTC().Format("15:04"))
	b.sees("#audit", "Consistent.")
	b.sees("#stock .figure", "5")

	w.order(sale, markup)
	w.order(sale, "wang")
	b.sees("#rate .note", "2 ordered")
	b.sees("#audit .sums", "unpaid2") // with no click
	b.press("Restock")
	b.fill("units", "4")
	b.press("Restock")
	b.sees("#stock .note", "7 of 9")
	b.holds(`JSON.parse(sessionStorage.getItem(location.pathname + "/stats"))[0].stock === 5 && document.querySelector("#stock .line").getBBox().height > 0`)
	b.press("Edit")
	b.fill("price", "2,500")
	b.press("Save")
	b.sees(".facts", "$2,500.00")
	b.open("/zone?back=/sales/" + sale)
	b.fill("name", "America/New_York")
	b.press("Save")
	b.sees(".facts", "2020-11-11 07:00:00 EST")
	b.press("End sale")
	b.sees("h1", "End the sale")
	b.press("End sale")
	b.sees("#status", "ended")
}

func TestTwoOperatorsOnOneSaleSeeEachOthersActions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sale := w.newSale("")
	name, token := w.hire(shopapi.Admin)
	first, second := w.browser(w.OperatorToken, "/sales/"+sale), w.browser(token, "/sales/"+sale)
	// The second click of a double click lands on the next page, at the same place.
	pause, err := chromedp.Run(first.ctx, chromedp.Evaluate[float64](`document.querySelector("#switch button").getBoundingClientRect().x`))
	require.NoError(t, err)
	first.press("Pause")
	first.sees("#notice", "You paused the sale")
	first.holds(fmt.Sprintf(`(e => e.disabled && e.getBoundingClientRect().x === %v)(document.querySelector("#switch button"))`, pause))

	second.sees("#status", "paused")
	second.fill("reason", "false alarm")
	second.press("Resume")
	first.sees("#status", "open")
	first.holds(`!document.querySelector("#notice")`)
	first.sees("#history", name)
	first.sees("#history", "false alarm")

	second.open("/sales")
	second.sees("#sales", sale)
	w.order(sale, "li")
	second.holds(fmt.Sprintf(`[...document.querySelectorAll("tr")].some(row => row.textContent.includes(%q) && row.textContent.includes("9 of 10"))`, sale))
}

func TestAPageSaysWhenItIsNotUpdating(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sale := w.newSale("")
	target, err := url.Parse(w.ConsoleURL)
	require.NoError(t, err)
	var hanging, noAudits atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(target)
	b := newBrowser(t, listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hanging.Load() || noAudits.Load() && strings.HasSuffix(r.URL.Path, "/audit") {
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	})))
	b.open("/sales/" + sale)
	b.logIn(w.OperatorToken)
	b.sees("#audit", "Consistent.")
	noAudits.Store(true)
	w.order(sale, "li")
	b.holds(`document.querySelector("main").innerText.includes("Out of date.") && !document.querySelector("main").innerText.includes("Consistent.")`)

	b.holds(`getSelection().selectAllChildren(document.querySelector("h1")) ?? true`)
	_, err = w.Operator.Switch(t.Context(), sale, "pause")
	require.NoError(t, err)
	b.sees("#not-live:not([hidden])", "text is selected")
	b.holds(`getSelection().empty() ?? true`)
	b.sees("#status", "paused")

	hanging.Store(true)
	b.sees("#not-live:not([hidden])", "no answer")
	b.holds(`document.querySelector("#charts.frozen")`)
	hanging.Store(false)
	b.holds(`document.querySelector("#not-live").hidden && !document.querySelector("#charts.frozen")`)
}
