package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// checkCounters compares each database's counters with its own rows. Those share a snapshot, so a rush explains nothing.
func (in *inspection) checkCounters(ctx context.Context) error {
	in.checkStock()
	limit := in.sale.HighestLimit()
	for buyers := range slices.Chunk(slices.Sorted(maps.Keys(in.suspectBuyers)), keysPerCall) {
		counts, err := orderapi.CheckCounts.Call(ctx, in.Orders, orderapi.Buyers{Sale: in.sale.ID, Buyers: buyers})
		if err != nil {
			return err
		}
		for _, buyer := range buyers {
			count := counts[buyer]
			found := damage{
				pair: pair{key: stockapi.Key{Buyer: buyer}}, purchases: in.suspectBuyers[buyer],
				figures: fmt.Sprintf("buyer %q has %d units, counted as %d, with a limit of %d", buyer, count.Ordered, count.Counted, limit),
			}
			switch {
			case count.Counted != min(count.Ordered, limit):
				found.diagnosis = wrongBuyerCount
			case count.Ordered > limit:
				found.diagnosis = overLimit
			default:
				in.moving = true
				continue
			}
			in.damage = append(in.damage, found)
		}
	}
	return nil
}

// checkStock compares each variant's counter with its holds, and the sale's with their sums.
func (in *inspection) checkStock() {
	var total, available int64
	for _, offer := range in.sale.Offers() {
		total, available = total+offer.Total, available+offer.Available
		if live := in.liveUnits[offer.ID]; offer.Available+live != offer.Total {
			found := damage{diagnosis: wrongStock, figures: fmt.Sprintf("total %d, available %d, in live holds %d%s", offer.Total, offer.Available, live, ofVariant(offer))}
			if live > offer.Total {
				found.diagnosis = oversold
			}
			in.damage = append(in.damage, found)
		}
	}
	if total != in.sale.Total || available != in.sale.Available {
		figures := fmt.Sprintf("total %d and available %d, but its variants have %d and %d", in.sale.Total, in.sale.Available, total, available)
		in.damage = append(in.damage, damage{diagnosis: wrongStock, figures: figures})
	}
}

func ofVariant(offer stockapi.Variant) string {
	if offer.ID == "" {
		return ""
	}
	return fmt.Sprintf(" of the variant %q", offer.ID)
}
