// Package drop_test checks variants, who may buy, and draws, through the API of a running stack.
package drop_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/draw"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) {
	books.Overlap(4)
	stacktest.Main(m)
}

// sale has a limit of one unit unless its terms set another.
type sale struct{ saletest.Sale }

func newSale(t *testing.T, mode batch.Mode, stock int64, terms ...fixture.Term) sale {
	t.Helper()
	t.Parallel()
	return sale{saletest.OneEach(t, stacktest.PackageStack(t), mode, stock, terms...)}
}

func (s sale) path() shopapi.SalePath { return shopapi.SalePath{Sale: s.ID} }

func (s sale) shown() shopapi.Sale {
	s.T.Helper()
	shown, err := s.Stack.Operator.Sale(s.T.Context(), s.ID)
	require.NoError(s.T, err)
	return shown
}

func (s sale) edit(edit shopapi.SaleEdit) error {
	_, err := shopapi.EditSale.Call(s.T.Context(), s.Stack.Operator, shopapi.ToSale[shopapi.SaleEdit]{Sale: s.ID, Body: edit})
	return err
}

func (s sale) restock(key, variant string, units int64) error {
	request := shopapi.RestockRequest{Sale: s.ID, Key: shopapi.Key(key), Body: shopapi.Restock{Variant: variant, Units: units}}
	_, err := shopapi.RestockSale.Call(s.T.Context(), s.Stack.Operator, request)
	return err
}

func (s sale) with(buyer string, held claims.Set) shopapi.Client {
	return s.Stack.Operator.As(buyertoken.SignWith(s.Stack.JWTSecret, buyer, time.Hour, held))
}

// buyAs follows a purchase without a key to its end.
func (s sale) buyAs(buyer shopapi.Client, wish shopapi.NewPurchase) string {
	return fixture.Outcome(buyer.Buy(s.T.Context(), s.ID, "", wish, saletest.Wait))
}

func (s sale) buy(buyer, variant string) string {
	return s.buyAs(s.Stack.Buyer(buyer), shopapi.NewPurchase{Variant: variant})
}

func (s sale) cancel(order string) {
	s.T.Helper()
	_, err := s.Stack.Operator.CancelAny(s.T.Context(), order)
	require.NoError(s.T, err)
}

// awaitVariants waits until the API shows that many units of each variant.
func (s sale) awaitVariants(remaining ...int64) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		var shown []int64
		for _, variant := range s.shown().Variants {
			shown = append(shown, variant.Remaining)
		}
		require.Equal(c, remaining, shown)
	})
}

func code(err error) string { return fixture.Outcome(shopapi.Purchase{Status: "ok"}, err) }

// enterAll makes entries for n buyers, and returns the buyers by their tickets.
func (s sale) enterAll(n int, wish func(int) shopapi.NewPurchase) map[string]string {
	s.T.Helper()
	var mutex sync.Mutex
	buyers := map[string]string{}
	answers := fixture.Crowd(n, func(i int) string {
		buyer := fmt.Sprint(s.ID, "-", i)
		entry, err := s.Enter(s.T.Context(), buyer, wish(i))
		mutex.Lock()
		defer mutex.Unlock()
		buyers[entry.Ticket] = buyer
		return code(err)
	})
	require.Equal(s.T, map[string]int{"ok": n}, answers)
	return buyers
}

func oneUnit(int) shopapi.NewPurchase { return shopapi.NewPurchase{} }

func (s sale) entry(buyer string) shopapi.Entry {
	s.T.Helper()
	entry, err := shopapi.GetOwnEntry.Call(s.T.Context(), s.Stack.Buyer(buyer), s.path())
	require.NoError(s.T, err)
	return entry
}

// awaitWinners waits until that many entries have won, and returns the public list.
func (s sale) awaitWinners(winners int) (list []draw.Result) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		won := 0
		list = nil
		for entry, err := range s.Stack.Operator.As("").DrawResults(s.T.Context(), s.ID) {
			require.NoError(c, err)
			if list = append(list, entry); entry.Status == draw.Won {
				won++
			}
		}
		require.Equal(c, winners, won)
	})
	return list
}

// keepsEveryPromise waits for the independent checker and for the audit to find nothing.
func (s sale) keepsEveryPromise() {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		rows, err := s.Databases().ReadDraws(s.T.Context(), s.ID)
		require.NoError(c, err)
		require.Empty(c, append(append(rows.Bounds(), rows.Pairs()...), rows.Turns()...))
	})
	s.Clean()
}
