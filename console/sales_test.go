package console_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
)

func TestSaleFormNamesEveryMistakeAtOnceAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	w, id := newWorld(t), newID()
	b := w.browser(w.OperatorToken, "/search")
	typed := []string{"id", " " + id, "name", "Boots", "stock", "1,000", "price", "20", "starts_at", "2040-11-11T20:00"}
	page := b.submit("/new-sale", append(slices.Clone(typed), "id", "", "price", "19,99", "stock", "-1", "ends_at", "2040-11-11T19:00")...)
	require.Equal(t, http.StatusBadRequest, page.status)
	require.Regexp(t, `Id is required.*Stock must be at least 0.*Price must be an amount like 19.99.*Ends \(Asia/Shanghai\) must be after the start`, page.text)
	require.Contains(t, page.html, `value="Boots"`)
	page = b.submit("/new-sale", append(slices.Clone(typed), "per_buyer_limit", "9,000,000", "pay_within_seconds", "9,000,000")...)
	require.Regexp(t, `Limit per buyer must be.*Seconds to pay must be`, page.text)
	page = b.submit("/new-sale", append(slices.Clone(typed), "draw_at", "2040-11-11T19:00")...)
	require.Contains(t, page.text, "2040-11-11 19:00:00 CST is not after “Starts”, 2040-11-11 20:00:00 CST")
	require.NotRegexp(t, `(?i)starts_at|draw_at`, page.text)
	require.Contains(t, b.submit("/new-sale", append(slices.Clone(typed), "id", "a b")...).text, "letters, digits")

	require.Contains(t, b.submit("/new-sale", typed...).text, "The sale was created")
	sale := w.sale(id)
	require.Equal(t, []int64{1000, 2000}, []int64{sale.Stock, sale.Price})
	require.Equal(t, time.Date(2040, 11, 11, 12, 0, 0, 0, time.UTC), sale.StartsAt.UTC())
	require.Contains(t, b.submit("/sales/"+id+"/edit", "starts_at", "2020-01-01T00:00").text, "Its start is in the past")
}

func TestAnEndedSaleIsNeitherCreatedAgainNorRestocked(t *testing.T) {
	t.Parallel()
	w, id := newWorld(t), newID()
	b, typed := w.browser(w.OperatorToken, "/search"), []string{"id", id, "name", "Boots", "stock", "5", "price", "20"}
	require.NotEmpty(t, b.submit("/new-sale", typed...).link("Restock"))
	require.Empty(t, b.submit("/sales/"+id+"/close").link("Restock"))
	require.Equal(t, http.StatusConflict, w.visitor().post("/sales/"+id+"/restock", "key", "k", "units", "1").status)
	require.Regexp(t, "already exists.*Nothing was created.*Boots ended", b.submit("/new-sale", typed...).text)
	require.Contains(t, b.submit("/new-sale", append(typed, "stock", "6")...).text, `Id is taken by the sale "Boots"`)
	require.Contains(t, b.submit("/sales/"+id+"/delete").text, "The sale was deleted")
	require.Equal(t, http.StatusNotFound, b.get("/sales/"+id).status)
}

func TestEditUndoesNobodyElsesAndRestockCountsOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	v, sale := w.visitor(), w.newSale("")
	opened := v.open("/sales/" + sale + "/edit")
	_, err := w.Operator.EditSale(t.Context(), sale, shopapi.SaleEdit{Price: new(int64(5))})
	require.NoError(t, err)
	require.Contains(t, v.post("/sales/"+sale+"/edit", opened...).text, "You changed nothing")
	v.post("/sales/"+sale+"/edit", append(opened, "name", "Boots", "per_buyer_limit", "3", "mode", "tcc", "reason", "the buyer asked")...)
	for range 2 {
		require.Contains(t, v.post("/sales/"+sale+"/restock", "key", "one-form", "units", "7").text, "The stock was changed")
	}
	require.Equal(t, http.StatusConflict, v.post("/sales/"+sale+"/restock", "key", "another", "units", "-100").status)
	now := w.sale(sale)
	require.Equal(t, []any{"Boots", int64(5), int64(17), 3, "tcc"}, []any{now.Name, now.Price, now.Stock, now.PerBuyerLimit, string(now.Mode)})
	eventually(t, func() bool {
		return strings.Contains(v.get("/sales/"+sale).text, "per buyer limit: 1 → 3 the buyer asked")
	})

	w.order(sale, "li")
	page := v.submit("/sales/"+sale+"/edit", "mode", "saga")
	require.Equal(t, http.StatusConflict, page.status)
	require.Equal(t, http.StatusConflict, v.submit("/sales/"+sale+"/delete").status)
}

func TestExportHoldsTheOrders(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	order := w.order(w.newSale(""), "li")
	require.Contains(t, w.visitor().get("/sales/"+order.SaleID+"/orders.csv").html, order.ID+",")
}

func TestAnExportThatIsCutHalfwayFailsInTheBrowser(t *testing.T) {
	t.Parallel()
	api := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("an,order\r\n", 10_000))
		panic(http.ErrAbortHandler)
	}))
	b := newBrowser(t, ownConsole(t, secret.Pair{Current: "token"}, api, dtmapi.Client{}))
	b.open("/search")
	b.logIn("token")
	b.holds(`fetch("/sales/s/orders.csv").then(r => (window.began = r.ok, r.text())).then(() => window.ended = "whole", () => window.ended = "cut")`)
	b.holds(`window.began && window.ended === "cut"`)
}

func TestVariantsRulesAndADrawAreSetAndChanged(t *testing.T) {
	t.Parallel()
	w, id := newWorld(t), newID()
	v, edit := w.visitor(), "/sales/"+id+"/edit"
	typed := []string{
		"id", id, "name", "Boots", "price", "129", "unlisted", "on", "starts_at", "2040-01-02T00:00", "draw_at", "2040-01-03T00:00",
		"requires", `{"region": "eu"}`, "early_start", "2040-01-01T00:00", "early_access", `{"tier": "member"}`,
	}
	require.Contains(t, v.submit("/new-sale", append(typed, "variants", "42 | 5\r\n43 | many")...).text, "line 2: the stock must be a whole number")
	page := v.submit("/new-sale", append(typed, "variants", "42 | 5\r\n43 | 1,000 | 1,390.50 | EU 43")...)
	require.Regexp(t, `public list no Only for {"region":"eu"} Early access 2040-01-01.*Draw at 2040-01-03.*\$129.00 5 of 5 43 EU 43 \$1,390.50 1,000 of 1,000`, page.text)
	require.Contains(t, v.get("/sales").text, "Boots unlisted "+id)
	require.Contains(t, v.submit(edit).text, "You changed nothing")
	require.Contains(t, v.submit("/sales/"+id+"/restock", "variant", "42", "units", "2").text, "7 of 7")
	v.submit(edit, "price", "99", "unlisted", "", "draw_at", "", "requires", "", "early_start", "", "early_access", "")
	sale := w.sale(id)
	require.Equal(t, []any{true, int64(9900), int64(139050)}, []any{sale.Listed, sale.Variants[0].Price, sale.Variants[1].Price})
	require.True(t, sale.DrawAt == nil && sale.EarlyAccess == nil && len(sale.Requires) == 0)
	eventually(t, func() bool { return strings.Contains(v.get("/sales/"+id).text, "listed: false → true") })
	require.Regexp(t, `requires region: eu → none variants 42 price: \$129.00 → \$99.00.*variants 42 stock: 5 → 7`, v.get("/sales/"+id).text)
}

func TestExtendingASaleMovesOnlyTheDeadlinesOfItsUnpaidOrders(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sale := w.newSale("")
	unpaid, paid, elsewhere := w.order(sale, "li"), w.order(sale, "wang"), w.order(w.newSale(""), "li")
	_, err := w.Payments.Pay(t.Context(), paid.ID, newID(), paid.Amount)
	require.NoError(t, err)
	name, token := w.hire(shopapi.Admin)
	b, day := w.browser(token, "/sales/"+sale), time.Now().AddDate(0, 0, 2).Format(time.DateOnly)
	extend := b.page().link("Extend unpaid orders")
	require.Contains(t, b.submit(extend, "pay_by", day+"T09:30", "reason", "the provider is down").text, "The unpaid orders have the new deadline")
	require.Regexp(t, "Pay by "+day+" 09:30:00 CST.*"+name+" order.extended pay by: .* the provider is down", b.get("/orders/"+unpaid.ID).text)
	for _, before := range []shopapi.Order{paid, elsewhere} {
		after, err := w.Operator.FindOrder(t.Context(), before.ID)
		require.NoError(t, err)
		require.Equal(t, before.PayBy, after.PayBy)
	}
	require.Contains(t, b.submit(extend, "pay_by", day+"T08:00").text, "No order changed")
}
