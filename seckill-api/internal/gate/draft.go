package gate

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"github.com/redis/go-redis/v9"

	"seckill/stock-svc/stockapi"
)

const fieldsPerWrite = 4000

// draft is a gate under construction, in a key of its own that expires if its builder dies.
type draft struct {
	redis   redis.UniversalClient
	key     string
	pending []any
	length  int
	// undecided is set if a hold may belong to a transaction that is still running.
	undecided bool
}

// load writes a snapshot's holds, failed and released ones too, since their keys must still replay. It returns the sale.
func (d *draft) load(ctx context.Context, snapshot iter.Seq2[stockapi.SnapshotRow, error]) (sale stockapi.Sale, _ error) {
	buyer, buyerUnits := "", 0
	endBuyer := func() {
		if buyerUnits > 0 {
			d.set(buyerField(buyer), strconv.Itoa(buyerUnits)+"|")
		}
	}
	for row, err := range snapshot {
		if err != nil {
			return sale, err
		}
		if row.Sale != nil {
			sale = *row.Sale
			continue
		}
		hold, units := row.Hold, 0
		if hold.Buyer != buyer {
			endBuyer()
			buyer, buyerUnits = hold.Buyer, 0
		}
		if hold.State.Live() {
			units = hold.Quantity
		}
		buyerUnits += units
		d.set(purchaseField(hold.ID, hold.Buyer), strconv.Itoa(units)+"|"+strconv.Itoa(hold.Quantity)+"|"+hold.Hash+"||||"+d.verdictOf(hold))
		if len(d.pending) >= 2*fieldsPerWrite {
			if err := d.flush(ctx); err != nil {
				return sale, err
			}
		}
	}
	if sale.ID == "" {
		return sale, errors.New("the snapshot has no sale")
	}
	endBuyer()
	return sale, d.flush(ctx)
}

func (d *draft) verdictOf(hold stockapi.Hold) string {
	switch hold.State {
	case stockapi.Failed:
		return failedVerdict(hold.Reason)
	case stockapi.Sold, stockapi.Released:
		return string(Ordered)
	default:
		d.undecided = true
		return string(Unknown)
	}
}

func (d *draft) set(field, value string) {
	d.pending = append(d.pending, field, value)
	d.length++
}

func (d *draft) flush(ctx context.Context) error {
	if len(d.pending) == 0 {
		return nil
	}
	_, err := d.redis.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		pipe.HSet(ctx, d.key, d.pending...)
		pipe.PExpire(ctx, d.key, lockLife)
		return nil
	})
	d.pending = d.pending[:0]
	return err
}
