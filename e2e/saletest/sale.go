// Package saletest gives a test a sale of its own on a running stack, with buyers and its audit.
package saletest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/redisconn"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/statefile"
)

const (
	// Price is that of one unit, and Limit the units that one buyer may have unless a test sets another.
	Price, Limit = fixture.Price, 2
	// Wait is the seconds that a request waits for its purchase to end.
	Wait = 30
)

// Modes is both kinds of transaction.
var Modes = []batch.Mode{batch.Saga, batch.TCC}

// Sale is one sale, with direct ways into its databases.
type Sale struct {
	fixture.Sale
	books.Books
	T *testing.T
}

// New creates a sale under a fresh id, with the limit Limit.
func New(t *testing.T, stack *rig.Rig, mode batch.Mode, stock int64, terms ...fixture.Term) Sale {
	t.Helper()
	return OneEach(t, stack, mode, stock, append([]fixture.Term{fixture.Limit(Limit)}, terms...)...)
}

// OneEach is New with the API's default limit, of one unit for each buyer.
func OneEach(t *testing.T, stack *rig.Rig, mode batch.Mode, stock int64, terms ...fixture.Term) Sale {
	t.Helper()
	return Named(t, stack, string(mode)+"-"+statefile.NewSecret()[:8], mode, stock, terms...)
}

// Named is OneEach under an id of the test's choosing.
func Named(t *testing.T, stack *rig.Rig, id string, mode batch.Mode, stock int64, terms ...fixture.Term) Sale {
	t.Helper()
	_, err := fixture.Open(t.Context(), stack, id, mode, stock, terms...)
	require.NoError(t, err)
	return At(t, stack, id)
}

// At is for a sale that is created in some other way.
func At(t *testing.T, stack *rig.Rig, id string) Sale {
	t.Helper()
	return Sale{Sale: fixture.Sale{ID: id, Stack: stack}, Books: books.Open(t, stack.StockDSN, stack.OrderDSN), T: t}
}

// InBothModes runs test in each mode, in parallel with other tests.
func InBothModes(t *testing.T, test func(*testing.T, batch.Mode)) {
	t.Helper()
	t.Parallel()
	for _, mode := range Modes {
		t.Run(string(mode), func(t *testing.T) { test(t, mode) })
	}
}

// RequireProblem ends the test unless err is the API's refusal with that code.
func RequireProblem(t *testing.T, err error, code problem.Code) {
	t.Helper()
	require.True(t, problem.Is(err, code), "want %s, got %v", code, err)
}

// Ask requests one unit for the buyer of exactly that name, and waits up to that many seconds for the end.
func (s Sale) Ask(buyer, key string, seconds int) (shopapi.Purchase, error) {
	return s.Request(s.T.Context(), buyer, key, seconds)
}

// Try follows a purchase to its end, and returns that in the words of fixture.Outcome.
func (s Sale) Try(buyer, key string) string { return fixture.Outcome(s.Ask(buyer, key, Wait)) }

// Order is Try, which must end in an order. It returns the order's id.
func (s Sale) Order(buyer, key string) string {
	s.T.Helper()
	purchase, err := s.Ask(buyer, key, Wait)
	require.Equal(s.T, "ordered", fixture.Outcome(purchase, err))
	return purchase.ID
}

// AwaitRemaining waits until the API shows that many units for sale.
func (s Sale) AwaitRemaining(units int64) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		shown, err := s.Stack.Operator.Sale(s.T.Context(), s.ID)
		require.NoError(c, err)
		require.Equal(c, units, shown.Remaining)
	})
}

// AwaitUnits waits until the gate and the stock database both show these figures.
func (s Sale) AwaitUnits(remaining, total int64) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		shown, err := s.Stack.Operator.Sale(s.T.Context(), s.ID)
		require.NoError(c, err)
		stats, err := s.Stack.Operator.Stats(s.T.Context(), s.ID)
		require.NoError(c, err)
		require.Equal(c, []int64{remaining, remaining, total, total}, []int64{shown.Remaining, stats.Available, shown.Stock, stats.Total})
	})
}

// MakeOverdue moves an order's deadline into the past, where the relay will find it.
func (s Sale) MakeOverdue(id string) {
	s.T.Helper()
	s.Orders.Change("UPDATE orders SET pay_by = NOW() - INTERVAL 1 DAY WHERE id = ?", id)
}

// Send sends or replays the one purchase of a buyer whom no other sale has, and does not wait for its end.
func (s Sale) Send(buyer string) (shopapi.Purchase, error) { return s.Ask(s.ID+buyer, "key", 0) }

// Queue is Send, which must be admitted. It returns the purchase's id.
func (s Sale) Queue(buyer string) string {
	s.T.Helper()
	purchase, err := s.Send(buyer)
	require.NoError(s.T, err)
	return purchase.ID
}

// Buy sends a buyer's purchase until it is ordered, and returns its id.
func (s Sale) Buy(buyer string) (id string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		purchase, err := s.Ask(s.ID+buyer, "key", 5)
		require.NoError(c, err)
		require.Equal(c, shopapi.Ordered, purchase.Status)
		id = purchase.ID
	})
	return id
}

// Pay pays for an order of one unit, and returns its id.
func (s Sale) Pay(id string) string {
	s.T.Helper()
	_, err := s.Stack.Payments.Pay(s.T.Context(), id, "pay-"+id, Price)
	require.NoError(s.T, err)
	return id
}

// Eventually waits for check to pass.
func (s Sale) Eventually(check func(*assert.CollectT)) {
	s.T.Helper()
	require.EventuallyWithT(s.T, check, books.Patience, books.Poll)
}

// AwaitEvent waits for an operator's event whose data has some text in it.
func (s Sale) AwaitEvent(kind orderapi.EventType, text string) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		events, err := shopapi.ListEvents.Call(s.T.Context(), s.Stack.Operator, shopapi.EventsQuery{Types: []orderapi.EventType{kind}})
		require.NoError(c, err)
		require.True(c, slices.ContainsFunc(events.Items, func(event shopapi.Event) bool {
			return event.Actor == orderapi.ActorOperator && strings.Contains(string(event.Data), text)
		}))
	})
}

// Audit audits the sale once.
func (s Sale) Audit() shopapi.Audit {
	s.T.Helper()
	report, err := s.Stack.Operator.Audit(s.T.Context(), s.ID)
	require.NoError(s.T, err)
	return report
}

// Repair repairs the sale once.
func (s Sale) Repair() shopapi.Audit {
	s.T.Helper()
	report, err := shopapi.RepairSale.Call(s.T.Context(), s.Stack.Operator, shopapi.RepairRequest{Sale: s.ID})
	require.NoError(s.T, err)
	return report
}

// Clean waits for an audit that is settled and consistent.
func (s Sale) Clean() (report shopapi.Audit) {
	s.T.Helper()
	s.Eventually(func(c *assert.CollectT) {
		var err error
		report, err = s.Stack.Operator.Audit(s.T.Context(), s.ID)
		require.NoError(c, err)
		require.Empty(c, report.Problems)
		require.True(c, report.Settled && report.Consistent, "settled; in flight: %v", report.InFlight)
	})
	return report
}

// Rows describes the sale's counters, holds and orders, for a comparison with another moment.
func (s Sale) Rows() string {
	s.T.Helper()
	return fmt.Sprint(
		s.Stock.Column("SELECT CONCAT_WS(' ', total, available, epoch) FROM sales WHERE id = ?", s.ID),
		s.Stock.Column("SELECT CONCAT_WS(' ', id, quantity, state, hash, gid) FROM holds WHERE sale_id = ? ORDER BY id", s.ID),
		s.Orders.Column("SELECT CONCAT_WS(' ', id, quantity, unit_price, address_id, status, payment_reference, gid) FROM orders WHERE sale_id = ? ORDER BY id", s.ID),
		s.Orders.Column("SELECT CONCAT_WS(' ', buyer, units) FROM buyer_units WHERE sale_id = ? ORDER BY buyer", s.ID),
	)
}

// Redis connects to the stack's Redis until the test ends.
func (s Sale) Redis() redis.UniversalClient {
	s.T.Helper()
	client, err := redisconn.Open(s.Stack.RedisURL)
	require.NoError(s.T, err)
	s.T.Cleanup(func() { _ = client.Close() })
	return client
}

// HasGate reports whether the sale has a gate in Redis.
func (s Sale) HasGate() bool {
	s.T.Helper()
	built, err := s.Stack.Gates.Built(s.T.Context(), s.ID)
	require.NoError(s.T, err)
	return built
}
