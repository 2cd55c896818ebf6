// Package branches_test runs sales beside added branches that behave badly, or only as DTM's docs teach.
package branches_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) {
	books.Overlap(8)
	stacktest.Main(m)
}

// call is one request to the coupon branch.
type call struct {
	op       string
	isRepeat bool
	coupons  []string
}

func (c call) isAction() bool { return c.op == "action" || c.op == "try" }

func (c call) isUndo() bool { return c.op == "compensate" || c.op == "cancel" }

func (c call) has(prefix string) bool {
	return slices.ContainsFunc(c.coupons, func(coupon string) bool { return strings.HasPrefix(coupon, prefix) })
}

// coupons is an added branch with a barrier. Its rule gives the status of each reply, which never has a body.
type coupons struct {
	*httptest.Server
	mutex sync.Mutex
	rule  func(call) int
	// spent has the purchases of each gid whose action has taken effect and has not been undone.
	spent  map[string][]string
	undone map[string]bool
}

func newCoupons(t *testing.T, rule func(call) int) *coupons {
	t.Helper()
	c := &coupons{rule: rule, spent: map[string][]string{}, undone: map[string]bool{}}
	c.Server = httptest.NewServer(c)
	t.Cleanup(c.Close)
	return c
}

func (c *coupons) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var purchases batch.Batch
	_ = jsonx.Read(r.Body, &purchases)
	gid, asked := r.URL.Query().Get("gid"), call{op: r.URL.Query().Get("op"), isRepeat: r.URL.Query().Has("fence")}
	for _, purchase := range purchases.All() {
		asked.coupons = append(asked.coupons, purchase.Metadata["coupon"])
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch status := c.rule(asked); {
	case status != http.StatusOK:
		w.WriteHeader(status)
	case asked.isAction() && !c.undone[gid]:
		c.spent[gid] = purchases.IDs()
	case asked.isUndo():
		c.undone[gid] = true
		delete(c.spent, gid)
	}
}

func (c *coupons) follow(rule func(call) int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.rule = rule
}

// spentOn lists the purchases whose coupons are spent, once for each time.
func (c *coupons) spentOn() (ids []string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, ofGID := range c.spent {
		ids = append(ids, ofGID...)
	}
	return ids
}

func obliging(call) int { return http.StatusOK }

func answering(status int, when func(call) bool) func(call) int {
	return func(c call) int {
		if when(c) {
			return status
		}
		return http.StatusOK
	}
}

// drop is a sale on a stack that has the coupon branch.
type drop struct {
	saletest.Sale
	branch *coupons
}

func eachMode(t *testing.T, rule func(call) int, test func(*testing.T, drop), terms ...fixture.Term) {
	t.Helper()
	t.Parallel()
	for _, mode := range saletest.Modes {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			branch := newCoupons(t, rule)
			stack := stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.Console}, Settings: map[string]string{"SECKILL_BRANCH": "coupon=" + branch.URL}})
			test(t, drop{saletest.New(t, stack, mode, 100, terms...), branch})
		})
	}
}

// withCoupon sends or replays the purchase of a buyer who is named after their coupon.
func (d drop) withCoupon(coupon string, seconds int) (shopapi.Purchase, error) {
	return d.Stack.Buyer(coupon).Buy(d.T.Context(), d.ID, "key", shopapi.NewPurchase{Metadata: map[string]string{"coupon": coupon}}, seconds)
}

func (d drop) queue(coupon string) (id string) {
	d.T.Helper()
	purchase, err := d.withCoupon(coupon, 0)
	require.NoError(d.T, err)
	return purchase.ID
}

// crowd sends sixty coupons at once, of which those at the multiples of every start with "bad", and counts how they stand.
func (d drop) crowd(every int) map[string]int {
	return fixture.Crowd(60, func(n int) string {
		coupon := fmt.Sprint("good", n)
		if n%every == 0 {
			coupon = fmt.Sprint("bad", n)
		}
		return fixture.Outcome(d.withCoupon(coupon, 0))
	})
}

func (d drop) awaitCrowd(every int, want map[string]int) {
	d.T.Helper()
	require.EventuallyWithT(d.T, func(c *assert.CollectT) { require.Equal(c, want, d.crowd(every)) }, books.Patience, 20*books.Poll)
}

func (d drop) awaitStuck(ids ...string) (stuck []shopapi.StuckPurchase) {
	d.T.Helper()
	d.Eventually(func(c *assert.CollectT) {
		list, err := shopapi.ListStuck.Call(d.T.Context(), d.Stack.Operator, shopapi.SalePage{Sale: d.ID})
		require.NoError(c, err)
		require.ElementsMatch(c, ids, page.Map(list, func(p shopapi.StuckPurchase) string { return p.ID }).Items)
		stuck = list.Items
	})
	return stuck
}

func (d drop) fail(id string) string {
	return fixture.Outcome(shopapi.FailPurchase.Call(d.T.Context(), d.Stack.Operator, shopapi.PurchasePath{Sale: d.ID, ID: id}))
}

// agree waits until both databases and the branch have the same purchases.
func (d drop) agree(orders int, withoutCoupon ...string) {
	d.T.Helper()
	ids := slices.DeleteFunc(d.Agree(d.ID, orders), func(id string) bool { return slices.Contains(withoutCoupon, id) })
	d.Eventually(func(c *assert.CollectT) { require.ElementsMatch(c, ids, d.branch.spentOn()) })
	d.AwaitRemaining(100 - int64(orders))
	d.Clean()
}
