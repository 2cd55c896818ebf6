package purchase_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

func TestACrowdThatAsksTwiceGetsExactlyTheStock(t *testing.T) {
	eachMode(t, 400, func(t *testing.T, s saletest.Sale) {
		answers := fixture.Crowd(2*1500, func(n int) string { return s.Try(buyer(n/2), "") })
		assert.Equal(t, 400, answers["ordered"], answers)
		assert.Equal(t, 2600, answers["sold_out"]+answers["limit_reached"], answers)
		s.Agree(s.ID, 400)
		assert.Len(t, s.Orders.Column("SELECT DISTINCT buyer FROM orders WHERE sale_id = ?", s.ID), 400)
	})
}

func TestTheLastUnitGoesToOneOfAHundred(t *testing.T) {
	eachMode(t, 1, func(t *testing.T, s saletest.Sale) {
		assert.Equal(t, map[string]int{"ordered": 1, "sold_out": 99}, fixture.Crowd(100, func(n int) string { return s.Try(buyer(n), "") }))
		s.Agree(s.ID, 1)
	})
}

func TestAPurchaseBeforeTheStartTakesNothing(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s saletest.Sale) {
		assert.Equal(t, "not_started", s.Try("li", "key"))
		s.AwaitRemaining(10)
		_, err := s.Stack.Operator.EditSale(t.Context(), s.ID, shopapi.SaleEdit{StartsAt: new(time.Now().Add(200 * time.Millisecond))})
		require.NoError(t, err)
		require.Eventually(t, func() bool { return s.Try("li", "key") == "ordered" }, books.Patience, 100*time.Millisecond)
		s.Agree(s.ID, 1)
	}, func(terms *shopapi.NewSale) { terms.StartsAt = new(time.Now().Add(time.Hour)) })
}

func TestBuyersWithLikeNamesEachSeeTheirOwnOrder(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s saletest.Sale) {
		names, orders := []string{"Li", "li", "li ", "lǐ", "李", "FAILURE", "ONGOING", `a|1|"}`}, map[string]string{}
		for _, name := range names {
			orders[name] = s.Order(name, "one key for all")
		}
		s.Agree(s.ID, len(names))
		for _, name := range names {
			client := s.Stack.Buyer(name)
			listed, err := shopapi.ListOwnPurchases.Call(t.Context(), client, shopapi.SalePage{Sale: s.ID})
			require.NoError(t, err)
			require.Len(t, listed.Items, 1)
			for owner, id := range orders {
				_, orderErr := shopapi.GetOwnOrder.Call(t.Context(), client, shopapi.OrderPath{ID: id})
				_, purchaseErr := client.Purchase(t.Context(), s.ID, id, 0)
				assert.Equal(t, []bool{owner == name, owner == name}, []bool{orderErr == nil, purchaseErr == nil}, "%q reads %q", name, owner)
			}
		}
	})
}

func TestAWinnerWhoRepeatsTheRequestGetsThePurchaseAndNotSoldOut(t *testing.T) {
	eachMode(t, 1, func(t *testing.T, s saletest.Sale) {
		won := s.Order("li", "key")
		for n := range 5 {
			require.Equal(t, "sold_out", s.Try(buyer(n), ""), "this sets the sold-out flag")
			assert.Equal(t, won, s.Order("li", "key"))
		}
		assert.Equal(t, "key_reused", fixture.Outcome(s.Stack.Buyer("li").Buy(t.Context(), s.ID, "key", shopapi.NewPurchase{AddressID: "elsewhere"}, 0)))
		s.Agree(s.ID, 1)
	})
}

func TestTheLargestMetadataFitsItsTransactions(t *testing.T) {
	eachMode(t, 30, func(t *testing.T, s saletest.Sale) {
		metadata := map[string]string{}
		for n := range 10 {
			metadata[fmt.Sprint("note", n)] = strings.Repeat("<", 256) // DTM stores six bytes for each
		}
		assert.Equal(t, map[string]int{"ordered": 30}, fixture.Crowd(30, func(n int) string {
			return fixture.Outcome(s.Stack.Buyer(buyer(n)).Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Metadata: metadata}, wait))
		}))
		order, err := s.Stack.Operator.FindOrder(t.Context(), s.Agree(s.ID, 30)[0])
		require.NoError(t, err)
		assert.Equal(t, metadata, order.Metadata)
	})
}
