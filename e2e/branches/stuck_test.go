package branches_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func always(call) bool { return true }

func (d drop) restartWithBranch(setting string) {
	d.T.Helper()
	api := d.Stack.Process(rig.API)
	api.Kill()
	api.Set("SECKILL_BRANCH", setting)
	require.NoError(d.T, api.Start(d.T.Context()))
}

func TestACouponThatABranchCannotHandleIsSetAsideAndCanBeFailed(t *testing.T) {
	eachMode(t, answering(http.StatusInternalServerError, refusesBadCoupons), func(t *testing.T, d drop) {
		d.crowd(60)
		plain := d.Order("without a coupon", "key")
		d.awaitCrowd(60, map[string]int{"ordered": 59, "queued": 1})
		culprit := d.queue("bad0")
		assert.Equal(t, "coupon", d.awaitStuck(culprit)[0].Branch)
		report := d.Audit()
		require.Len(t, report.Problems, 1)
		assert.Equal(t, []any{"stuck", []string{culprit}}, []any{report.Problems[0].Kind, report.Problems[0].Purchases})

		assert.Equal(t, "failed: stopped", d.fail(culprit))
		assert.Equal(t, "failed: stopped", d.fail(culprit), "a repeat")
		assert.Equal(t, "failed: stopped", fixture.Outcome(d.withCoupon("bad0", 0)))
		assert.Equal(t, "conflict", d.fail(plain))
		assert.Equal(t, "not_found", d.fail("0000"))
		d.awaitStuck()
		d.agree(60, plain)
	})
}

func TestATransactionThatWaitsForABranchWhenRedisIsWipedGivesItsUnitsBack(t *testing.T) {
	eachMode(t, answering(http.StatusServiceUnavailable, always), func(t *testing.T, d drop) {
		d.awaitStuck(d.queue("good"))
		require.NoError(t, d.Stack.WipeRedis(t.Context()))
		d.Eventually(func(c *assert.CollectT) {
			report, err := d.Stack.Operator.Audit(t.Context(), d.ID)
			require.NoError(c, err)
			require.Len(c, report.Problems, 1)
			require.Equal(c, "orphan_hold", report.Problems[0].Kind)
		})
		d.branch.follow(answering(http.StatusServiceUnavailable, call.isAction))
		d.agree(0)
	})
}

func TestABranchThatIsDownFailsNobodyAndDelaysOnlyItsOwnPurchases(t *testing.T) {
	eachMode(t, answering(http.StatusServiceUnavailable, always), func(t *testing.T, d drop) {
		d.crowd(100)
		plain := d.Order("without a coupon", "key")
		d.Eventually(func(c *assert.CollectT) { require.NotEmpty(c, d.Audit().Problems) })
		assert.Equal(t, map[string]int{"queued": 60}, d.crowd(100))
		d.branch.follow(obliging)
		d.awaitCrowd(100, map[string]int{"ordered": 60})
		d.agree(61, plain)
	})
}

func TestAnOperatorsFailDoesNotWaitForTheBranchWhoseUndoGoesOnBeingSent(t *testing.T) {
	eachMode(t, answering(http.StatusServiceUnavailable, always), func(t *testing.T, d drop) {
		id := d.queue("good")
		gid := d.awaitStuck(id)[0].GID
		assert.Equal(t, "failed: stopped", d.fail(id))
		d.AwaitEvent(orderapi.EventPurchaseStopped, id)
		d.agree(0)
		d.branch.follow(obliging)
		d.Eventually(func(c *assert.CollectT) {
			d.branch.mutex.Lock()
			defer d.branch.mutex.Unlock()
			require.True(c, d.branch.undone[gid])
		})
		d.agree(0)
	})
}

func TestARepairSaysWhichBranchIsGoneAndGoesOnAsTheOperatorChooses(t *testing.T) {
	eachMode(t, answering(http.StatusServiceUnavailable, always), func(t *testing.T, d drop) {
		repair := func(remedy batch.Remedy) shopapi.Audit {
			report, err := shopapi.RepairSale.Call(t.Context(), d.Stack.Operator, shopapi.RepairRequest{Sale: d.ID, Body: shopapi.RepairOptions{Branch: remedy}})
			require.NoError(t, err)
			return report
		}
		forceStop := func(coupon string) {
			id := d.queue(coupon)
			require.NoError(t, d.Stack.DTM.ForceStop(t.Context(), d.awaitStuck(id)[0].GID))
			d.Eventually(func(c *assert.CollectT) {
				problems := repair("").Problems
				require.Len(c, problems, 1)
				require.Equal(c, []string{"force_stopped", "coupon"}, []string{problems[0].Kind, problems[0].Branch})
				require.Contains(c, problems[0].Detail, "503")
				require.Contains(c, problems[0].Repair, "moved")
			})
		}
		forceStop("first")
		moved := newCoupons(t, obliging)
		d.restartWithBranch("coupon=" + moved.URL)
		repair(batch.BranchMoved)
		assert.Equal(t, "ordered", fixture.Outcome(d.withCoupon("first", saletest.Wait)))
		assert.Len(t, moved.spentOn(), 1)

		moved.follow(answering(http.StatusServiceUnavailable, always))
		forceStop("second")
		d.restartWithBranch("")
		repair(batch.BranchGone)
		assert.Equal(t, "ordered", fixture.Outcome(d.withCoupon("second", saletest.Wait)))
		d.Agree(d.ID, 2)
		d.Clean()
	})
}

func TestAPaymentWaitsForItsOwnStuckPurchaseAndForNoOther(t *testing.T) {
	eachMode(t, answering(http.StatusServiceUnavailable, always), func(t *testing.T, d drop) {
		pay := func(id string) string {
			order, err := d.Stack.Payments.Pay(t.Context(), id, "pay-"+id, fixture.Price)
			return fixture.Outcome(shopapi.Purchase{Status: shopapi.PurchaseStatus(order.Status)}, err)
		}
		stuck := d.queue("good")
		d.Eventually(func(c *assert.CollectT) { require.Equal(c, "refund_due", pay("000000000000000000000000")) })
		assert.Equal(t, "unavailable", pay(stuck))
		d.branch.follow(obliging)
		d.Eventually(func(c *assert.CollectT) {
			order, err := d.Stack.Operator.FindOrder(t.Context(), stuck)
			require.NoError(c, err)
			require.EqualValues(c, "paid", order.Status, "without another report")
		})
	})
}

func TestAConfirmThatABranchFailsDelaysNoBuyerAndIsNamedByTheAudit(t *testing.T) {
	eachMode(t, answering(http.StatusInternalServerError, func(c call) bool { return c.op == "confirm" }), func(t *testing.T, d drop) {
		assert.Equal(t, "ordered", fixture.Outcome(d.withCoupon("good", saletest.Wait)))
		if strings.HasPrefix(d.ID, "tcc") {
			d.Eventually(func(c *assert.CollectT) {
				problems := d.Audit().Problems
				require.Len(c, problems, 1)
				require.Equal(c, []string{"stuck", "coupon"}, []string{problems[0].Kind, problems[0].Branch})
			})
		}
		d.branch.follow(obliging)
		d.agree(1)
	})
}
