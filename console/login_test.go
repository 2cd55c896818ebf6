package console_test

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

// lonelyConsole has an API and a DTM that are both down. Its empty search page needs neither.
func lonelyConsole(t *testing.T, token secret.Pair) string {
	down := listen(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	return ownConsole(t, token, down, dtmapi.Client{URL: down + "/api/dtmsvr"})
}

func TestNothingButTheLoginIsOpen(t *testing.T) {
	t.Parallel()
	v := newVisitor(t, lonelyConsole(t, secret.Pair{Current: "right"}))
	for _, token := range []string{"", "wrong", "righ"} {
		require.Equal(t, http.StatusUnauthorized, v.post("/login", "token", token).status)
	}
	for _, path := range []string{"/", "/transactions/g", "/sales", "/sales/s/stats", "/sales/s/audit", "/sales/s/orders.csv", "/search?q=li", "/topics", "/nowhere"} {
		require.Equal(t, "/login", v.get(path).path, path)
	}
	for _, path := range []string{"/retry-all", "/transactions/g/stop", "/new-sale", "/sales/s/audit", "/refunds"} {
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

	_, signature, _ := strings.Cut(cookie.Value, ".")
	past := strconv.FormatInt(time.Now().Unix()-1, 10)
	for value, want := range map[string]int{
		cookie.Value:                              http.StatusOK,
		"9999999999." + signature:                 http.StatusSeeOther,
		past + "." + token.Sign(cookie.Name+past): http.StatusSeeOther,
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
	v, sale, pause := w.visitor(), w.newSale(""), url.Values{"action": {"pause"}}
	for _, headers := range []map[string]string{{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "https://shop.example"}} {
		require.Equal(t, http.StatusForbidden, v.send(http.MethodPost, "/sales/"+sale+"/switch", pause, headers).status)
	}
	require.Contains(t, v.get("/sales/"+sale).text, markup+" open")
	require.Contains(t, v.send(http.MethodPost, "/sales/"+sale+"/switch", pause, map[string]string{"Sec-Fetch-Site": "same-origin"}).text, markup+" paused")
}

func TestEveryPageSaysWhatIsDown(t *testing.T) {
	t.Parallel()
	v := loggedIn(t, lonelyConsole(t, secret.Pair{Current: "token"}), "token")
	for _, path := range []string{"/transactions", "/transactions/g", "/sales", "/sales/s", "/sales/s/audit", "/sales/s/orders.csv", "/search?q=li", "/orders/o", "/refunds", "/topics"} {
		page := v.get(path)
		require.Equal(t, http.StatusServiceUnavailable, page.status, path)
		require.Contains(t, page.text, "502 Bad Gateway", path)
	}
}
