package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

func TestSearchLeadsFromAnyIDToTheTransaction(t *testing.T) {
	t.Parallel()
	w, buyer, reference := newWorld(t), "李 "+newID(), "pay/"+newID()
	v, sale := w.visitor(), w.newSale("")
	order, other := w.order(sale, buyer), w.order(sale, buyer+" ")
	_, err := w.Payments.Pay(t.Context(), order.ID, reference, order.Amount)
	require.NoError(t, err)
	for _, text := range []string{buyer, order.ID, reference, " " + reference + "\t", order.GID} {
		page := v.get("/search?q=" + url.QueryEscape(text))
		require.Equal(t, http.StatusOK, page.status, text)
		require.Contains(t, page.text, order.GID, text)
		require.NotContains(t, page.text, other.ID, text)
	}
	require.Contains(t, v.get("/search?q="+url.QueryEscape(buyer+" ")).text, other.ID)
	require.Contains(t, v.get("/orders/"+order.ID).text, "applied "+reference)
	for _, text := range []string{newID(), "..", "a/b?c", "\xff"} {
		require.Contains(t, v.get("/search?q="+url.QueryEscape(text)).text, "Nothing has this id", text)
	}
}

func TestAFailedPurchaseIsFoundByItsBuyerItsIDAndItsPayment(t *testing.T) {
	t.Parallel()
	w, buyer, reference := newWorld(t), newID(), newID()
	b, sale := w.browser(w.OperatorToken, "/search"), w.newSale("")
	failed := w.refusedPurchase(sale, buyer)
	require.Regexp(t, failed.ID+" +"+sale+" +"+buyer+" +1 +limit_reached", w.succeeds("order", "failed", "--buyer", buyer))
	_, err := w.Payments.Pay(t.Context(), failed.ID, reference, 1999)
	require.Error(t, err)
	for _, path := range []string{"/search?q=" + buyer, "/search?q=" + reference, "/search?q=" + failed.ID, "/orders/" + failed.ID} {
		require.Contains(t, b.get(path).text, "failed "+failed.ID+" "+sale+" "+buyer+" 1 limit reached", path)
	}
	require.Contains(t, b.get("/search?q="+reference).text, reference+" "+failed.ID+" $19.99")
}

// overpay reports a payment of the wrong amount, whose refund is then due.
func (w world) overpay(order shopapi.Order, reference string) {
	_, err := w.Payments.Pay(w.t.Context(), order.ID, reference, 129_900)
	require.True(w.t, problem.Is(err, problem.RefundDue), err)
}

func TestTheSecondToMarkARefundLearnsWhoWasFirst(t *testing.T) {
	t.Parallel()
	w, reference := newWorld(t), markup+"\n"+newID()
	name, token := w.hire(shopapi.Support)
	first, second := w.browser(token, "/search"), w.browser(w.OperatorToken, "/search")
	order := w.order(w.newSale(""), "li")
	w.overpay(order, reference)
	form := first.get("/orders/" + order.ID).link("Mark refunded")
	require.Contains(t, second.get(form).text, "Has $1,299.00 been sent back?")
	page := first.submit(form, "reason", "sent by hand")
	require.Regexp(t, "recorded as made.*Refunded by "+name+".*"+name+" payment.refunded .* sent by hand", page.text)
	page = second.send()
	require.Equal(t, http.StatusConflict, page.status)
	require.Regexp(t, name+`" already marked this payment refunded at 20\d\d-.* CST`, page.text)
}

// It has a stack of its own, because it counts the refunds that are due.
func TestRefundsKeepTheirPlaceAndAnEmptiedPageLeadsToTheFirst(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	b, order := w.browser(w.OperatorToken, "/search"), w.order(w.newSale(""), "li")
	for i := range 52 {
		w.overpay(order, fmt.Sprint("due-", i))
	}
	second := b.get("/refunds").link("Next page")
	page := b.submit(b.get(second).link("Mark refunded"))
	require.Contains(t, page.query, "cursor=")
	require.Equal(t, 1, strings.Count(page.text, "Mark refunded"))
	b.submit(page.link("Mark refunded"))
	require.Equal(t, 50, strings.Count(b.get(second).text, "Mark refunded"))
}

func TestSupportExtendsCancelsAndRefundsUnderItsOwnName(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	name, token := w.hire(shopapi.Support)
	v, sale := loggedIn(t, w.ConsoleURL, token), w.newSale("")
	unpaid, paid := "/orders/"+w.order(sale, "li").ID, w.order(sale, "wang")
	tomorrow := time.Now().UTC().AddDate(0, 0, 1).Format(time.DateOnly)
	require.Contains(t, v.submit(unpaid+"/extend", "pay_by", tomorrow+"T09:30").text, "Pay by "+tomorrow+" 09:30:00 UTC")
	require.Contains(t, v.submit(unpaid+"/cancel", "reason", "asked by phone").text, name+" order.cancelled status: unpaid → cancelled asked by phone")
	require.Equal(t, http.StatusConflict, v.post(unpaid+"/cancel").status)

	require.Contains(t, w.visitor().submit("/orders/"+paid.ID+"/payment", "reference", newID()).text, "The order is paid")
	refund := "/orders/" + paid.ID + "/refund"
	mine, colleagues := append(v.open(refund), "amount", "5"), append(v.open(refund), "amount", "5")
	for range 2 { // as a double click sends it
		require.Contains(t, v.post(refund, mine...).text, "Amount $19.99 Refunded $5.00")
	}
	require.Contains(t, v.post(refund, colleagues...).text, "a refund has been recorded since you opened this form")
	require.Contains(t, v.get("/sales/"+sale).text, "Revenue $14.99 Paid $19.99 Refunded $5.00")
	require.Contains(t, v.submit(refund).text, paid.ID+" refunded")
	require.Contains(t, v.get("/events?type=order.refunded&sale="+sale).text, name+" order.refunded "+paid.ID)
}

func TestSupportBlocksABuyerAndLetsThemBack(t *testing.T) {
	t.Parallel()
	w, buyer := newWorld(t), "李/"+newID()+" "
	name, token := w.hire(shopapi.Support)
	v, sale := loggedIn(t, w.ConsoleURL, token), w.newSale("")
	w.order(w.newSale(""), buyer)
	require.Contains(t, v.submit(v.get("/search?q="+url.QueryEscape(buyer)).link("Block buyer"), "reason", "a bot").text, "The buyer is blocked")
	_, err := w.Buyer(buyer).Buy(t.Context(), sale, "", shopapi.NewPurchase{}, 0)
	require.True(t, problem.Is(err, problem.NotEligible), err)
	blocks := v.get("/blocks")
	require.Contains(t, blocks.text, name+" a bot")
	v.submit(blocks.link("Unblock"))
	w.order(sale, buyer)
}

func TestAnAdminErasesABuyerOnceTheirOrderHasEnded(t *testing.T) {
	t.Parallel()
	w, buyer := newWorld(t), newID()
	v, order := w.visitor(), w.order(w.newSale(""), buyer)
	erase := v.get("/search?q=" + buyer).link("Erase buyer")
	require.Equal(t, http.StatusConflict, v.submit(erase, "understood", "on").status)
	v.submit("/orders/" + order.ID + "/cancel")
	require.Contains(t, v.submit(erase, "understood", "on").text, "the pseudonym that their orders")
	eventually(t, func() bool {
		return !strings.Contains(v.get("/orders/"+order.ID).html+v.get("/transactions/"+order.GID).html, buyer)
	})
}
