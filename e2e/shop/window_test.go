package shop_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func TestReadsWithoutAToken(t *testing.T) {
	stack := ownStack(t, rig.Options{Without: []rig.Role{rig.Console}})
	visitor, b := stack.Operator.As(""), newBrowser(t, stack)

	t.Run("show changes at once, however many are watching", func(t *testing.T) {
		s, ctx := saletest.OneEach(t, stack, batch.Saga, 1), t.Context()
		watch := func() (last shopapi.Sale) {
			for range 40 {
				sale, err := visitor.Sale(ctx, s.ID)
				require.NoError(t, err)
				last = sale
			}
			return last
		}
		first := func() shopapi.SaleStatus {
			sale, err := visitor.Sale(ctx, s.ID)
			require.NoError(t, err)
			return sale.Status
		}
		earlier := watch().Now
		purchase, err := s.As("li").Buy(ctx, s.ID, "", shopapi.NewPurchase{}, 0)
		require.NoError(t, err)
		require.Equal(t, shopapi.SoldOut, first())
		watch()
		_, err = s.Stack.Operator.Switch(ctx, s.ID, "pause")
		require.NoError(t, err)
		require.Equal(t, shopapi.Paused, first())
		require.True(t, watch().Now.After(earlier))

		_, err = s.As("li").Purchase(ctx, s.ID, purchase.ID, 30)
		require.NoError(t, err)
		_, err = s.As("li").Cancel(ctx, purchase.ID)
		require.NoError(t, err)
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			sale, err := visitor.Sale(ctx, s.ID)
			require.NoError(c, err)
			require.Equal(c, int64(1), sale.Remaining)
		}, patience, poll)

		require.Equal(t, "public, max-age=0, s-maxage=1", b.send("", "GET /v1/sales/"+s.ID, "").header.Get("Cache-Control"))
		require.Equal(t, "public, max-age=0, s-maxage=1", b.send("", "GET /v1/sales", "").header.Get("Cache-Control"))
		require.Empty(t, b.send("", "GET /v1/sales/none", "").is(http.StatusNotFound).header.Get("Cache-Control"))
	})

	t.Run("page through every sale of a status once", func(t *testing.T) {
		var upcoming []string
		var creating errgroup.Group
		creating.SetLimit(16)
		for n := range 260 { // more than the server remembers in one piece
			id, terms := fmt.Sprintf("list-%03d", n), shopapi.NewSale{Name: "Teapot", Stock: new(int64(1)), Price: new(int64(1))}
			if n%3 == 0 {
				upcoming, terms.StartsAt = append(upcoming, id), new(time.Now().Add(time.Hour))
			}
			creating.Go(func() error {
				_, err := stack.Operator.CreateSale(t.Context(), id, terms)
				return err
			})
		}
		require.NoError(t, creating.Wait())
		for _, limit := range []int{1, 7, len(upcoming), 1000} {
			var listed []string
			for next := new(""); next != nil; {
				list, err := shopapi.ListSales.Call(t.Context(), visitor, shopapi.SalesQuery{Status: shopapi.Upcoming, Request: page.Request{Limit: limit, Cursor: *next}})
				require.NoError(t, err)
				require.NotEmpty(t, list.Items)
				listed, next = append(listed, page.Map(list, func(s shopapi.Sale) string { return s.ID }).Items...), list.Next
			}
			require.Equal(t, upcoming, listed)
		}
		b.send("", "GET /v1/sales?status=soon", "").refuses(problem.Invalid, "status: must be one of")
	})
}
