package drop_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/page"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

var (
	human  = claims.Set{"human": true}
	member = claims.Set{"human": true, "tier": []any{"newsletter", "member"}}
)

func membersFirst(terms *shopapi.NewSale) {
	terms.Requires, terms.StartsAt = human, new(time.Now().Add(time.Hour))
	terms.EarlyAccess = &claims.EarlyAccess{StartsAt: time.Now().Add(-time.Minute), Requires: claims.Set{"tier": "member"}}
}

func (s sale) setBlock(route shopapi.Route[shopapi.BuyerPath, shopapi.Block], buyer string) {
	s.T.Helper()
	_, err := route.Call(s.T.Context(), s.Stack.Operator, shopapi.BuyerPath{Buyer: buyer})
	require.NoError(s.T, err)
}

func TestMembersBuyFirstAndOthersAreToldWhyNot(t *testing.T) {
	s := newSale(t, batch.Saga, 1, membersFirst)
	assert.Equal(t, "not_eligible", s.buyAs(s.with("script", claims.Set{"tier": "member"}), shopapi.NewPurchase{}))
	first, err := s.with("ann", member).Buy(t.Context(), s.ID, "key", shopapi.NewPurchase{}, saletest.Wait)
	require.Equal(t, "ordered", fixture.Outcome(first, err))
	assert.Equal(t, "sold_out", s.buyAs(s.with("bo", member), shopapi.NewPurchase{}))
	assert.Equal(t, "not_started", s.buyAs(s.with("cy", human), shopapi.NewPurchase{}))

	replay, err := s.with("ann", nil).Buy(t.Context(), s.ID, "key", shopapi.NewPurchase{}, 0)
	require.NoError(t, err)
	assert.Equal(t, first, replay, "a pass that has lapsed does not hide a purchase from its buyer")
	require.NoError(t, s.edit(shopapi.SaleEdit{StartsAt: new(time.Now().Add(-time.Hour))}))
	assert.Equal(t, "sold_out", s.buyAs(s.with("cy", human), shopapi.NewPurchase{}))
	assert.Equal(t, "not_eligible", s.buy("script", ""))
}

func TestTheSameRulesHoldForEntries(t *testing.T) {
	s := newSale(t, batch.Saga, 1, membersFirst, fixture.Draw())
	enter := func(buyer string, held claims.Set) string {
		_, err := shopapi.Enter.Call(t.Context(), s.with(s.ID+buyer, held), shopapi.ToSale[shopapi.NewPurchase]{Sale: s.ID})
		return code(err)
	}
	s.setBlock(shopapi.BlockBuyer, s.ID+"di")
	assert.Equal(t, []string{"not_eligible", "not_started", "ok", "not_eligible"}, []string{enter("ann", nil), enter("bo", human), enter("cy", member), enter("di", member)})
	require.NoError(t, s.edit(shopapi.SaleEdit{StartsAt: new(time.Now().Add(-time.Hour))}))
	require.NoError(t, s.DrawNow(t.Context()))
	s.awaitWinners(1)
}

func TestAnUnlistedSaleIsOpenOnlyToThoseWhoKnowItsID(t *testing.T) {
	s := newSale(t, batch.Saga, 1, func(terms *shopapi.NewSale) { terms.Listed = new(false) })
	all := page.Request{Limit: page.MaxLimit}
	isIn := func(list page.List[shopapi.Sale], err error) bool {
		require.NoError(t, err)
		return slices.ContainsFunc(list.Items, func(listed shopapi.Sale) bool { return listed.ID == s.ID })
	}
	assert.False(t, isIn(shopapi.ListSales.Call(t.Context(), s.Stack.Operator, shopapi.SalesQuery{Request: all})))
	assert.True(t, isIn(shopapi.ListAllSales.Call(t.Context(), s.Stack.Operator, all)))
	assert.Equal(t, "ordered", s.buy("ann", ""))
	require.NoError(t, s.edit(shopapi.SaleEdit{Listed: new(true)}))
	assert.True(t, isIn(shopapi.ListSales.Call(t.Context(), s.Stack.Operator, shopapi.SalesQuery{Request: all})))
}

func TestRulesAndBlocksHoldAtOnceOnEveryInstanceAndAfterAWipe(t *testing.T) {
	t.Parallel()
	stack := stacktest.Stack(t, rig.Options{Instances: map[rig.Role]int{rig.API: 2}, Without: []rig.Role{rig.Console}})
	s := sale{saletest.New(t, stack, batch.Saga, 100, fixture.Limit(100))}
	everywhere := func(expected, buyer string, held claims.Set) {
		t.Helper()
		for _, instance := range stack.Processes(rig.API) {
			client := s.with(buyer, held)
			client.URL = instance.URLs[rig.API]
			assert.Equal(t, expected, s.buyAs(client, shopapi.NewPurchase{}))
		}
	}
	const blocked = "a/b é"
	everywhere("ordered", blocked, nil)
	require.NoError(t, s.edit(shopapi.SaleEdit{Requires: &human}))
	s.setBlock(shopapi.BlockBuyer, blocked)
	for range 2 {
		everywhere("not_eligible", blocked, human)
		everywhere("not_eligible", "bo", nil)
		everywhere("ordered", "bo", human)
		require.NoError(t, stack.WipeRedis(t.Context()))
	}
	everywhere("not_eligible", blocked, human)
	s.setBlock(shopapi.UnblockBuyer, blocked)
	require.NoError(t, s.edit(shopapi.SaleEdit{Requires: &claims.Set{}}))
	everywhere("ordered", blocked, nil)
	s.AwaitEvent(orderapi.EventBuyerBlocked, stockapi.DigestOf(blocked))
	s.AwaitEvent(orderapi.EventBuyerUnblocked, stockapi.DigestOf(blocked))
}
