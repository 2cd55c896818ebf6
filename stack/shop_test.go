package stack_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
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

func (s *shop) open(sale string, mode batch.Mode, stock int64) string {
	_, err := s.operator.CreateSale(s.t.Context(), sale, shopapi.NewSale{Name: sale, Stock: &stock, Price: new(int64(500)), Mode: mode})
	require.NoError(s.t, err)
	return sale
}

func (s *shop) buyer(name string) shopapi.Client {
	return s.operator.As(buyertoken.Sign(s.settings.JWTSecret, name, time.Hour))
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

// expectOrders checks by SQL that the sale has count orders, which include all that buyers were told of. Then it asks the audit.
func (s *shop) expectOrders(sale string, count int) {
	require.Subset(s.t, books.Open(s.t, s.settings.StockDSN, s.settings.OrderDSN).Agree(sale, count), s.told[sale])
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		audit, err := s.operator.Audit(s.t.Context(), sale)
		require.NoError(c, err)
		require.True(c, audit.Settled && audit.Consistent, "%+v", audit)
	}, patience, 4*poll)
}

func hasCode(err error, codes ...problem.Code) bool {
	refusal, ok := errors.AsType[*problem.Error](err)
	return ok && slices.Contains(codes, refusal.Code)
}
