package console_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/seckill-api/shopapi"
)

const shownOnce = `class="secret id">([^<]+)`

func TestARoleSeesAndDoesOnlyWhatItMay(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	order := w.order(w.newSale(""), "li")
	sale, cancel := "/sales/"+order.SaleID, "/orders/"+order.ID+"/cancel"
	adminOnly := []string{
		sale + "/pause", sale + "/edit", sale + "/audit", "/new-sale", "/retry-all",
		"/transactions/g/retry", "/transactions/g/stop", "/topics/subscribe", "/topics/unsubscribe", "/topics/delete", "/staff/add", "/new-webhook",
	}
	for role, forbidden := range map[shopapi.Role][]string{shopapi.Viewer: append([]string{cancel, "/refunds/settle"}, adminOnly...), shopapi.Support: adminOnly} {
		_, token := w.hire(role)
		b, v := w.browser(token, sale), loggedIn(t, w.ConsoleURL, token)
		b.sees(".who", string(role))
		b.holds(`!document.querySelector("main button, main .danger")`)
		require.Equal(t, role == shopapi.Support, v.get("/orders/"+order.ID).link("Cancel order") != "")
		for _, path := range forbidden {
			page := v.post(path, "understood", "on")
			require.Equal(t, http.StatusForbidden, page.status, path)
			require.Contains(t, page.text, "yours is "+string(role))
		}
	}
	require.Equal(t, shopapi.Open, w.sale(order.SaleID).Status)
}

func TestAMembersLoginEndsWhenTheyAreRemoved(t *testing.T) {
	t.Parallel()
	w, name := newWorld(t), "李/"+newID()
	admin := w.visitor()
	require.Regexp(t, "Name must not be one of", admin.submit("/staff/add", "name", "system", "role", "viewer").text)
	token := admin.submit("/staff/add", "name", name, "role", "support").find(t, shownOnce)
	member := loggedIn(t, w.ConsoleURL, token)
	page := member.get("/staff")
	require.Contains(t, page.text, name+" support")
	require.NotContains(t, page.html, token)
	require.NotContains(t, admin.submit("/staff/remove?name="+url.QueryEscape(name)).text, name)
	require.Equal(t, "/login", member.get("/transactions").path)
	for _, refused := range []string{token, w.Token("li"), w.Payments.Token} {
		require.Equal(t, http.StatusUnauthorized, member.post("/login", "token", refused).status)
	}
}

func TestWebhookIsManagedWithoutShowingItsCredentials(t *testing.T) {
	t.Parallel()
	w, name := newWorld(t), newID()
	v, endpoint := w.visitor(), withPassword(listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))+"/hook?key=hidden-key"
	hook, typed := "/webhooks/"+name, []string{"name", name, "url", endpoint, "types", "order.paid"}
	secret := v.submit("/new-webhook", typed...).find(t, shownOnce)
	require.Regexp(t, "^whsec_", secret)
	again := v.submit("/new-webhook", typed...)
	require.Contains(t, again.text, "Name is taken")
	require.NotEqual(t, secret, v.submit(hook+"/rotate").find(t, shownOnce))
	list := v.submit(hook+"/edit", "url", endpoint, "types", "order.expired")
	require.Regexp(t, name+` .*/hook\?xxxxx Events order.expired`, list.text)
	require.NotContains(t, again.html+list.html+v.get(hook+"/edit").html, "hidden-")
	require.Contains(t, v.submit(hook+"/replay", "from", "2040-01-01T00:00").text, "goes on from")
	require.NotContains(t, v.submit(hook+"/delete").text, name)
}

func TestAnyTopicIsSubscribedToOnceAndDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := w.browser(w.OperatorToken, "/search")
	subscriber := withPassword(listen(t, http.NotFoundHandler()))
	require.Contains(t, b.submit("/topics/subscribe", "topic", "t", "url", "mail-server").text, "must start with")
	for _, topic := range []string{markup + " + 1%", ".", ".."} {
		subscribe := func() reply {
			return b.submit("/topics/subscribe", "topic", topic, "url", subscriber, "remark", "mail")
		}
		page, again := subscribe(), subscribe()
		require.Regexp(t, `http://xxxxx@\S+ mail`, page.text)
		require.Equal(t, http.StatusBadRequest, again.status)
		require.Contains(t, again.text, "already subscribed")
		require.NotContains(t, page.html+again.html, "hidden-")
		unsubscribe := page.link("Unsubscribe")
		require.Contains(t, b.submit(unsubscribe).text, topic+" Delete topic… No subscribers")
		require.Equal(t, http.StatusNotFound, b.get(unsubscribe).status)
		require.Contains(t, b.submit(page.link("Delete topic")).text, "No topics")
	}
}
