package shop_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func events(s saletest.Sale, types ...orderapi.EventType) []shopapi.Event {
	s.T.Helper()
	list, err := shopapi.ListEvents.Call(s.T.Context(), s.Stack.Operator, shopapi.EventsQuery{Sale: s.ID, Types: types})
	require.NoError(s.T, err)
	return list.Items
}

func TestEachChangeIsLoggedWithWhoMadeItAndWhy(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 2), t.Context()
	name, member := hire(t, s.Stack, shopapi.Admin)
	member.Reason = "the buyer rang: 50% & 坏了"
	_, err := member.Refund(ctx, s.Pay(s.OrderAs("li")), true)
	require.NoError(t, err)
	_, err = s.As("wu").Cancel(ctx, s.OrderAs("wu"))
	require.NoError(t, err)
	_, err = member.Switch(ctx, s.ID, "pause")
	require.NoError(t, err)

	why := name + " " + member.Reason
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var logged []string
		for _, event := range events(s, orderapi.EventOrderPaid, orderapi.EventOrderRefunded, orderapi.EventOrderCancelled, orderapi.EventSaleCreated, orderapi.EventSaleChanged) {
			logged = append(logged, fmt.Sprint(event.Type, " ", event.Actor, " ", event.Reason))
		}
		require.ElementsMatch(c, []string{
			"sale.created operator ", "order.paid payment ", "order.refunded " + why, "order.cancelled buyer ", "sale.changed " + why,
		}, logged)
	}, patience, poll)
}

func TestFeedWaitsForTheNextEventAndGoesOnFromItsCursor(t *testing.T) {
	s, ctx := saletest.OneEach(t, sharedStack(t), batch.Saga, 1), t.Context()
	id := s.OrderAs("li")
	query := shopapi.EventsQuery{Order: id, Wait: 30}
	first, err := shopapi.ListEvents.Call(ctx, s.Stack.Operator, query)
	require.NoError(t, err)
	require.Len(t, first.Items, 1)

	paying := time.AfterFunc(100*time.Millisecond, func() { _, _ = s.Stack.Payments.Pay(ctx, id, id, price) })
	defer paying.Stop()
	query.Request = page.Request{Cursor: *first.Next}
	second, err := shopapi.ListEvents.Call(ctx, s.Stack.Operator, query)
	require.NoError(t, err)
	require.Len(t, second.Items, 1)
	require.Equal(t, orderapi.EventOrderPaid, second.Items[0].Type)
}
