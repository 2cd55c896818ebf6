package upgrade_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/stacktest"
)

// In the release, a buyer named "orn" makes the gate's script fail halfway. Purchases of another sale in
// the same call have taken their units by then, and never reach the queue.
func TestPurchasesThatTheReleaseStrandedAreNamedAndRepaired(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	today := stacktest.Binary(t)
	s.serve(release(t, version01))
	sale, neighbour := s.open("damaged", "saga", 0, nil), s.open("neighbour", "saga", 0, nil)
	for _, built := range []string{sale, neighbour} {
		_, reply := s.send(request{sale: built, buyer: "first"}, 30)
		require.Equal(t, "ordered", reply["status"])
	}
	victims := map[string]request{}
	for round := 0; len(victims) == 0; round++ {
		require.Less(t, round, 100, "the release did no damage")
		for _, r := range s.sendBesideOrn(sale, neighbour, round) {
			_, reply := s.send(r, 30)
			require.Equal(t, "ordered", reply["status"])
			if id := reply["id"].(string); len(s.Orders.Column("SELECT id FROM orders WHERE id = ?", id)) == 0 {
				victims[id] = r
			}
		}
	}

	s.serve(today)
	var named []string
	audit := s.admin(http.MethodGet, "/sales/"+sale+"/audit", nil)
	require.Equal(t, false, audit["consistent"], audit)
	for _, problem := range audit["problems"].([]any) {
		if finding := problem.(object); finding["kind"] == "stranded" {
			for _, id := range finding["purchases"].([]any) {
				named = append(named, id.(string))
			}
		}
	}
	assert.ElementsMatch(t, slices.Collect(maps.Keys(victims)), named, audit)

	s.admin(http.MethodPost, "/sales/"+sale+"/repair", nil)
	orders := len(s.Orders.Column("SELECT id FROM orders WHERE sale_id = ?", sale))
	s.expectClean(sale, orders)
	_, shown := s.call("", http.MethodGet, "/v1/sales/"+sale, "", nil)
	assert.EqualValues(t, stock-orders, shown["remaining"])

	for id, r := range victims {
		if _, reply := s.send(r, 30); reply["status"] == "ordered" {
			orders++
			assert.NotEmpty(t, s.Orders.Column("SELECT id FROM orders WHERE id = ?", id), "its buyer is told of an order")
		}
	}
	s.expectClean(sale, orders)
	_, reply := s.send(request{sale: neighbour, buyer: "orn"}, 30)
	assert.Equal(t, "ordered", reply["status"])
	s.expectClean(neighbour, 2)
}

// sendBesideOrn sends purchases of sale while Redis is paused, so that they share a call with one of orn's in neighbour.
func (s *shop) sendBesideOrn(sale, neighbour string, round int) (sent []request) {
	require.NoError(s.t, s.redis().ClientPause(s.t.Context(), 500*time.Millisecond).Err())
	var requests sync.WaitGroup
	for n := range 8 {
		r := request{sale: sale, buyer: fmt.Sprint("buyer-", round, "-", n), key: "key"}
		sent = append(sent, r)
		requests.Go(func() { s.send(r, 0) })
	}
	time.Sleep(100 * time.Millisecond) // if orn still comes first, the next round tries again
	requests.Go(func() { s.send(request{sale: neighbour, buyer: "orn"}, 0) })
	requests.Wait()
	return sent
}
