package stocksvc_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/draw"
	"seckill/stock-svc/stockapi"
)

func newDraw(t *testing.T, units int64) *stock {
	t.Helper()
	s := newStock(t, batch.Saga, units)
	s.sale = call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, DrawAt: new(time.Now().Add(time.Hour)), Unused: true})
	return s
}

func (s *stock) entryKey(buyer string) stockapi.EntryKey {
	return stockapi.EntryKey{Sale: s.sale.ID, Buyer: buyer}
}

func (s *stock) enter(buyer string, wish stockapi.Wish) stockapi.EntryReply {
	return call(s, stockapi.Enter, []stockapi.Application{{EntryKey: s.entryKey(buyer), Wish: wish}})[0]
}

func (s *stock) entry(buyer string) stockapi.Entry {
	return call(s, stockapi.ReadEntries, []stockapi.EntryKey{s.entryKey(buyer)})[0].Entry
}

func (s *stock) withdraw(buyer string) stockapi.EntryReply {
	return call(s, stockapi.Withdraw, []stockapi.EntryKey{s.entryKey(buyer)})[0]
}

// enterInOrder makes an entry for each wish, so that they will rank in that order, and returns their buyers.
// It reads the secret seed, as only an operator could.
func (s *stock) enterInOrder(wishes ...stockapi.Wish) (buyers []string) {
	applications := make([]stockapi.Application, len(wishes))
	for i, wish := range wishes {
		buyers = append(buyers, fmt.Sprint("buyer", i))
		applications[i] = stockapi.Application{EntryKey: s.entryKey(buyers[i]), Wish: wish}
	}
	scoreOf, scores := draw.Scorer(s.db.Column("SELECT secret_seed FROM sales")[0]), map[string][]byte{}
	for i, reply := range call(s, stockapi.Enter, applications) {
		require.Nil(s.t, reply.Refusal)
		scores[buyers[i]] = scoreOf(reply.Entry.Ticket)
	}
	slices.SortFunc(buyers, func(a, b string) int { return bytes.Compare(scores[a], scores[b]) })
	for i, buyer := range buyers {
		applications[i].Buyer = buyer
	}
	call(s, stockapi.Enter, applications)
	return buyers
}

func wishes(quantities ...int) (list []stockapi.Wish) {
	for _, quantity := range quantities {
		list = append(list, stockapi.Wish{Quantity: quantity})
	}
	return list
}

// drawNow lets the draw's time come, and returns the buyers who get the first offers.
func (s *stock) drawNow() []string {
	s.db.Change("UPDATE sales SET draw_at = NOW(3) - INTERVAL 1 SECOND")
	return s.advance(stockapi.Progress{})
}

func (s *stock) advance(progress stockapi.Progress) (offered []string) {
	progress.Sale = s.sale.ID
	offers := call(s, stockapi.AdvanceDraw, progress)
	s.sale = offers.Sale
	for _, entry := range offers.Entries {
		offered = append(offered, entry.Buyer)
	}
	return offered
}

// hold takes the units of a buyer's entry, as its purchase would.
func (s *stock) hold(buyer string) stockapi.Key {
	entry := s.entry(buyer)
	purchases := s.batchOf(entry.Variant)
	purchases[0].Purchases = []batch.Purchase{{ID: draw.PurchaseID(entry.Ticket), Buyer: buyer, Quantity: entry.Quantity}}
	require.Equal(s.t, http.StatusOK, s.deliver("g"+buyer, s.do, purchases))
	return stockapi.Keys(purchases)[0]
}
