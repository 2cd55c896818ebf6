package reconcile

import (
	"context"
	"slices"
	"time"

	"seckill/internal/page"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

const salesPerPage = 500

// survey fills the lists of live sales that Redis has lost or never had. It is the only work that reads every sale.
// An ended sale is listed only if a transaction may have been left half done in it.
func (r *Reconciler) survey(ctx context.Context, shards []gate.Shard) error {
	surveys := map[gate.Shard]gate.Survey{}
	for _, shard := range shards {
		survey, err := r.gates.Rebuilder.BeginSurvey(ctx, shard)
		if err != nil {
			return err
		}
		surveys[shard] = survey
	}
	for request := (page.Request{Limit: salesPerPage}); ; {
		sales, err := stockapi.ListSales.Call(ctx, r.databases.Stock, request)
		if err != nil {
			return err
		}
		live, err := r.liveAmong(ctx, sales.Items)
		if err != nil {
			return err
		}
		var listed, others [gate.Shards][]string
		for _, sale := range sales.Items {
			if shard := gate.ShardOf(sale.ID); slices.Contains(live, sale.ID) {
				listed[shard] = append(listed[shard], sale.ID)
			} else {
				others[shard] = append(others[shard], sale.ID)
			}
		}
		for shard, survey := range surveys {
			if err := survey.Add(ctx, listed[shard], others[shard], sales.Next == nil); err != nil {
				return err
			}
		}
		if sales.Next == nil {
			return nil
		}
		request.Cursor = *sales.Next
	}
}

func (r *Reconciler) liveAmong(ctx context.Context, sales []stockapi.Sale) (live []string, _ error) {
	var ended []string
	for _, sale := range sales {
		if !sale.EndedBefore(time.Now()) {
			live = append(live, sale.ID)
		} else if !r.gates.Sales.Retired(sale) {
			ended = append(ended, sale.ID)
		}
	}
	if len(ended) == 0 {
		return live, nil
	}
	unfinished, err := stockapi.WithUnsoldHolds.Call(ctx, r.databases.Stock, ended)
	return append(live, unfinished...), err
}
