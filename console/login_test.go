package console_test

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/console"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
)

// lonelyConsole has an API and a DTM that are both down. Its empty search page needs neither.
func lonelyConsole(t *testing.T, token secret.Pair) string {
	down := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	return ownConsole(t, token, down, dtmapi.Client{URL: down + "/api/dtmsvr"})
}

func TestNothingButTheLoginIsOpen(t *testing.T) {
	t.Parallel()
	v := newVisitor(t, lonelyConsole(t, secret.Pair{Current: "right"}))
	require.Equal(t, http.StatusUnauthorized, v.post("/login", "token", "").status)
	require.Equal(t, http.StatusServiceUnavailable, v.post("/login", "token", "righ").status, "it may be a member's token")
	for _, path := range []string{"/", "/transactions/g", "/sales", "/sales/s/stats", "/sales/s/audit", "/sales/s/orders.csv", "/search?q=li", "/topics", "/nowhere"} {
		require.Equal(t, "/login", v.get(path).path, path)
	}
	for _, path := range []string{"/retry-all", "/transactions/g/stop", "/new-sale", "/sales/s/audit", "/refunds/settle"} {
		require.Contains(t, v.post(path).text, "Nothing was done", path)
	}
	require.Equal(t, "/search", v.post("/login", "token", " 'right'\n", "next", "/search").path)
	v.post("/logout")
	require.Equal(t, "/login", v.get("/search").path)
}

func TestLoginLastsAsLongAsItsTokenOnEveryInstance(t *testing.T) {
	t.Parallel()
	before := lonelyConsole(t, secret.Pair{Current: "old"})
	during := lonelyConsole(t, secret.Pair{Current: "new", Previous: "old"})
	after := lonelyConsole(t, secret.Pair{Current: "new"})
	admitted := func(v visitor) (by []bool) {
		for _, v.url = range []string{before, during, after} { // a cookie goes to every port of its host
			by = append(by, v.get("/search").path == "/search")
		}
		return by
	}
	require.Equal(t, []bool{true, true, false}, admitted(loggedIn(t, before, "old")))
	require.Equal(t, []bool{true, true, false}, admitted(loggedIn(t, during, "old")))
	require.Equal(t, []bool{false, true, true}, admitted(loggedIn(t, during, "new")))
}

func TestCookieIsHiddenFromScriptsAndCannotBeExtended(t *testing.T) {
	t.Parallel()
	token := secret.Pair{Current: "the-token"}
	v := newVisitor(t, lonelyConsole(t, token))
	v.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := v.client.PostForm(v.url+"/login", url.Values{"token": {token.Current}})
	require.NoError(t, err)
	defer response.Body.Close()
	cookie := response.Cookies()[0]
	require.True(t, cookie.HttpOnly)
	require.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
	require.NotContains(t, cookie.Value, token.Current)

	for value, want := range map[string]int{
		cookie.Value:              http.StatusOK,
		"AAAA" + cookie.Value[4:]: http.StatusSeeOther,
		console.Seal(token.Current, token.Current, time.Now().Add(-time.Second)): http.StatusSeeOther,
		console.Seal("", token.Current, time.Now().Add(time.Hour)):               http.StatusSeeOther,
	} {
		require.Equal(t, want, v.send(http.MethodGet, "/search", nil, map[string]string{"Cookie": cookie.Name + "=" + value}).status)
	}
}

func TestLoginLeadsOnlyToTheConsole(t *testing.T) {
	t.Parallel()
	v := newVisitor(t, lonelyConsole(t, secret.Pair{Current: "token"}))
	v.client.CheckRedirect = func(next *http.Request, _ []*http.Request) error {
		require.Equal(t, v.url+"/transactions", next.URL.String())
		return http.ErrUseLastResponse
	}
	for _, next := range []string{"", "https://shop.example", "//shop.example", `/\shop.example`, "/\t/shop.example", `/./\shop.example`} {
		require.Equal(t, http.StatusSeeOther, v.post("/login", "token", "token", "next", next).status)
	}
}

func TestRequestFromAnotherSiteChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	v, sale := w.visitor(), w.newSale("")
	for _, headers := range []map[string]string{{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "https://shop.example"}} {
		require.Equal(t, http.StatusForbidden, v.send(http.MethodPost, "/sales/"+sale+"/pause", nil, headers).status)
	}
	require.Contains(t, v.get("/sales/"+sale).text, markup+" open")
	require.Contains(t, v.send(http.MethodPost, "/sales/"+sale+"/pause", nil, map[string]string{"Sec-Fetch-Site": "same-origin"}).text, markup+" paused")
}

func TestEveryPageSaysWhatIsDown(t *testing.T) {
	t.Parallel()
	v := loggedIn(t, lonelyConsole(t, secret.Pair{Current: "token"}), "token")
	for _, path := range []string{"/transactions", "/transactions/g", "/sales", "/sales/s", "/sales/s/audit", "/sales/s/orders.csv", "/search?q=li", "/orders/o", "/refunds", "/topics", "/staff", "/webhooks", "/orders"} {
		page := v.get(path)
		require.Equal(t, http.StatusServiceUnavailable, page.status, path)
		require.Contains(t, page.text, "502 Bad Gateway", path)
	}
}

func TestAnOutageIsPutIntoWords(t *testing.T) {
	t.Parallel()
	silent := listen(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	b := newBrowser(t, ownConsole(t, secret.Pair{Current: "token"}, silent, dtmapi.Client{URL: silent + "/api/dtmsvr"}))
	b.open("/search")
	b.logIn("token")
	page := b.get("/topics")
	require.Contains(t, page.text, "the orchestrator (DTM) did not answer in time")
	require.NotContains(t, page.text, "context deadline")
}

func TestAnActionAfterTheLoginHasEndedLeadsBackToItsPage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	sale := w.newSale("")
	b := w.browser(w.OperatorToken, "/search")
	for path, button := range map[string]string{"/sales/" + sale: "Pause", "/sales/" + sale + "/close": "End sale"} {
		b.open(path)
		// A page that refreshes would find out first, so its requests are made to hang.
		b.holds(`window.realFetch = fetch, window.fetch = () => new Promise(() => {})`)
		b.holds(`realFetch("/logout", {method: "POST"}).then(() => window.out = true)`)
		b.holds(`window.out`)
		b.press(button)
		b.sees(".banner.warn", "Nothing was done")
		b.logIn(w.OperatorToken)
		require.Equal(t, path, b.page().path)
	}
	require.Equal(t, shopapi.Open, w.sale(sale).Status)
}
