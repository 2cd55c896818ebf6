package shop_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (s sale) events(types ...orderapi.EventType) []shopapi.Event {
	s.t.Helper()
	list, err := shopapi.ListEvents.Call(s.t.Context(), s.Operator, shopapi.EventsQuery{Sale: s.id, Types: types})
	require.NoError(s.t, err)
	return list.Items
}

func TestEachChangeIsLoggedWithWhoMadeItAndWhy(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 2, shopapi.NewSale{}), t.Context()
	name, member := hire(t, s.Rig, shopapi.Admin)
	member.Reason = "the buyer rang: 50% & 坏了"
	_, err := member.Refund(ctx, s.paidOrder("li"), true)
	require.NoError(t, err)
	_, err = s.as("wu").Cancel(ctx, s.order("wu"))
	require.NoError(t, err)
	_, err = member.Switch(ctx, s.id, "pause")
	require.NoError(t, err)

	why := name + " " + member.Reason
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var logged []string
		for _, event := range s.events(orderapi.EventOrderPaid, orderapi.EventOrderRefunded, orderapi.EventOrderCancelled, orderapi.EventSaleCreated, orderapi.EventSaleChanged) {
			logged = append(logged, fmt.Sprint(event.Type, " ", event.Actor, " ", event.Reason))
		}
		require.ElementsMatch(c, []string{
			"sale.created operator ", "order.paid payment ", "order.refunded " + why, "order.cancelled buyer ", "sale.changed " + why,
		}, logged)
	}, patience, poll)
}

func TestFeedWaitsForTheNextEventAndGoesOnFromItsCursor(t *testing.T) {
	s, ctx := newSale(t, sharedStack(t), 1, shopapi.NewSale{}), t.Context()
	id := s.order("li")
	query := shopapi.EventsQuery{Order: id, Wait: 30}
	first, err := shopapi.ListEvents.Call(ctx, s.Operator, query)
	require.NoError(t, err)
	require.Len(t, first.Items, 1)

	paying := time.AfterFunc(100*time.Millisecond, func() { _, _ = s.Payments.Pay(ctx, id, id, price) })
	defer paying.Stop()
	query.Request = page.Request{Cursor: *first.Next}
	second, err := shopapi.ListEvents.Call(ctx, s.Operator, query)
	require.NoError(t, err)
	require.Len(t, second.Items, 1)
	require.Equal(t, orderapi.EventOrderPaid, second.Items[0].Type)
}

type delivery struct {
	header http.Header
	body   []byte
}

func (d delivery) signedWith(secret any) bool {
	verifier, err := standardwebhooks.NewWebhook(secret.(string))
	return err == nil && verifier.Verify(d.body, d.header) == nil
}

func TestWebhookIsSignedThroughARotationAndCanBeReplayed(t *testing.T) {
	s := newSale(t, sharedStack(t), 1, shopapi.NewSale{})
	deliveries := make(chan delivery, 16)
	warehouse := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var event struct {
			Data shopapi.Order `json:"data"`
		}
		if jsonx.Unmarshal(body, &event) == nil && event.Data.SaleID == s.id { // other tests share the stack
			deliveries <- delivery{r.Header, body}
		}
	}))
	t.Cleanup(warehouse.Close)
	next := func() delivery {
		select {
		case d := <-deliveries:
			return d
		case <-time.After(patience):
			require.FailNow(t, "no delivery")
			return delivery{}
		}
	}
	b, path, terms, began := newBrowser(t, s.Rig), "/v1/admin/webhooks/"+s.id, `{"url":"`+warehouse.URL+`","types":["order.paid"]}`, time.Now()
	first := b.send(s.OperatorToken, "PUT "+path, terms).is(http.StatusCreated).field("secret")
	require.Nil(t, b.send(s.OperatorToken, "PUT "+path, terms).is(http.StatusOK).field("secret"))
	require.NotContains(t, string(b.send(s.OperatorToken, "GET /v1/admin/webhooks", "").is(http.StatusOK).body), "whsec_")

	s.paidOrder("li")
	paid := next()
	require.True(t, paid.signedWith(first))
	require.Equal(t, s.events(orderapi.EventOrderPaid)[0].ID, paid.header.Get("webhook-id"))

	second := b.send(s.OperatorToken, "POST "+path+"/rotate", "").is(http.StatusOK).field("secret")
	b.send(s.OperatorToken, "POST "+path+"/replay", `{"from":"`+began.Format(time.RFC3339)+`"}`).is(http.StatusOK)
	again := next()
	require.Equal(t, paid.header.Get("webhook-id"), again.header.Get("webhook-id"))
	require.True(t, first != second && again.signedWith(first) && again.signedWith(second))
	b.send(s.OperatorToken, "DELETE "+path, "").is(http.StatusOK)
}
