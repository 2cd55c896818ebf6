package gate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

var finishScript = script("finish", "record", "gate", "queue")

// Result is what the end of a batch's transaction means for each of its purchases.
type Result struct {
	// Ordered and Failed are outcomes that the databases have.
	Ordered, Failed batch.Batch
	// Reasons says why each failed purchase did, by its id.
	Reasons batch.Refusal
	// Phantom has the ids of those that the stock database refused because it does not have their units.
	Phantom map[string]bool
	// Lost purchases were admitted by a gate that has since been replaced without them.
	Lost batch.Batch
	// Doubted is set if the gate has admitted what it should have refused itself.
	Doubted bool
	// Successors take over the purchases that have no outcome yet.
	Successors []Successor
}

// IsEmpty reports whether the result says nothing of any purchase.
func (r Result) IsEmpty() bool {
	return len(r.Ordered)+len(r.Failed)+len(r.Lost)+len(r.Successors) == 0
}

// Successor is a batch that takes over some purchases of another.
type Successor struct {
	GID       string
	Purchases batch.Batch
	Progress  Progress
	Delay     time.Duration
	// Next is another successor, which is due as soon as this one has ended, if that is before its Delay is over.
	Next string
}

// finishPlan is the class Plan of finish.lua.
type finishPlan struct {
	Gates      []*gateOutcomes    `json:"gates"`
	Successors []plannedSuccessor `json:"successors"`
}

type gateOutcomes struct {
	Ordered int       `json:"ordered"`
	Failed  []failure `json:"failed"`
	Lost    []string  `json:"lost"`
	Doubted bool      `json:"doubted,omitzero"`
	fields  []any
}

type failure struct {
	Field   string `json:"field"`
	Reason  string `json:"reason"`
	Phantom bool   `json:"phantom,omitzero"`
}

type plannedSuccessor struct {
	GID       string   `json:"gid"`
	Purchases int      `json:"purchases"`
	At        int64    `json:"at"`
	Delay     int64    `json:"delay"`
	Next      string   `json:"next,omitzero"`
	Progress  Progress `json:"progress"`
}

// Finish writes outcomes to the gates, lets their buyers know, and replaces the batch with its successors, all in one step.
// It can be repeated. With an empty gid it only writes the outcomes.
func (q *Queue) Finish(ctx context.Context, shard Shard, gid string, result Result) error {
	reply, err := q.store.run(ctx, q.finishCall(shard, gid, result)).Slice()
	if err != nil {
		return fmt.Errorf("finish %s: %w", gid, err)
	}
	if reply[0] == int64(1) {
		q.Wake(shard)
	}
	if len(reply) == 1 {
		return nil
	}
	// A failover has lost the records of some of these purchases. Without them a replay would be decided afresh.
	for _, lot := range slices.Concat(result.Ordered, result.Failed) {
		if err := q.store.addQueued(ctx, lot.Terms.Sale, "", batch.Batch{lot}); err != nil {
			return err
		}
	}
	result.Doubted, result.Successors = true, nil
	return q.store.run(ctx, q.finishCall(shard, "", result)).Err()
}

func (q *Queue) finishCall(shard Shard, gid string, result Result) call {
	var plan finishPlan
	var gates []string
	bySale, first, last := map[string]*gateOutcomes{}, int64(math.MaxInt64), int64(0)
	each := func(purchases batch.Batch, note func(outcomes *gateOutcomes, field string, purchase *batch.Purchase)) {
		for lot, purchase := range purchases.All() {
			outcomes := bySale[lot.Terms.Sale]
			if outcomes == nil {
				outcomes = &gateOutcomes{Doubted: result.Doubted}
				bySale[lot.Terms.Sale], plan.Gates, gates = outcomes, append(plan.Gates, outcomes), append(gates, q.store.gateKey(lot.Terms.Sale))
			}
			first, last = min(first, lot.AdmittedAt(purchase)), max(last, lot.AdmittedAt(purchase))
			note(outcomes, purchaseField(purchase.ID, purchase.Buyer), purchase)
		}
	}
	each(result.Ordered, func(outcomes *gateOutcomes, field string, _ *batch.Purchase) {
		outcomes.Ordered, outcomes.fields = outcomes.Ordered+1, append(outcomes.fields, field)
	})
	each(result.Failed, func(outcomes *gateOutcomes, field string, purchase *batch.Purchase) {
		outcomes.Failed = append(outcomes.Failed, failure{Field: field, Reason: result.Reasons[purchase.ID], Phantom: result.Phantom[purchase.ID]})
	})
	each(result.Lost, func(outcomes *gateOutcomes, field string, _ *batch.Purchase) {
		outcomes.Lost = append(outcomes.Lost, field)
	})

	var rest []any
	for _, outcomes := range plan.Gates {
		rest = append(rest, outcomes.fields...)
	}
	for _, successor := range result.Successors {
		plan.Successors = append(plan.Successors, plannedSuccessor{
			GID: successor.GID, Purchases: successor.Purchases.Len(), At: successor.Purchases[0].At,
			Delay: successor.Delay.Milliseconds(), Next: successor.Next, Progress: successor.Progress,
		})
		rest = append(rest, jsonx.Marshal(successor.Purchases))
	}
	c := q.store.onShard(finishScript, shard, gates, gid, q.channel(), announcement(shard, first, last, gid), jsonx.Marshal(plan))
	c.args = append(c.args, rest...)
	return c
}
