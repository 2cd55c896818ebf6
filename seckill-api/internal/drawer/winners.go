package drawer

import (
	"context"
	"errors"
	"time"

	"seckill/internal/batch"
	"seckill/internal/draw"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// settlePatience is how long a round waits for the purchases that it has queued. Slower ones are sent again.
const settlePatience = 400 * time.Millisecond

// send makes a purchase of each offer, in rank order, and returns those that have ended.
func (d *Drawer) send(ctx context.Context, offers stockapi.Offers) (stockapi.Progress, error) {
	progress := stockapi.Progress{Sale: offers.Sale.ID}
	pending := make([]gate.Request, len(offers.Entries))
	for i, entry := range offers.Entries {
		pending[i] = gate.Request{Sale: progress.Sale, Variant: entry.Variant, Branches: d.shop.BranchesOf(entry.Metadata), Purchase: batch.Purchase{
			ID: draw.PurchaseID(entry.Ticket), Buyer: entry.Buyer, Quantity: entry.Quantity, AddressID: entry.AddressID, Metadata: entry.Metadata,
		}}
	}
	watch := d.gates.Queue.Watch(gate.ShardOf(progress.Sale))
	for end := time.Now().Add(settlePatience); ; {
		queued, last, err := d.admit(ctx, pending, &progress)
		if pending = queued; err != nil || len(pending) == 0 || time.Now().After(end) {
			return progress, err
		}
		watch.Wait(ctx, last, time.Until(end))
	}
}

// admit asks the gate once, which for a purchase that it has is a read. It adds what has ended to progress,
// and returns the requests that are queued, with the record of the last.
func (d *Drawer) admit(ctx context.Context, requests []gate.Request, progress *stockapi.Progress) (queued []gate.Request, last gate.Record, _ error) {
	decisions, err := d.gates.Admission.AdmitWinners(ctx, progress.Sale, requests)
	retired := errors.Is(err, gate.ErrRetired)
	if err != nil && !retired {
		return nil, last, err
	}
	unknown := map[stockapi.Key]gate.Record{}
	for i, decision := range decisions {
		switch purchase := requests[i].Purchase; {
		case retired || decision.Verdict == gate.Undecided:
			unknown[stockapi.Key{SaleID: progress.Sale, Buyer: purchase.Buyer, ID: purchase.ID}] = decision.Record
		case decision.Verdict == gate.Queued:
			queued, last = append(queued, requests[i]), decision.Record
		case decision.Verdict == gate.Ordered:
			progress.Won = append(progress.Won, purchase.Buyer)
		case decision.Verdict == gate.Failed || isFinal(decision.Refusal):
			progress.Lost = append(progress.Lost, purchase.Buyer)
		}
	}
	if len(unknown) > 0 {
		return queued, last, d.askDatabases(ctx, unknown, retired, progress)
	}
	return queued, last, nil
}

// isFinal reports whether a refusal is for good. The gate may only be paused, or be about to hear of units that have come back.
func isFinal(refusal error) bool {
	return problem.Is(refusal, problem.NotEligible) || problem.Is(refusal, problem.LimitReached) || problem.Is(refusal, problem.Ended)
}

// askDatabases finds out about purchases that were under way when Redis lost its data, or whose sale has no gate any more.
func (d *Drawer) askDatabases(ctx context.Context, unknown map[stockapi.Key]gate.Record, retired bool, progress *stockapi.Progress) error {
	keys := make([]stockapi.Key, 0, len(unknown))
	for key := range unknown {
		keys = append(keys, key)
	}
	stored, err := d.databases.Find(ctx, keys)
	if err != nil {
		return err
	}
	for _, purchase := range stored {
		delete(unknown, stockapi.Key{SaleID: purchase.SaleID, Buyer: purchase.Buyer, ID: purchase.ID})
		switch purchase.Status {
		case shopapi.Ordered:
			progress.Won = append(progress.Won, purchase.Buyer)
		case shopapi.Failed:
			progress.Lost = append(progress.Lost, purchase.Buyer)
		case shopapi.Queued:
		}
	}
	// The rest were rolled back. Once the gate has forgotten them, they can be sent again.
	for key, record := range unknown {
		if retired {
			progress.Lost = append(progress.Lost, key.Buyer)
		} else if err := d.gates.Admission.Forget(ctx, key.SaleID, key.Buyer, record); err != nil {
			return err
		}
	}
	return nil
}
