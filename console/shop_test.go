package console_test

import (
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

func (w world) sale(id string) shopapi.Sale {
	sale, err := w.Operator.Sale(w.t.Context(), id)
	require.NoError(w.t, err)
	return sale
}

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

func TestRefundThatIsDueIsListedUntilItIsMade(t *testing.T) {
	t.Parallel()
	w, reference := newWorld(t), markup+newID()
	v, order := w.visitor(), w.order(w.newSale(""), "li")
	_, err := w.Payments.Pay(t.Context(), order.ID, reference, 5)
	require.True(t, problem.Is(err, problem.RefundDue))
	require.Contains(t, v.get("/refunds").text, reference+" "+order.ID)
	page := v.post("/refunds", "reference", reference)
	require.Contains(t, page.text, "recorded as made")
	require.NotContains(t, page.text, reference)
}

func TestSaleFormNamesAMistakeAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	w, id := newWorld(t), newID()
	v := w.visitor()
	typed := []string{"id", " " + id, "name", "Boots", "stock", "1,000", "price", " 1999 ", "starts_at", "2040-11-11 20:00+08:00"}
	for _, mistake := range [][3]string{
		{"price", "19.99", "price: must be a whole number"}, {"price", "19,99", "price: must be a whole number"}, {"stock", "-1", "stock:"},
		{"starts_at", "2040-11-11 20:00", "has no time zone"}, {"id", "", "id: is required"}, {"id", "a b", "letters, digits"},
	} {
		page := v.post("/new-sale", append(slices.Clone(typed), mistake[0], mistake[1])...)
		require.Equal(t, http.StatusBadRequest, page.status, mistake)
		require.Contains(t, page.text, mistake[2])
		require.Contains(t, page.html, `value="Boots"`)
	}
	require.Equal(t, "/sales/"+id, v.post("/new-sale", typed...).path)
	sale := w.sale(id)
	require.EqualValues(t, 1000, sale.Stock)
	require.Equal(t, time.Date(2040, 11, 11, 12, 0, 0, 0, time.UTC), sale.StartsAt.UTC())
}

func TestEditUndoesNobodyElsesAndRestockCountsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	v, sale := w.visitor(), w.newSale("")
	_, err := w.Operator.EditSale(t.Context(), sale, shopapi.SaleEdit{Price: new(int64(5))})
	require.NoError(t, err)
	v.post("/sales/"+sale+"/edit", "name", "Boots", "old_name", markup, "price", "1999", "old_price", "1999", "starts_at", "as it was", "old_starts_at", "as it was")
	for range 2 {
		require.Contains(t, v.post("/sales/"+sale+"/restock", "key", "one-form", "units", "7").text, "The stock was changed")
	}
	require.Equal(t, http.StatusConflict, v.post("/sales/"+sale+"/restock", "key", "another", "units", "-100").status)
	now := w.sale(sale)
	require.Equal(t, []any{"Boots", int64(5), int64(17)}, []any{now.Name, now.Price, now.Stock})
}

func TestExportHoldsTheOrders(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	order := w.order(w.newSale(""), "li")
	require.Contains(t, w.visitor().get("/sales/"+order.SaleID+"/orders.csv").html, order.ID+",")
}

func TestTopicIsSubscribedToAndDeleted(t *testing.T) {
	t.Parallel()
	w, topic, subscriber := newWorld(t), markup+" "+newID(), listen(t, http.NotFoundHandler())
	v := w.visitor()
	change := func(action, address string) reply {
		return v.post("/topics", "action", action, "topic", topic, "url", address, "remark", "mail")
	}
	require.Contains(t, change("subscribe", "mail-server").text, "url: must start with")
	require.Contains(t, change("subscribe", subscriber).text, subscriber+" mail")
	require.Contains(t, change("subscribe", subscriber).text, "this url exists")
	require.Contains(t, change("unsubscribe", subscriber).text, topic+" Delete topic… No subscribers")
	require.NotContains(t, change("delete", "").text, topic)
}
