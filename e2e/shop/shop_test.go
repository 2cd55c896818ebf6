// Package shop_test uses a real stack as a shop does: over HTTP and from the command line.
package shop_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const (
	price    = 1999
	patience = time.Minute
	poll     = 20 * time.Millisecond
)

// sale is a sale of one test's own, on some stack.
type sale struct {
	*rig.Rig
	t  *testing.T
	id string
}

func sharedStack(t *testing.T) *rig.Rig {
	t.Helper()
	t.Parallel()
	return stacktest.PackageStack(t)
}

func ownStack(t *testing.T, options rig.Options) *rig.Rig {
	t.Helper()
	t.Parallel()
	return stacktest.Stack(t, options)
}

func inBothModes(t *testing.T, test func(*testing.T, batch.Mode)) {
	t.Helper()
	t.Parallel()
	for _, mode := range saletest.Modes {
		t.Run(string(mode), func(t *testing.T) { test(t, mode) })
	}
}

func newID() string { return rand.Text()[:10] }

func newSale(t *testing.T, stack *rig.Rig, stock int64, terms shopapi.NewSale) sale {
	t.Helper()
	opened, err := fixture.Open(t.Context(), stack, newID(), terms.Mode, stock, func(given *shopapi.NewSale) {
		*given = terms
		given.Name, given.Stock, given.Price = "Teapot", &stock, new(int64(price))
	})
	require.NoError(t, err)
	return sale{Rig: stack, t: t, id: opened.ID}
}

func (s sale) shared() saletest.Sale {
	return saletest.Sale{Sale: fixture.Sale{ID: s.id, Stack: s.Rig}, T: s.t}
}

// buyer names a buyer whom no other test has, so that tests share neither orders nor a rate limit.
func (s sale) buyer(name string) string { return name + "@" + s.id }

func (s sale) as(name string) shopapi.Client { return s.Buyer(s.buyer(name)) }

// order buys one unit, and returns the order's id.
func (s sale) order(name string) string { return s.shared().Order(s.buyer(name), newID()) }

func (s sale) paidOrder(name string) string {
	s.t.Helper()
	id := s.order(name)
	_, err := s.Payments.Pay(s.t.Context(), id, "pay-"+id, price)
	require.NoError(s.t, err)
	return id
}

func (s sale) requireRefusal(name string, code problem.Code) {
	s.t.Helper()
	_, err := s.as(name).Buy(s.t.Context(), s.id, "", shopapi.NewPurchase{}, 0)
	requireProblem(s.t, err, code)
}

// awaitUnits waits until the gate and the stock database both show these figures.
func (s sale) awaitUnits(remaining, total int64) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		shown, err := s.Operator.Sale(s.t.Context(), s.id)
		require.NoError(c, err)
		stats, err := s.Operator.Stats(s.t.Context(), s.id)
		require.NoError(c, err)
		require.Equal(c, []int64{remaining, remaining, total, total}, []int64{shown.Remaining, stats.Available, shown.Stock, stats.Total})
	}, patience, poll)
}

// awaitCleanAudit also waits for the relay, since an audit is settled only with nothing in flight.
func (s sale) awaitCleanAudit() { s.shared().Clean() }

func requireProblem(t *testing.T, err error, code problem.Code) {
	t.Helper()
	require.True(t, problem.Is(err, code), "want %s, got %v", code, err)
}

func database(t *testing.T, dsn string) *gorm.DB {
	t.Helper()
	db, err := sqldb.Open(dsn, nil)
	require.NoError(t, err)
	t.Cleanup(func() { sqldb.Close(db) })
	return db
}

// makeOverdue moves an order's deadline into the past, where the relay will find it.
func makeOverdue(orders *gorm.DB, id string) error {
	return orders.Exec("UPDATE orders SET pay_by = NOW() - INTERVAL 1 DAY WHERE id = ?", id).Error
}
