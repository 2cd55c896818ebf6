package console_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/sqldb"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

// coupons is an added branch behind a barrier, whose URL has a password. It refuses the coupon USED.
type coupons struct {
	url, secret string
	// handler is the branch without its faults, which a test can serve at another URL.
	handler http.Handler
	// down makes every call fail, and undosFail each undo.
	down, undosFail atomic.Bool
}

func newCoupons(t *testing.T) *coupons {
	c := &coupons{secret: statefile.NewSecret()}
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { _ = sqldb.Close(db) })
	guard, err := barrier.New(t.Context(), db, c.secret)
	require.NoError(t, err)
	c.handler = barrier.Handler(guard, barrier.Branch[batch.Batch]{
		Do: func(_ *gorm.DB, call barrier.Call[batch.Batch]) error {
			for _, purchase := range call.Payload.All() {
				if purchase.Metadata["coupon"] == "USED" {
					return batch.Refusal{purchase.ID: "coupon_used"}
				}
			}
			return nil
		},
		Undo: func(*gorm.DB, barrier.Call[batch.Batch]) error { return nil },
	})
	c.url = withPassword(listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if op := r.URL.Query().Get("op"); c.down.Load() || c.undosFail.Load() && (op == "compensate" || op == "cancel") {
			http.Error(w, "the coupon service is down", http.StatusBadGateway)
			return
		}
		c.handler.ServeHTTP(w, r)
	})))
	return c
}

func withPassword(url string) string { return strings.Replace(url, "//", "//user:hidden-password@", 1) }

func (c *coupons) settings() map[string]string {
	return map[string]string{"SECKILL_BRANCH": "coupon=" + c.url, "SECKILL_BRANCH_SECRET": c.secret}
}

func (w world) buyWithCoupon(sale, buyer, coupon string, waitSeconds int) shopapi.Purchase {
	purchase, err := w.Buyer(buyer).Buy(w.t.Context(), sale, "", shopapi.NewPurchase{Metadata: map[string]string{"coupon": coupon}}, waitSeconds)
	require.NoError(w.t, err)
	return purchase
}
