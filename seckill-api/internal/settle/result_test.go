package settle_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/lab/faults"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// exhaustLimit has the order database believe that the buyer has an order already.
func (f *fixture) exhaustLimit(buyer string) {
	f.Orders.Change("INSERT INTO orders (id, sale_id, buyer, quantity, unit_price, currency, status, gid, pay_within) VALUES (?, ?, ?, 1, 0, '', 'paid', 'old', 1)",
		"old"+f.sale, f.sale, buyer)
	f.Orders.Change("INSERT INTO buyer_units VALUES (?, ?, 1, 1)", f.sale, buyer)
	f.Stock.Change("INSERT INTO holds (sale_id, buyer, id, quantity, state, hash, gid, at) VALUES (?, ?, ?, 1, 'sold', '', 'old', 0)", f.sale, buyer, "old"+f.sale)
	f.Stock.Change("UPDATE sales SET total = total + 1 WHERE id = ?", f.sale)
}

func TestARefusalFailsOnlyThePurchaseAtFault(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li", "wu")
		f.exhaustLimit("li")
		f.settle(sealed)
		assert.Equal(t, []string{"limit_reached", "ordered"}, f.told("li", "wu"))
		f.Agree(f.sale, 2)

		sealed = f.seal("xu", "ye")
		f.leave(1)
		f.settle(sealed)
		assert.Equal(t, []string{"ordered", "sold_out"}, f.told("xu", "ye"))
		f.Agree(f.sale, 3)
	})
}

func TestTheUnitOfARefusedPurchaseServesTheNextInItsBatch(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li", "wu")
		f.exhaustLimit("li")
		f.leave(1)
		f.settle(sealed)
		assert.Equal(t, []string{"limit_reached", "ordered"}, f.told("li", "wu"))
		f.Agree(f.sale, 2)
	})
}

func TestABranchThatNamesNobodyHasItsCulpritFoundByNarrowing(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		picky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if op := r.URL.Query().Get("op"); (op == "action" || op == "try") && bytes.Contains(body, []byte(`"buyer":"bad"`)) {
				w.WriteHeader(http.StatusConflict)
			}
			_, _ = io.WriteString(w, `{"refusal":{}}`)
		}))
		defer picky.Close()
		f.flows.Added = map[string]string{"bad": picky.URL}
		sealed := f.seal("a", "b", "bad", "c", "d")
		for lot := range sealed.Purchases.All() {
			lot.Terms.Branches = []string{"bad"}
		}
		f.settle(sealed)
		assert.Equal(t, []string{"ordered", "ordered", batch.Refused, "ordered", "ordered"}, f.told("a", "b", "bad", "c", "d"))
		f.Agree(f.sale, 4)
	})
}

func TestABatchSpansSalesAndModes(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		var neighbours []string
		for n := 0; len(neighbours) < 2; n++ {
			if sale := fmt.Sprint("sale", n); gate.ShardOf(sale) == gate.ShardOf(f.sale) {
				neighbours = append(neighbours, sale)
			}
		}
		f.open(neighbours[0], batch.TCC)
		f.open(neighbours[1], batch.Saga)
		f.admit(neighbours[0], "li", "wu")
		f.admit(neighbours[1], "li", "wu")
		sealed := f.seal("li", "wu")
		require.Equal(t, 6, sealed.Purchases.Len())
		f.leave(1)
		f.settle(sealed)
		assert.Equal(t, []string{"ordered", "sold_out"}, f.told("li", "wu"))
		for sale, want := range map[string]struct {
			orders int
			mode   string
		}{f.sale: {1, "saga"}, neighbours[0]: {2, "tcc"}, neighbours[1]: {2, "saga"}} {
			f.Agree(sale, want.orders)
			assert.Equal(t, []string{want.mode}, f.Orders.Column("SELECT DISTINCT trans_type FROM barrier JOIN orders USING (gid) WHERE sale_id = ?", sale))
		}
	}, batch.Saga)
}

func TestABatchThatHoldsOnePurchaseTwiceMakesOneOrder(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		sealed := f.seal("li", "wu")
		sealed.Purchases[0].Purchases = append(sealed.Purchases[0].Purchases, sealed.Purchases[0].Purchases[0])
		f.settle(sealed)
		assert.Equal(t, []string{"ordered", "ordered"}, f.told("li", "wu"))
		f.Agree(f.sale, 2)
	})
}

func TestAReplayOfAnOrderThatHasLostItsHoldComesToAnEnd(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		f.settle(f.seal("li"))
		f.Stock.Change("DELETE FROM holds WHERE sale_id = ?", f.sale)
		f.wipe()
		f.settle(f.seal("li"))
		assert.Equal(t, []string{"ordered"}, f.told("li"))
		assert.Len(t, f.Orders.Column("SELECT id FROM orders WHERE sale_id = ?", f.sale), 1)
	})
}

func TestSettlersThatShareABatchWalkTheSameTree(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		var payloads sync.Map
		f.network.Observe(func(delivery faults.Delivery) {
			if delivery.Branch() {
				first, _ := payloads.LoadOrStore(delivery.GID, string(delivery.Body))
				assert.Equal(t, first, string(delivery.Body), "%s got a second payload", delivery.GID)
			}
		})
		sealed := f.seal("a", "b", "c", "d", "e")
		f.exhaustLimit("b")
		f.leave(3)
		var settlers sync.WaitGroup
		for _, copied := range []gate.Batch{sealed, adopted(sealed), adopted(sealed)} {
			settlers.Go(func() { _ = f.settleAll(copied) }) // one that loses the claim gives up
		}
		settlers.Wait()
		want := []string{"ordered", "limit_reached", "ordered", "ordered", "sold_out"}
		assert.Equal(t, want, f.told("a", "b", "c", "d", "e"))

		f.leave(5)
		f.settle(sealed) // one more, which has slept through it all
		assert.Equal(t, want, f.told("a", "b", "c", "d", "e"))
		f.Agree(f.sale, 4)
	})
}

func TestAFailureIsStoredBeforeItsBuyerHearsOfIt(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		caught, release := f.holdFirst(func(call faults.Call) bool { return call.Path == string(stockapi.Fail) })
		sealed := f.seal("li")
		f.leave(0)
		wait := f.start(sealed)
		caught()
		assert.Equal(t, []string{"queued"}, f.told("li"))
		release()
		wait()
		f.leave(5)
		f.wipe()
		assert.Equal(t, []string{"sold_out"}, f.told("li"))

		sealed.GID += "-again"
		f.settle(sealed)
		f.Agree(f.sale, 0)
	})
}
