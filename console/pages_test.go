package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/seckill-api/shopapi"
)

// longID is as long as a sale's id can be.
func longID() string { return newID() + "-limited-sneaker-drop-autumn-2030-emea_members-wave-2" }

// allFit opens each page, and checks that it is not an error and fits.
func (b *browser) allFit(paths map[string]string) {
	b.t.Helper()
	for name, path := range paths {
		page := b.get(path)
		require.Equal(b.t, http.StatusOK, page.status, "%s: %s", name, page.text)
		b.fits(name)
	}
}

func TestEveryPageFitsADeskAndAPhone(t *testing.T) {
	t.Parallel()
	w, sale, ctx := newFaultyWorld(t), longID(), t.Context()
	_, err := w.Operator.CreateSale(ctx, sale, shopapi.NewSale{
		Name: markup + " Limited Edition", Stock: new(int64(1_250_000)), Price: new(int64(1_299_900)), PerBuyerLimit: new(3), Mode: batch.Saga,
	})
	require.NoError(t, err)
	buyer, hook, member := "auth0|"+strings.Repeat(newID(), 5), longID(), "maria.fernandez-castellanos@support.shop.example"
	order, unpaid, due := w.order(sale, buyer), "/orders/"+w.order(sale, buyer).ID, "pi_3"+newID()+newID()+"x"
	_, err = w.Payments.Pay(ctx, order.ID, "pi_4"+newID()+newID()+"x", order.Amount)
	require.NoError(t, err)
	w.overpay(order, due)
	w.refusedPurchase(w.newSale(""), buyer)
	gid, _ := w.stick(sale, "li")

	b := w.browser(w.OperatorToken, "/staff")
	token := b.submit("/staff/add", "name", member, "role", "admin").find(t, shownOnce)
	b.fits("new-token")
	endpoint := listen(t, http.NotFoundHandler()) + strings.Repeat("/hooks", 20)
	b.submit("/new-webhook", "name", hook, "url", endpoint)
	b.fits("new-secret")
	v, ofBuyer := loggedIn(t, w.ConsoleURL, token), "?buyer="+url.QueryEscape(buyer)
	const reason = "The box came dented, and the customer has sent photographs. " + markup
	v.submit("/orders/"+order.ID+"/refund", "amount", "1,000", "reason", reason)
	v.submit("/transactions/"+gid+"/retry", "reason", reason)
	v.submit("/buyers/block"+ofBuyer, "reason", reason)
	topics := v.submit("/topics/subscribe", "topic", strings.Repeat(newID(), 6), "url", endpoint, "remark", reason)

	b = w.browser(token, "/sales/"+sale)
	b.sees("#audit", "Stock database")
	b.fits("sale")
	sale, paid, hook := "/sales/"+sale, "/orders/"+order.ID, "/webhooks/"+hook
	b.allFit(map[string]string{
		"sales": "/sales", "edit": sale + "/edit", "restock": sale + "/restock", "close": sale + "/close", "extend-sale": sale + "/extend",
		"delete-sale": sale + "/delete", "audit": sale + "/audit",
		"orders": "/orders", "order": paid, "refund": paid + "/refund", "cancel": unpaid + "/cancel", "extend": unpaid + "/extend", "payment": unpaid + "/payment",
		"refunds": "/refunds", "settle": "/refunds/settle?reference=" + due, "search": "/search?q=" + url.QueryEscape(buyer),
		"blocks": "/blocks", "block": "/buyers/block" + ofBuyer, "unblock": "/buyers/unblock" + ofBuyer, "erase": "/buyers/erase" + ofBuyer,
		"transactions": "/transactions", "transaction": "/transactions/" + order.GID, "retry-all": "/retry-all",
		"topics": "/topics", "subscribe": "/topics/subscribe", "unsubscribe": topics.link("Unsubscribe"), "delete-topic": topics.link("Delete topic"),
		"staff": "/staff", "add-member": "/staff/add", "remove-member": "/staff/remove?name=" + member, "events": "/events", "zone": "/zone",
		"webhooks": "/webhooks", "new-webhook": "/new-webhook", "edit-webhook": hook + "/edit", "rotate": hook + "/rotate", "replay": hook + "/replay",
		"delete-webhook": hook + "/delete",
	})
	require.Equal(t, http.StatusNotFound, b.get("/nowhere").status)
	b.fits("error")
}

func TestADrawShowsItsEntriesAndEachBuyersOwn(t *testing.T) {
	t.Parallel()
	w, sale, ctx := newWorld(t), longID(), t.Context()
	const variant = "eu-43.5_wide-fit_midnight-navy"
	_, err := w.Operator.CreateSale(ctx, sale, shopapi.NewSale{
		Name: "Boots", Price: new(int64(129_900)), DrawAt: new(time.Now().Add(time.Hour)),
		Variants: []shopapi.NewVariant{{ID: variant, Stock: new(int64(2)), Name: "EU 43.5, wide fit, midnight navy", SKU: "BT-2030-AW-0435-W-MIDNIGHTNAVY"}},
	})
	require.NoError(t, err)
	var entry shopapi.Entry
	for i := range 3 {
		entry, err = shopapi.Enter.Call(ctx, w.Buyer(fmt.Sprint("li", i)), shopapi.ToSale[shopapi.NewPurchase]{Sale: sale, Body: shopapi.NewPurchase{Variant: variant}})
		require.NoError(t, err)
	}
	b := w.browser(w.OperatorToken, "/sales/"+sale)
	b.sees(".facts", "Entries3")
	require.Contains(t, b.get("/search?q=li2&sale="+sale).text, "entered Ticket "+entry.Ticket)
	b.fits("search-entry")
	_, err = w.Operator.EditSale(ctx, sale, shopapi.SaleEdit{DrawAt: new(time.Now())})
	require.NoError(t, err)
	v := w.visitor()
	eventually(t, func() bool { return strings.Count(v.get("/sales/"+sale+"/draw").text, " won ") == 2 })
	page := b.get("/sales/" + sale)
	b.fits("sale-drawn")
	require.Contains(t, b.get(page.link("The draw")).text, entry.Ticket+" "+variant)
	b.fits("draw")
}
