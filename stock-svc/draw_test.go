package stocksvc_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/draw"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/stock-svc/stockapi"
)

func TestTheSeedStaysSecretUntilTheEntriesHaveClosed(t *testing.T) {
	s := newDraw(t, 1)
	s.enterInOrder(wishes(1)...)
	secret := s.db.Column("SELECT secret_seed FROM sales")[0]
	assert.Empty(t, s.advance(stockapi.Progress{}))
	assert.Empty(t, call(s, stockapi.DueDraws, rpc.None{}))
	assert.NotContains(t, string(jsonx.Marshal([]any{s.sale, call(s, stockapi.ListUndelivered, nil)})), secret)
	assert.Equal(t, draw.Commitment(secret), s.sale.Commitment)

	s.drawNow()
	assert.Equal(t, secret, s.sale.Seed)
	s.db.Change("UPDATE sales SET draw_at = NOW() + INTERVAL 1 HOUR") // This is how an instance with a slow clock sees it.
	assert.Equal(t, problem.DrawClosed, s.enter("late", stockapi.Wish{Quantity: 1}).Refusal.Code)
}

func TestATicketOutlastsAChangeAndAWithdrawalAndFixesTheSale(t *testing.T) {
	s := newDraw(t, 1)
	ticket := s.enter("li", stockapi.Wish{Quantity: 1}).Entry.Ticket
	assert.Equal(t, draw.Withdrawn, s.withdraw("li").Entry.Status)
	wish := stockapi.Wish{Quantity: 2, AddressID: "home", Metadata: map[string]string{"gift": "yes"}}
	s.enter("li", wish)
	assert.Equal(t, stockapi.Entry{Wish: wish, Ticket: ticket, Status: draw.Entered}, s.entry("li"))
	assert.EqualValues(t, 1, call(s, stockapi.GetSale, s.sale.ID).Entries)

	for _, edit := range []stockapi.Edit{{Currency: new("CHF")}, {NoDraw: true}, {Price: new(s.sale.Price + 1)}, {PerBuyerLimit: new(s.sale.PerBuyerLimit - 1)}} {
		edit.Sale, edit.Unused = s.sale.ID, true
		_, err := stockapi.EditSale.Call(t.Context(), s.client, edit)
		assert.True(t, problem.Is(err, problem.Conflict), err)
	}
	_, err := stockapi.DeleteSale.Call(t.Context(), s.client, stockapi.Deletion{Sale: s.sale.ID})
	assert.True(t, problem.Is(err, problem.Conflict), err)
	postponed := call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, DrawAt: new(time.Now().Add(2 * time.Hour))})
	assert.Equal(t, s.sale.Commitment, postponed.Commitment)
}

func TestAnEntryThatDoesNotFitIsPassedOverAndKeepsItsPlace(t *testing.T) {
	s := newDraw(t, 3)
	buyers := s.enterInOrder(wishes(2, 2, 1, 1)...)
	require.Equal(t, []string{buyers[0], buyers[2]}, s.drawNow())
	first := s.hold(buyers[0])
	require.Equal(t, []string{buyers[0], buyers[2]}, s.advance(stockapi.Progress{}), "a held offer's units count once")
	assert.Equal(t, problem.Conflict, s.withdraw(buyers[2]).Refusal.Code)
	s.hold(buyers[2])
	assert.Empty(t, s.advance(stockapi.Progress{Won: []string{buyers[0], buyers[2]}}))
	assert.Empty(t, call(s, stockapi.DueDraws, rpc.None{}))
	assert.EqualValues(t, 1, s.entry(buyers[1]).Place)

	call(s, stockapi.Move, []stockapi.Movement{{Key: first, To: stockapi.Released}})
	assert.Equal(t, []string{s.sale.ID}, call(s, stockapi.DueDraws, rpc.None{}))
	assert.Equal(t, []string{buyers[1]}, s.advance(stockapi.Progress{}))
	call(s, stockapi.Restock, stockapi.Restocking{Sale: s.sale.ID, Key: "k", Units: -1, Free: 2})
	assert.Equal(t, []string{buyers[3]}, s.advance(stockapi.Progress{}), "an offer whose units are withdrawn holds up nobody")
	s.advance(stockapi.Progress{Lost: []string{buyers[3]}})
	assert.Equal(t, map[string]int{"": 2}, s.sale.SmallestWaiting)
	s.withdraw(buyers[1])
	assert.Empty(t, call(s, stockapi.GetSale, s.sale.ID).SmallestWaiting)
}

func TestPlacesAndWinnersFollowTheSeedInEachVariant(t *testing.T) {
	s := newDraw(t, 1)
	s.giveVariants(30, 5)
	buyers := s.enterInOrder(slices.Repeat([]stockapi.Wish{{Variant: "v0", Quantity: 1}, {Variant: "v1", Quantity: 1}}, 300)...)
	var winners []string
	var waiting []stockapi.EntryKey
	for i, buyer := range buyers {
		if i/2 < []int{30, 5}[i%2] {
			winners = append(winners, buyer)
		} else if i != 100 {
			waiting = append(waiting, s.entryKey(buyer))
		}
	}
	require.Equal(t, winners, s.drawNow())
	s.withdraw(buyers[100])
	for range 2 { // The second reading must not go by what the first has remembered.
		places := map[string]int64{}
		for _, reply := range call(s, stockapi.ReadEntries, waiting) {
			places[reply.Entry.Variant]++
			require.Equal(t, places[reply.Entry.Variant], reply.Entry.Place)
		}
		call(s, stockapi.Withdraw, waiting[len(waiting)-200:len(waiting)-100])
		waiting = slices.Delete(waiting, len(waiting)-200, len(waiting)-100)
	}

	query, listed := stockapi.ResultQuery{Sale: s.sale.ID, Page: page.Request{Limit: 250}}, []draw.Result{}
	for next := new(""); next != nil; {
		query.Page.Cursor = *next
		list := call(s, stockapi.ListResults, query)
		listed, next = append(listed, list.Items...), list.Next
	}
	require.Len(t, listed, len(buyers))
	assert.Equal(t, draw.Result{Ticket: s.entry(buyers[100]).Ticket, Variant: "v0", Quantity: 1, Status: draw.Withdrawn}, listed[100])
	call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Close: true})
	assert.Equal(t, draw.Lost, s.entry(buyers[200]).Status)
}

func TestABlockedOrErasedBuyerLosesAndTheBlockOutlastsTheErasure(t *testing.T) {
	s := newDraw(t, 1)
	buyers := s.enterInOrder(wishes(1, 1, 1)...)
	block := call(s, stockapi.SetBlock, stockapi.Block{Buyer: buyers[0], Blocked: true})
	assert.Equal(t, draw.Lost, s.entry(buyers[0]).Status)
	call(s, stockapi.Erase, stockapi.Erasure{Buyer: buyers[0], Pseudonym: "x0"})
	assert.Equal(t, problem.NotEligible, s.enter(buyers[0], stockapi.Wish{Quantity: 1}).Refusal.Code)

	require.Equal(t, buyers[1:2], s.drawNow())
	_, err := stockapi.Erase.Call(t.Context(), s.client, stockapi.Erasure{Buyer: buyers[1], Pseudonym: "x1"})
	assert.True(t, problem.Is(err, problem.Conflict), err)
	s.hold(buyers[1])
	s.advance(stockapi.Progress{Won: buyers[1:2]})
	s.db.Change("UPDATE holds SET state = 'sold'") // An erasure waits until the order is paid or has ended.
	call(s, stockapi.Erase, stockapi.Erasure{Buyer: buyers[1], Pseudonym: "x1"})
	call(s, stockapi.Erase, stockapi.Erasure{Buyer: buyers[2], Pseudonym: "x2"})
	assert.Equal(t, []string{"x0 lost", "x1 won", "x2 lost"}, s.db.Column("SELECT CONCAT(buyer, ' ', state) FROM entries ORDER BY buyer"))
	assert.Equal(t, []string{"x1", ""}, s.db.Column("SELECT buyer FROM holds UNION ALL SELECT buyer FROM blocks"))

	lifted := call(s, stockapi.SetBlock, stockapi.Block{Buyer: buyers[0]})
	assert.Equal(t, []stockapi.Block{{Digest: block.Digest, Seq: lifted.Seq}}, call(s, stockapi.BlocksSince, block.Seq))
}
