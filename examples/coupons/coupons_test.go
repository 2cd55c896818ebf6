package main

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/sqldb"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestOnlyThePurchasesWithBadCouponsFail(t *testing.T) {
	for _, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			coupons := config{DSN: stacktest.Database(t), BranchSecret: statefile.NewSecret(), Codes: []string{"A", "B", "C", "SPARE"}}
			handler, closeDB, err := coupons.open(t.Context())
			require.NoError(t, err)
			t.Cleanup(closeDB)

			// While the first call is kept waiting, the settler's one lane is busy and the other purchases share a batch.
			called, resume := make(chan struct{}), make(chan struct{})
			firstCall := sync.OnceFunc(func() { close(called) })
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				firstCall()
				select {
				case <-resume:
				case <-t.Context().Done():
				}
				handler.ServeHTTP(w, r)
			}))
			t.Cleanup(server.Close)
			stack := stacktest.Stack(t, rig.Options{Settings: map[string]string{
				"SECKILL_BRANCH": "coupon=" + server.URL, "SECKILL_BRANCH_SECRET": coupons.BranchSecret, "SECKILL_LANES": "1",
			}})
			_, err = stack.Operator.CreateSale(t.Context(), "kettle", shopapi.NewSale{Name: "Kettle", Stock: new(int64(10)), Price: new(int64(100)), Mode: mode})
			require.NoError(t, err)

			ids := map[string]string{}
			buy := func(buyer, coupon string) {
				request := shopapi.NewPurchase{}
				if coupon != "" {
					request.Metadata = map[string]string{"coupon": coupon}
				}
				purchase, err := stack.Buyer(buyer).Buy(t.Context(), "kettle", "", request, 0)
				require.NoError(t, err)
				ids[buyer] = purchase.ID
			}
			buy("first", "A")
			<-called
			buy("good", "B")
			buy("unknown", "FAILURE") // a word that DTM would obey if the reply repeated it
			buy("none", "")
			buy("typed", " c\n")
			buy("same-batch", "B")
			close(resume)
			outcome := func(buyer string) string {
				purchase, err := stack.Buyer(buyer).Purchase(t.Context(), "kettle", ids[buyer], 30)
				require.NoError(t, err)
				return string(purchase.Status) + " " + purchase.Reason
			}
			for _, buyer := range []string{"first", "none", "typed"} {
				assert.Equal(t, "ordered ", outcome(buyer), buyer)
			}
			assert.Equal(t, "failed coupon_unknown", outcome("unknown"))
			assert.Equal(t, "ordered ", outcome("good"))
			assert.Equal(t, "failed coupon_used", outcome("same-batch"))
			buy("later", "A")
			assert.Equal(t, "failed coupon_used", outcome("later"))

			spent := "SELECT CONCAT(code, ' ', purchase_id) FROM coupons WHERE purchase_id IS NOT NULL ORDER BY code"
			assert.Equal(t, []string{"A " + ids["first"], "B " + ids["good"], "C " + ids["typed"]}, column(t, coupons.DSN, spent))
			assert.Equal(t, []string{"first", "good", "none", "typed"}, column(t, stack.OrderDSN, "SELECT buyer FROM orders ORDER BY buyer"))
			assert.Equal(t, []string{"6"}, column(t, stack.StockDSN, "SELECT available FROM sales"))
			refusedBatch := "SELECT gid FROM barrier WHERE refusal IS NOT NULL AND CONCAT(gid, '.b') IN (SELECT gid FROM barrier)"
			assert.NotEmpty(t, column(t, coupons.DSN, refusedBatch), "a bad coupon must have shared a batch with good purchases")

			// A refusal by the order service, which comes after the coupon's branch, gives the coupon back.
			// The gate counts by buyer, so it knows nothing of an order that is moved to another in SQL.
			column(t, stack.OrderDSN, "UPDATE orders SET buyer = 'at-limit' WHERE buyer = 'none'")
			column(t, stack.OrderDSN, "UPDATE buyer_units SET buyer = 'at-limit' WHERE buyer = 'none'")
			buy("at-limit", "SPARE")
			assert.Equal(t, "failed limit_reached", outcome("at-limit"))
			buy("next", "SPARE")
			assert.Equal(t, "ordered ", outcome("next"))
		})
	}
}

func column(t *testing.T, dsn, query string) (values []string) {
	t.Helper()
	db, err := sqldb.Open(dsn, nil)
	require.NoError(t, err)
	defer sqldb.Close(db)
	require.NoError(t, db.Raw(query).Scan(&values).Error)
	return values
}
