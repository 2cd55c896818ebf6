package branches_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

func refusesBadCoupons(c call) bool { return c.isAction() && c.has("bad") }

func TestAnOrdinaryDTMBranchFailsOnlyThePurchasesThatItRefuses(t *testing.T) {
	eachMode(t, answering(http.StatusConflict, refusesBadCoupons), func(t *testing.T, d drop) {
		d.awaitCrowd(10, map[string]int{"ordered": 54, "failed: refused": 6})
		d.agree(54)
	})
}

func TestABranchsConflictOnARepeatedUndoIsNeverTakenForAnOrder(t *testing.T) {
	eachMode(t, obliging, func(t *testing.T, d drop) {
		var repeats atomic.Int64
		d.branch.follow(answering(http.StatusConflict, func(c call) bool { return refusesBadCoupons(c) || c.isRepeat && repeats.Add(1) > 0 }))
		d.queue("bad")
		d.Eventually(func(c *assert.CollectT) { require.Greater(c, repeats.Load(), int64(1)) })
		assert.Equal(t, "queued", fixture.Outcome(d.withCoupon("bad", 0)))
		assert.Equal(t, "failed: refused", fixture.Outcome(d.withCoupon("bad", saletest.Wait)), "the undo that DTM sent was answered")
		d.agree(0)
	})
}

func TestASaleCanRequireABranchWhateverTheMetadata(t *testing.T) {
	required := func(terms *shopapi.NewSale) { terms.Branches = []string{"coupon"} }
	eachMode(t, answering(http.StatusConflict, func(c call) bool { return c.isAction() && !c.has("good") }), func(t *testing.T, d drop) {
		assert.Equal(t, "failed: refused", d.Try("without a coupon", "key"))
		assert.Equal(t, "ordered", fixture.Outcome(d.withCoupon("good", saletest.Wait)))
		d.agree(1)

		_, err := fixture.Open(t.Context(), d.Stack, "typo", "saga", 1, func(terms *shopapi.NewSale) { terms.Branches = []string{"cupon"} })
		require.True(t, problem.Is(err, problem.Invalid), err)
		assert.ErrorContains(t, err, `"cupon"`)

		d.restartWithBranch("")
		id := d.Queue("after the branch was taken out")
		assert.Contains(t, d.awaitStuck(id)[0].Why, "no --branch has that key")
		assert.Equal(t, "failed: stopped", d.fail(id))
		d.agree(1)
	}, required)
}
