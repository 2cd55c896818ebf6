package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/page"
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
		return nil
	})
}

// readFeed counts the events of each page and decodes none, since the reader shares the cores with the feed.
func (s *shop) readFeed(ctx context.Context, orders int) error {
	for cursor, read := "", 0; read < orders; {
		var list page.List[struct{}]
		var unreadable error
		result, err := load{
			url: s.URL, connections: 1, count: 1,
			request: func(int) request {
				query := url.Values{"type": {string(orderapi.EventOrderCreated)}, "limit": {strconv.Itoa(feedPage)}, "wait": {"10"}, "cursor": {cursor}}
				return s.admin(http.MethodGet, "/events?"+query.Encode(), "")
			},
			onReply: func(_ int, body []byte) { unreadable = jsonx.Unmarshal(body, &list) },
		}.run(ctx)
		if err := cmp.Or(err, result.only(http.StatusOK), unreadable); err != nil {
			return err
		}
		if len(list.Items) == 0 {
			return fmt.Errorf("the feed ends after %d of %d orders", read, orders)
		}
		cursor, read = *list.Next, read+len(list.Items)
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
