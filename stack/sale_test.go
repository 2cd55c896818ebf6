package stack_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
)

const (
	patience = 2 * time.Minute
	poll     = 50 * time.Millisecond
)

func TestMain(m *testing.M) { stacktest.Main(m) }

var modes = []batch.Mode{"saga", "tcc"}

// shop drives a running system as its users do, however it was started.
type shop struct {
	t        *testing.T
	settings *settings.Settings
	operator shopapi.Client
	// faulty lets a buyer send a purchase again after a 503, or after Redis has lost it.
	faulty bool

	mu   sync.Mutex
	told map[string][]string // by sale, the purchases whose buyers were told "ordered"
}

func shopOf(t *testing.T, s *settings.Settings) *shop {
	return &shop{t: t, settings: s, operator: shopapi.Client{URL: s.URL, Token: s.OperatorToken}, told: map[string][]string{}}
}

// sellOut is the sale test that every deployment must pass. In each mode a crowd asks twice for too
// few units; one order is paid, one is cancelled and its unit sold again; and everything agrees.
func sellOut(t *testing.T, stack *rig.Rig) { shopOf(t, &stack.Settings).sellOut() }

func (s *shop) sellOut() {
	const stock, buyers = 100, 300
	for _, mode := range modes {
		sale := s.open(string(mode), mode, stock)
		s.crowd(sale, 0, buyers)
		s.expectOrders(sale, stock)
		s.payOneAndResellAnother(sale)
		s.expectOrders(sale, stock)
	}
}

func (s *shop) open(sale string, mode batch.Mode, stock int64) string {
	_, err := s.operator.CreateSale(s.t.Context(), sale, shopapi.NewSale{Name: sale, Stock: &stock, Price: new(int64(500)), Mode: mode})
	require.NoError(s.t, err)
	return sale
}

func (s *shop) buyer(name string) shopapi.Client {
	return s.operator.As(buyertoken.Sign(s.settings.JWTSecret, name, time.Hour))
}

// crowd has each of the buyers numbered from first up to end ask twice, with two keys.
func (s *shop) crowd(sale string, first, end int) {
	var crowd errgroup.Group
	crowd.SetLimit(32)
	for n := 2 * first; n < 2*end; n++ {
		crowd.Go(func() error {
			_, err := s.buy(sale, fmt.Sprint("buyer-", n/2), fmt.Sprint("key-", n%2))
			if hasCode(err, problem.SoldOut, problem.LimitReached) {
				return nil
			}
			return err
		})
	}
	require.NoError(s.t, crowd.Wait())
}

// buy follows a purchase to its end. Unless the shop is faulty, any end but an order is an error.
func (s *shop) buy(sale, name, key string) (purchase shopapi.Purchase, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for {
		purchase, err = s.buyer(name).Buy(ctx, sale, key, shopapi.NewPurchase{}, 10)
		switch {
		case err == nil && purchase.Status == shopapi.Queued:
		case s.faulty && hasCode(err, problem.Unavailable, problem.NotFound):
			time.Sleep(2 * poll)
		case err != nil:
			return purchase, fmt.Errorf("%s in %s: %w", name, sale, err)
		case purchase.Status == shopapi.Ordered:
			s.mu.Lock()
			s.told[sale] = append(s.told[sale], purchase.ID)
			s.mu.Unlock()
			return purchase, nil
		case s.faulty:
			return purchase, nil
		default:
			return purchase, fmt.Errorf("the purchase of %s in %s failed: %s", name, sale, purchase.Reason)
		}
	}
}

func (s *shop) payOneAndResellAnother(sale string) {
	ctx := s.t.Context()
	paid, cancelled := s.told[sale][0], s.told[sale][1]
	_, err := s.operator.As(s.settings.PaymentToken).Pay(ctx, paid, "payment-"+sale, 500)
	require.NoError(s.t, err)
	order, err := s.operator.FindOrder(ctx, cancelled)
	require.NoError(s.t, err)
	_, err = s.buyer(order.Buyer).Cancel(ctx, cancelled)
	require.NoError(s.t, err)
	s.told[sale] = slices.DeleteFunc(s.told[sale], func(id string) bool { return id == cancelled })
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		_, err := s.buy(sale, "latecomer", "key")
		assert.NoError(c, err)
	}, patience, 2*poll)
}

// expectOrders checks by its own SQL that count buyers have one order each, that those include
// all who were told so, and that the stock agrees. Then it asks the audit.
func (s *shop) expectOrders(sale string, count int) {
	const live = " FROM orders WHERE sale_id = ? AND status IN ('unpaid', 'paid')"
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		ids := column(c, s.settings.OrderDSN, "SELECT id"+live, sale)
		require.Len(c, ids, count)
		require.Subset(c, ids, s.told[sale])
		require.Len(c, column(c, s.settings.OrderDSN, "SELECT DISTINCT buyer"+live, sale), count)
		require.Equal(c, []string{fmt.Sprint(count)}, column(c, s.settings.StockDSN, "SELECT total - available FROM sales WHERE id = ?", sale))
		audit, err := s.operator.Audit(s.t.Context(), sale)
		require.NoError(c, err)
		require.True(c, audit.Settled && audit.Consistent, "%+v", audit)
	}, patience, 4*poll)
}

func column(t require.TestingT, dsn, query string, args ...any) (values []string) {
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	defer db.Close()
	rows, err := db.Query(query, args...)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		require.NoError(t, rows.Scan(&value))
		values = append(values, value)
	}
	require.NoError(t, rows.Err())
	return values
}

func hasCode(err error, codes ...problem.Code) bool {
	refusal, ok := errors.AsType[*problem.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}
