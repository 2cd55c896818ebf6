package drop_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/draw"
	"seckill/internal/loop"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func (s sale) awaitOrder(buyer string) (id string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		id = s.entry(buyer).PurchaseID
		require.NotEmpty(c, id)
	})
	return id
}

func TestEachUnitThatComesBackGoesToTheNextEntrantAndNeverToAPoller(t *testing.T) {
	saletest.InBothModes(t, func(t *testing.T, mode batch.Mode) {
		s := newSale(t, mode, 2, fixture.Draw())
		buyers, before := s.enterAll(7, oneUnit), s.shown()
		assert.Empty(t, before.Draw.Seed)
		assert.Equal(t, "draw_only", s.buy("poller", ""))

		polling, stop := context.WithCancel(t.Context())
		var poller sync.WaitGroup
		poller.Go(func() {
			for n := 0; loop.Sleep(polling, time.Millisecond) == nil; n++ {
				assert.Contains(t, []string{"draw_only", "sold_out"}, s.buy(fmt.Sprint(s.ID, "-poller-", n), ""))
			}
		})
		defer poller.Wait()
		defer stop()
		require.NoError(t, s.DrawNow(t.Context()))
		var ranked []string
		for _, entry := range s.awaitWinners(2) {
			ranked = append(ranked, buyers[entry.Ticket])
		}
		assert.Equal(t, before.Draw.Commitment, draw.Commitment(s.shown().Draw.Seed))
		_, err := s.Enter(t.Context(), "late", shopapi.NewPurchase{})
		assert.Equal(t, "draw_closed", code(err))

		assert.EqualValues(t, 3, s.entry(ranked[4]).Place)
		_, err = shopapi.WithdrawEntry.Call(t.Context(), s.Stack.Buyer(ranked[3]), s.path())
		require.NoError(t, err)
		assert.EqualValues(t, 2, s.entry(ranked[4]).Place)
		s.cancel(s.awaitOrder(ranked[0]))
		s.Orders.Change("UPDATE orders SET pay_by = NOW() - INTERVAL 1 HOUR WHERE id = ?", s.awaitOrder(ranked[2]))
		s.awaitOrder(ranked[4])
		require.NoError(t, s.Stack.Gates.Delete(t.Context(), s.ID))
		require.NoError(t, s.restock("k", "", 1))
		s.awaitOrder(ranked[5])
		s.keepsEveryPromise()

		stop()
		poller.Wait()
		require.NoError(t, s.restock("l", "", 2))
		s.Eventually(func(c *assert.CollectT) {
			require.Equal(c, "ordered", s.buy("poller", ""), "nobody is waiting any more")
		})
		assert.Equal(t, draw.Won, s.entry(ranked[6]).Status)
		s.keepsEveryPromise()
	})
}

func TestThePublicGetsOnlyWhatNoWaitingEntryFits(t *testing.T) {
	s := newSale(t, batch.Saga, 3, fixture.Draw(), fixture.Limit(2), fixture.Variants("wanted", "other"))
	buyers := s.enterAll(3, func(int) shopapi.NewPurchase { return shopapi.NewPurchase{Variant: "wanted", Quantity: new(2)} })
	require.NoError(t, s.DrawNow(t.Context()))
	list := s.awaitWinners(1)
	s.Eventually(func(c *assert.CollectT) { require.Equal(c, "ordered", s.buy("ann", "other")) })
	assert.Equal(t, "ordered", s.buy("ann", "wanted"), "the odd unit is of no use to those who wait for two")
	require.NoError(t, s.restock("k", "wanted", 2))
	assert.Equal(t, "sold_out", s.buy("bo", "wanted"))
	s.awaitOrder(buyers[list[1].Ticket])
	s.keepsEveryPromise()

	s.Eventually(func(c *assert.CollectT) {
		events, err := shopapi.ListEvents.Call(t.Context(), s.Stack.Operator, shopapi.EventsQuery{Sale: s.ID})
		require.NoError(c, err)
		require.True(c, slices.ContainsFunc(events.Items, func(event shopapi.Event) bool { return event.Type == orderapi.EventSaleDrawn }))
	})
	_, err := shopapi.CloseSale.Call(t.Context(), s.Stack.Operator, s.path())
	require.NoError(t, err)
	assert.Equal(t, draw.Lost, s.entry(buyers[list[2].Ticket]).Status)
}

// The share is hypergeometric, with a mean of 16 and a deviation of 3.7. Bounds of 1 and 40 fail a fair draw once in twenty million runs.
func TestScriptsThatEnterFirstAndOftenGetTheirShareAndNoMore(t *testing.T) {
	s := newSale(t, batch.Saga, 160, fixture.Draw())
	const scripts, entrants = 200, 2000
	var tickets map[string]string
	for range 3 {
		again := s.enterAll(scripts, oneUnit)
		require.True(t, tickets == nil || assert.ObjectsAreEqual(tickets, again), "entering again gives no new ticket")
		tickets = again
	}
	s.enterAll(entrants, oneUnit)
	require.NoError(t, s.DrawNow(t.Context()))
	list, share := s.awaitWinners(160), 0
	require.Len(t, list, entrants)
	for _, entry := range list[:160] {
		require.Equal(t, draw.Won, entry.Status)
		if tickets[entry.Ticket] != "" {
			share++
		}
	}
	assert.True(t, 1 <= share && share <= 40, "the scripts got %d of 160 units", share)

	verify := func(arguments ...string) (string, error) {
		command := exec.CommandContext(t.Context(), stacktest.Binary(t), append([]string{"draw", "verify", s.ID, "--url", s.Stack.URL}, arguments...)...)
		command.Env = []string{} // Anyone can do this, with no token.
		output, err := command.CombinedOutput()
		return string(output), err
	}
	output, err := verify("--commitment", s.shown().Draw.Commitment, "--ticket", list[1500].Ticket)
	require.NoError(t, err, output)
	assert.Regexp(t, `(?s)Entries +2000.*Won +160.*rank 1501`, output)
	output, err = verify("--commitment", draw.Commitment("another"))
	assert.Error(t, err, output)
	s.Stock.Change("UPDATE entries SET state = 'won' WHERE sale_id = ? AND ticket = ?", s.ID, list[1999].Ticket)
	output, err = verify()
	assert.Error(t, err)
	assert.Contains(t, output, list[1999].Ticket+" has won, though")
}

func TestADrawSurvivesAWipeAndAKillOfEverythingAndNobodyWinsTwice(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{Instances: map[rig.Role]int{rig.API: 2}, Without: []rig.Role{rig.Console}})
	ctx := t.Context()
	var sales []sale
	for _, mode := range saletest.Modes {
		s := sale{saletest.New(t, stack, mode, 100, fixture.Draw(), fixture.Variants("S", "M"))}
		s.enterAll(500, func(i int) shopapi.NewPurchase { return shopapi.NewPurchase{Variant: []string{"S", "M"}[i%2]} })
		sales = append(sales, s)
	}
	require.NoError(t, stack.WipeRedis(ctx))

	// With the order service frozen, the winners' transactions are caught half done.
	stack.Process(rig.Order).Freeze()
	for _, s := range sales {
		require.NoError(t, s.DrawNow(ctx))
		s.Eventually(func(c *assert.CollectT) {
			require.NotEmpty(c, s.Stock.Column("SELECT id FROM holds WHERE sale_id = ?", s.ID))
		})
	}
	for _, process := range stack.Processes() {
		process.Kill()
	}
	stack.MySQL.Kill()
	require.NoError(t, stack.WipeRedis(ctx))
	stack.Redis.Kill()
	require.NoError(t, stack.MySQL.Start(ctx))
	require.NoError(t, stack.Redis.Start(ctx))
	var starting sync.WaitGroup
	for _, process := range stack.Processes() {
		starting.Go(func() { assert.NoError(t, process.Start(ctx)) })
	}
	starting.Wait()

	for _, s := range sales {
		require.Len(t, s.awaitWinners(200), 500)
		s.keepsEveryPromise()
		assert.Equal(t, []string{"200 200"}, s.Orders.Column("SELECT CONCAT(COUNT(*), ' ', COUNT(DISTINCT buyer)) FROM orders WHERE sale_id = ?", s.ID))
	}
}
