package money_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

func TestFeedAndWebhookTellTheSameStoryOfASale(t *testing.T) {
	stack := stacktest.PackageStack(t)
	var mutex sync.Mutex
	var verifier *standardwebhooks.Webhook
	received := map[string]shopapi.Event{}
	warehouse := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		var event shopapi.Event
		body, err := io.ReadAll(r.Body)
		if assert.NoError(t, err) && assert.NoError(t, verifier.Verify(body, r.Header)) && assert.NoError(t, jsonx.Unmarshal(body, &event)) {
			received[r.Header.Get("webhook-id")] = event
		}
	}))
	defer warehouse.Close()
	func() {
		mutex.Lock()
		defer mutex.Unlock()
		hook, err := shopapi.PutWebhook.Call(t.Context(), stack.Operator, shopapi.WebhookRequest{Name: "warehouse", Body: shopapi.NewWebhook{URL: warehouse.URL}})
		require.NoError(t, err)
		verifier, err = standardwebhooks.NewWebhook(hook.Secret)
		require.NoError(t, err)
	}()
	defer func() {
		_, err := shopapi.DeleteWebhook.Call(t.Context(), stack.Operator, shopapi.NamePath{Name: "warehouse"})
		require.NoError(t, err)
	}()

	s := saletest.New(t, stack, batch.TCC, 10)
	s.Pay(s.Pay(s.Order("pays twice", "")))
	refundedFirst := s.Order("refunded first", "")
	reportRefund(s, refundedFirst, shopapi.RefundReport{Reference: "early", Amount: new(int64(saletest.Price))})
	s.Pay(refundedFirst)
	_, err := stack.Buyer("cancels").Cancel(t.Context(), s.Order("cancels", ""))
	require.NoError(t, err)
	s.Orders.Change("UPDATE orders SET pay_by = NOW() - INTERVAL 1 DAY WHERE id = ?", s.Order("forgets", ""))

	want := []string{
		"sale.created by operator", "order.created by buyer", "order.paid by payment", "order.created by buyer", "order.refunded by payment",
		"order.created by buyer", "order.cancelled by buyer", "order.created by buyer", "order.expired by system",
	}
	var read []shopapi.Event
	var told []string
	for query := (shopapi.EventsQuery{Sale: s.ID, Wait: saletest.Wait}); len(read) < len(want); {
		list, err := shopapi.ListEvents.Call(t.Context(), stack.Operator, query)
		require.NoError(t, err)
		require.NotEmpty(t, list.Items, "after %v", told)
		for _, event := range list.Items {
			read, told = append(read, event), append(told, string(event.Type)+" by "+event.Actor)
		}
		query.Cursor = *list.Next
	}
	require.ElementsMatch(t, want, told)
	s.Eventually(func(c *assert.CollectT) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, event := range read {
			assert.Equal(c, event, received[event.ID])
		}
	})
}
