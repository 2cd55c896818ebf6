package bench

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"seckill/seckill-api/shopapi"
)

// Each of the three ways is timed this often.
const handOvers = 3

// timeHandOvers frees one unit of a drawn sale at a time, in each way, and waits until the next entrant has an order for it.
func (s *shop) timeHandOvers(ctx context.Context, ordered int64) error {
	winners, err := s.ordersOf(ctx, "draw", 2*handOvers)
	if err != nil {
		return err
	}
	for _, way := range []struct {
		label string
		free  func(i int) error
	}{
		{"cancelled", func(i int) error {
			result, err := s.each(winners[i:i+1], 1, cancellation).run(ctx)
			return cmp.Or(err, result.only(http.StatusOK))
		}},
		{"expired", func(i int) error {
			return s.orders.WithContext(ctx).Exec("UPDATE orders SET pay_by = NOW(3) WHERE id = ?", winners[handOvers+i].ID).Error
		}},
		{"restocked", func(i int) error {
			_, err := s.Operator.Restock(ctx, "draw", winners[i].ID, 1)
			return err
		}},
	} {
		var slowest time.Duration
		for i := range handOvers {
			ordered++
			took, err := timeOf(func() error {
				if err := way.free(i); err != nil {
					return err
				}
				return s.until(ctx, func(stats shopapi.Stats) bool { return stats.Ordered == ordered }, "draw")
			})
			if err != nil {
				return err
			}
			slowest = max(slowest, took)
		}
		s.bench.row("a unit is "+way.label+", until the next entrant has it", "%s at most", short(slowest))
	}
	return nil
}
