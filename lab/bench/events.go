package bench

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"time"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
	ordersvc "seckill/order-svc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

const (
	eventOrders = 200_000
	feedPage    = 1000
)

// events times the two ways in which another system learns of a sale's orders, after the rush.
func (b *bench) events(ctx context.Context) error {
	peak, err := b.peakRate(ctx)
	if err != nil {
		return err
	}
	orders, began := b.scaled(eventOrders), time.Now()
	b.signTokens(orders)
	return b.withShop(ctx, rig.Options{}, func(s *shop) error {
		if err := s.fill(ctx, "told", orders); err != nil {
			return err
		}
		for _, reader := range []struct {
			label string
			read  func() error
		}{
			{"the feed, in pages of 1,000", func() error { return s.readFeed(ctx, orders) }},
			{"a webhook on loopback", func() error { return s.receiveWebhook(ctx, orders, began) }},
		} {
			took, err := timeOf(reader.read)
			if err != nil {
				return fmt.Errorf("%s: %w", reader.label, err)
			}
			b.row(reader.label, "%s events/s (%s events)", whole(float64(orders)/took.Seconds()), whole(orders))
		}
		cost, err := s.costOfLogging(ctx)
		if err == nil {
			b.row("the log's cost to an order", "%.2f µs; %.1f%% of the hot sale's time for one", cost*1e6, 100*cost*peak)
		}
		return err
	})
}

// costOfLogging returns the seconds that an order's event takes to write. The log cannot be turned off, but a TCC's try
// writes the same rows as a saga's action, less the events. The two take turns, so that both meet the same machine.
func (s *shop) costOfLogging(ctx context.Context) (float64, error) {
	const size = 500 // as in the hot sale's batches
	var extra []time.Duration
	for written, began := 0, time.Now(); time.Since(began) < s.bench.Duration; {
		took := map[barrierapi.Pattern]time.Duration{}
		for _, pattern := range []barrierapi.Pattern{barrierapi.Saga, barrierapi.TCC} {
			written += size
			call := directCall(written, size)
			call.Pattern = pattern
			var err error
			took[pattern], err = timeOf(func() error {
				return sqldb.Transact(ctx, s.orders, func(tx *gorm.DB) error { return ordersvc.Branch().Do(tx, call) })
			})
			if err != nil {
				return 0, err
			}
		}
		extra = append(extra, took[barrierapi.Saga]-took[barrierapi.TCC])
	}
	slices.Sort(extra)
	return extra[len(extra)/2].Seconds() / size, nil
}

// readFeed counts the events of each page and decodes none, since the reader shares the cores with the feed.
func (s *shop) readFeed(ctx context.Context, orders int) error {
	for cursor, read := "", 0; read < orders; {
		var count int
		result, err := load{
			url: s.URL, connections: 1, count: 1,
			request: func(int) request {
				query := url.Values{"type": {string(orderapi.EventOrderCreated)}, "limit": {strconv.Itoa(feedPage)}, "wait": {"10"}, "cursor": {cursor}}
				return s.admin(http.MethodGet, "/events?"+query.Encode(), "")
			},
			onReply: func(_ int, body []byte) {
				count = bytes.Count(body, []byte(`{"id":"evt_`))
				cursor = string(bytes.Trim(body[bytes.LastIndexByte(body, ':')+1:], `"}`))
			},
		}.run(ctx)
		if err := cmp.Or(err, result.only(http.StatusOK)); err != nil {
			return err
		}
		if count == 0 {
			return fmt.Errorf("the feed ends after %d of %d orders", read, orders)
		}
		read += count
	}
	return nil
}

// receiveWebhook replays the orders to a new webhook, and returns once each has arrived.
func (s *shop) receiveWebhook(ctx context.Context, orders int, from time.Time) error {
	var mu sync.Mutex
	arrived, complete := map[string]bool{}, make(chan struct{})
	finish := sync.OnceFunc(func() { close(complete) })
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		if arrived[r.Header.Get("webhook-id")] = true; len(arrived) == orders {
			finish()
		}
	}))
	defer endpoint.Close()
	terms := shopapi.NewWebhook{URL: endpoint.URL, Types: []orderapi.EventType{orderapi.EventOrderCreated}}
	if _, err := shopapi.PutWebhook.Call(ctx, s.Operator, shopapi.WebhookRequest{Name: "bench", Body: terms}); err != nil {
		return err
	}
	if _, err := shopapi.ReplayWebhook.Call(ctx, s.Operator, shopapi.ReplayRequest{Name: "bench", Body: shopapi.Replay{From: from}}); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	select {
	case <-complete:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
