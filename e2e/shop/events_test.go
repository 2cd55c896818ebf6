package shop_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
