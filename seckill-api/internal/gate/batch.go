package gate

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
)

// Batch is the purchases of one global transaction. They and the gid are stored in Redis before
// DTM hears of either, and never change.
type Batch struct {
	Shard     Shard
	GID       string
	Purchases batch.Batch
	Progress
	// Fresh is set only in the hands of the batch's sealer, who knows that DTM has not heard of it.
	Fresh bool
}

// BatchState says what a settler is to do with a batch.
//
//	Running ──▶ Stopping        an added branch does not answer, or an operator fails a purchase
//	Running ──▶ Parked          an operator force-stops the transaction
//	Parked  ──▶ Stopping        an operator repairs the sale
type BatchState string

// The states.
const (
	// Running means that its transaction is to be driven to an outcome.
	Running BatchState = ""
	// Stopping means that its transaction is to be stopped and undone, so that its purchases can run again.
	Stopping BatchState = "stopping"
	// Parked means that an operator has force-stopped its transaction. No settler takes it.
	Parked BatchState = "parked"
)

// Progress is how a batch stands.
type Progress struct {
	State BatchState `json:"state,omitzero"`
	// ForceStopped is set from an operator's force stop until the batch is finished.
	ForceStopped bool `json:"force_stopped,omitzero"`
	// Remedy is the operator's answer to an added branch that does not take its undo.
	Remedy batch.Remedy `json:"remedy,omitzero"`
	// Trouble is set while the batch is stuck, and says why. Step is the step of the transaction at which it waits.
	Trouble string `json:"trouble,omitzero"`
	Step    string `json:"step,omitzero"`
	// Aside is set if only this batch's purchases have the trouble, so that it does not count against its route's batches.
	Aside bool `json:"aside,omitzero"`
	// Reruns counts the transactions in a row that were interrupted with these same purchases.
	Reruns int `json:"reruns,omitzero"`
}

// batchRecord is the part of a batch's record, in lua/lib/queue.lua, that Go reads.
type batchRecord struct {
	Progress Progress `json:"progress"`
}

// parseBatch reads a gid, its record and its purchases.
func parseBatch(shard Shard, reply []any) (Batch, error) {
	var record batchRecord
	if err := jsonx.Unmarshal([]byte(reply[1].(string)), &record); err != nil {
		return Batch{}, fmt.Errorf("read the record of %s: %w", reply[0], err)
	}
	purchases, err := mergeLots(reply[2].(string))
	return Batch{Shard: shard, GID: reply[0].(string), Purchases: purchases, Progress: record.Progress}, err
}

// mergeLots joins the lots that have the same terms: each call of the gate makes its own.
func mergeLots(encoded string) (merged batch.Batch, _ error) {
	// Most lots repeat the terms of an earlier one, so the terms are decoded only if their text is new.
	var lots []struct {
		batch.Lot
		Terms jsontext.Value `json:"terms"`
	}
	if err := jsonx.Unmarshal([]byte(encoded), &lots); err != nil {
		return nil, fmt.Errorf("read queued purchases: %w", err)
	}
	places := map[string]int{}
	for _, lot := range lots {
		at, seen := places[string(lot.Terms)]
		if !seen {
			if err := jsonx.Unmarshal(lot.Terms, &lot.Lot.Terms); err != nil {
				return nil, fmt.Errorf("read the terms of queued purchases: %w", err)
			}
			places[string(lot.Terms)], merged = len(merged), append(merged, lot.Lot)
			continue
		}
		for _, purchase := range lot.Purchases {
			purchase.Delay += lot.At - merged[at].At
			merged[at].Purchases = append(merged[at].Purchases, purchase)
		}
	}
	return merged, nil
}
