package gate

import (
	"context"
	"fmt"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

var finishScript = script("finish")

// Result is how the purchases of a batch ended. Those that it does not name are ordered.
type Result struct {
	// Failures maps a purchase's id to its reason, which may be batch.Lost.
	Failures map[string]string
	// Suspects are the sales whose gate admitted something that it should not have.
	Suspects map[string]bool
}

type tally struct {
	Sale     string    `json:"sale"`
	Settled  int       `json:"settled"`
	Suspect  bool      `json:"suspect,omitzero"`
	Failures []failure `json:"failures"`
}

type failure struct {
	Field   string `json:"field"`
	Verdict string `json:"verdict"`
	// Phantom units are those that the stock database does not have. Put back, they would fail one buyer after another.
	Phantom bool `json:"phantom,omitzero"`
	Lost    bool `json:"lost,omitzero"`
}

// Finish takes a settled batch out of the queue, and lets its buyers know. It reports whether more is waiting.
func (g *Gate) Finish(ctx context.Context, sealed Sealed, result Result) (more bool, _ error) {
	s := &g.shards[sealed.Shard]
	keys, places := []string{s.queue, s.batches}, map[string]int{}
	var tallies []tally
	for _, lot := range sealed.Batch {
		sale := lot.Terms.Sale
		if _, seen := places[sale]; !seen {
			places[sale] = len(tallies)
			keys, tallies = append(keys, s.gate(sale)), append(tallies, tally{Sale: sale, Suspect: result.Suspects[sale]})
		}
		ofSale := &tallies[places[sale]]
		ofSale.Settled += len(lot.Purchases)
		for _, purchase := range lot.Purchases {
			if reason, failed := result.Failures[purchase.ID]; failed {
				ofSale.Failures = append(ofSale.Failures, failure{
					Field: purchaseField(purchase.ID, purchase.Buyer), Verdict: failedVerdict(reason), Lost: reason == batch.Lost,
					Phantom: reason == string(problem.SoldOut) || reason == string(problem.NotEnoughStock),
				})
			}
		}
	}
	reply, err := finishScript.Run(ctx, g.redis, keys, sealed.GID, g.channel(), int(sealed.Shard), jsonx.Marshal(tallies)).Int()
	if err != nil {
		return false, fmt.Errorf("finish %s: %w", sealed.GID, err)
	}
	return reply == 2, nil
}
