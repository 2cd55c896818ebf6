package shop_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

type delivery struct {
	header http.Header
	body   []byte
}

func (d delivery) signedWith(secret any) bool {
	verifier, err := standardwebhooks.NewWebhook(secret.(string))
	return err == nil && verifier.Verify(d.body, d.header) == nil
}

func TestWebhookIsSignedThroughARotationAndCanBeReplayed(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	deliveries := make(chan delivery, 16)
	warehouse := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var event struct {
			Data shopapi.Order `json:"data"`
		}
		if jsonx.Unmarshal(body, &event) == nil && event.Data.SaleID == s.ID { // other tests share the stack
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
	b, path, terms, began := newBrowser(t, s.Stack), "/v1/admin/webhooks/"+s.ID, `{"url":"`+warehouse.URL+`","types":["order.paid"]}`, time.Now()
	first := b.send(s.Stack.OperatorToken, "PUT "+path, terms).is(http.StatusCreated).field("secret")
	require.Nil(t, b.send(s.Stack.OperatorToken, "PUT "+path, terms).is(http.StatusOK).field("secret"))
	require.NotContains(t, string(b.send(s.Stack.OperatorToken, "GET /v1/admin/webhooks", "").is(http.StatusOK).body), "whsec_")

	s.Pay(s.OrderAs("li"))
	paid := next()
	require.True(t, paid.signedWith(first))
	require.Equal(t, events(s, orderapi.EventOrderPaid)[0].ID, paid.header.Get("webhook-id"))

	second := b.send(s.Stack.OperatorToken, "POST "+path+"/rotate", "").is(http.StatusOK).field("secret")
	b.send(s.Stack.OperatorToken, "POST "+path+"/replay", `{"from":"`+began.Format(time.RFC3339)+`"}`).is(http.StatusOK)
	again := next()
	require.Equal(t, paid.header.Get("webhook-id"), again.header.Get("webhook-id"))
	require.True(t, first != second && again.signedWith(first) && again.signedWith(second))
	b.send(s.Stack.OperatorToken, "DELETE "+path, "").is(http.StatusOK)
}
