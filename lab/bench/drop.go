package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"seckill/internal/jsonx"
	"seckill/stack/rig"
)

const dropUnits, buyersPerUnit = 100_000, 2

// drop times a whole sale as a shop has it: watchers poll, winners wait for their orders, each order is paid as soon
// as its buyer has it, and losers hear that it is sold out. The clock stops when all of that is over and every hold is sold.
func (b *bench) drop(ctx context.Context) error {
	units := b.scaled(dropUnits)
	b.signTokens(buyersPerUnit * units)
	for _, mode := range modes {
		err := b.withShop(ctx, rig.Options{}, func(s *shop) error {
			if err := s.createSale(ctx, "drop", mode, int64(units)); err != nil {
				return err
			}
			stopWatching := s.watch(ctx, func(int) request { return get("/v1/sales/drop", "") })
			purchases, payments, err := s.buyAndPay(ctx, units)
			took, memory := time.Since(purchases.began), s.peakMemory()
			looks, watchErr := stopWatching()
			if err := cmp.Or(err, watchErr, s.audit(ctx, "drop")); err != nil {
				return err
			}
			b.row(string(mode), "%s paid orders/s (%s orders in %s); peak memory %s", whole(float64(units)/took.Seconds()), whole(units), short(took), memory)
			b.row("  "+whole(len(purchases.latencies))+" buyers", "%s told sold_out, %s told to try again; answered in %s",
				whole(purchases.statuses[http.StatusConflict]), whole(purchases.statuses[http.StatusServiceUnavailable]), purchases.latency())
			b.row("  "+whole(b.scaled(watchers))+" watchers", "%s; %s", looks.refused("polls"), payments.refused("payments"))
			return nil
		})
		if err != nil {
			return fmt.Errorf("%s: %w", mode, err)
		}
	}
	return nil
}

func (s *shop) buyAndPay(ctx context.Context, units int) (purchases, payments replies, err error) {
	won := make(chan ownedOrder, buyersPerUnit*units)
	paid := load{url: s.URL, connections: crowd, count: units, request: func(int) request { return s.payment(<-won) }}.start(ctx)
	purchases, err = load{
		url: s.URL, connections: min(waitingCrowd, units), count: buyersPerUnit * units,
		request: func(i int) request { return s.purchase("drop", i).waiting() },
		onReply: func(status int, body []byte) {
			var purchase struct {
				ID string `json:"id"`
			}
			if status == http.StatusAccepted && jsonx.Unmarshal(body, &purchase) == nil {
				won <- ownedOrder{ID: purchase.ID}
			}
		},
	}.run(ctx)
	close(won) // if units are left, the payments that wait for them now fail
	payments, payErr := paid()
	return purchases, payments, cmp.Or(err, payErr, payments.only(http.StatusOK), s.awaitRelay(ctx))
}
