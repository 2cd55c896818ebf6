package stocksvc_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

func TestASaleStaysUndeliveredUntilTheGateHasItsLatestVersion(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	paused := call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Paused: new(true)})
	call(s, stockapi.ClearSale, stockapi.Delivery{Sale: s.sale.ID, Version: s.sale.Version})
	assert.Equal(t, []stockapi.Sale{paused}, call(s, stockapi.ListUndelivered, nil).Sales)
	assert.Empty(t, call(s, stockapi.ListUndelivered, []string{s.sale.ID}).Sales)
	call(s, stockapi.ClearSale, stockapi.Delivery{Sale: s.sale.ID, Version: paused.Version})
	assert.Empty(t, call(s, stockapi.ListUndelivered, nil).Sales)
}

func TestEachChangeOfASaleWaitsOnceForTheEventLog(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	for range 2 {
		call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Paused: new(true), By: stockapi.Author{Actor: "ann"}})
		call(s, stockapi.Restock, stockapi.Restocking{Sale: s.sale.ID, Key: "k", Units: 1, By: stockapi.Author{Actor: "bo"}})
	}
	var told []string
	var seqs []int64
	for _, change := range call(s, stockapi.ListUndelivered, nil).Changes {
		told, seqs = append(told, string(change.Kind)+" "+change.By.Actor), append(seqs, change.Seq)
	}
	assert.Equal(t, []string{"created ", "paused ann", "restocked bo"}, told)
	call(s, stockapi.ClearChanges, seqs)
	assert.Empty(t, call(s, stockapi.ListUndelivered, nil).Changes)
}

func TestOnlyWhatWasAdmittedAfterTheCloseIsRefused(t *testing.T) {
	eachMode(t, 10, func(t *testing.T, s *stock) {
		closed := call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, Close: true})
		call(s, stockapi.ClearSale, stockapi.Delivery{Sale: s.sale.ID, Version: closed.Version, At: 1000})
		call(s, stockapi.ClearSale, stockapi.Delivery{Sale: s.sale.ID, Version: closed.Version, At: 9000})
		straddling := s.batch("a", "b")
		straddling[0].At, straddling[0].Purchases[1].Delay = 1000, 1
		assert.Equal(t, batch.Refusal{"b": "ended"}, s.refusal("both", straddling))
		straddling[0].Purchases = straddling[0].Purchases[:1]
		assert.Equal(t, http.StatusOK, s.deliver("earlier", s.do, straddling))
	})
}

func TestTheFirstPurchaseFixesSomeTermsAndKeepsTheSale(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	correction := stockapi.Edit{Sale: s.sale.ID, Currency: new("EUR"), Stock: new(int64(4))}
	_, err := stockapi.EditSale.Call(t.Context(), s.client, correction)
	require.True(t, problem.Is(err, problem.Conflict), "the gate has not said that it is unused: %v", err)
	correction.Unused = true
	s.sale = call(s, stockapi.EditSale, correction)
	require.Equal(t, http.StatusOK, s.deliver("g", s.do, s.batch("a")))
	assert.Equal(t, "3/4 a:held", s.rows())

	call(s, stockapi.EditSale, correction) // A repeat changes nothing, so it passes.
	correction.Currency = new("CHF")
	_, err = stockapi.EditSale.Call(t.Context(), s.client, correction)
	assert.ErrorContains(t, err, "currency: cannot change")
	_, err = stockapi.DeleteSale.Call(t.Context(), s.client, stockapi.Deletion{Sale: s.sale.ID})
	assert.True(t, problem.Is(err, problem.Conflict), err)
	lowered := call(s, stockapi.EditSale, stockapi.Edit{Sale: s.sale.ID, PerBuyerLimit: new(2)})
	assert.Equal(t, 9, lowered.Terms().Limit, "queued purchases were admitted under the old limit")
}
