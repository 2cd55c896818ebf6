package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/seckill-api/shopapi"
)

// maxLookups bounds the purchases of one transaction that the API is asked about.
const maxLookups = 25

// Purchase is a member of a transaction's batch.
type Purchase struct {
	ID       string `json:"id"`
	Sale     string `json:"sale_id"`
	Buyer    string `json:"buyer"`
	Quantity int    `json:"quantity"`
	// Refusal is the reason for which a branch refused this purchase.
	Refusal string `json:"refusal,omitzero"`
}

// purchasesOf reads the payload of a branch or, given none, of the first: that is the stock, which gets
// every purchase. It returns nothing for a payload that is not a batch.
func purchasesOf(detail dtmapi.Detail, branchID string) (purchases []Purchase) {
	i := slices.IndexFunc(detail.Ops, func(op dtmapi.Op) bool { return branchID == "" || op.BranchID == branchID })
	var payload batch.Batch
	if i < 0 || jsonx.Unmarshal(detail.Ops[i].Payload, &payload) != nil || len(payload) == 0 || payload[0].Terms.Sale == "" {
		return nil
	}
	for lot, purchase := range payload.All() {
		purchases = append(purchases, Purchase{ID: purchase.ID, Sale: lot.Terms.Sale, Buyer: purchase.Buyer, Quantity: purchase.Quantity})
	}
	return purchases
}

// lookUp returns how a purchase stands now, or nothing if the API cannot say.
func (p Purchase) lookUp(ctx context.Context, shop shopapi.Client) shopapi.Purchase {
	list, _ := shop.PurchasesOf(ctx, p.Sale, p.Buyer, page.Request{Limit: page.MaxLimit})
	for _, found := range list.Items {
		if found.ID == p.ID {
			return found
		}
	}
	return shopapi.Purchase{}
}

// explainRefusal finds the purchases that an added branch refused. Its barrier rows are in a database of its
// own, but the settler has since failed each purchase at fault with the branch's reason.
func (r *Report) explainRefusal(ctx context.Context, shop shopapi.Client, detail dtmapi.Detail, outcome flow.Outcome) {
	i := slices.IndexFunc(r.Steps, func(step Step) bool { return step.State == Refused && len(step.Barriers) == 0 })
	if i < 0 {
		return
	}
	suspects := purchasesOf(detail, r.Steps[i].BranchID)
	var lookups sync.WaitGroup
	for _, suspect := range suspects[:min(len(suspects), maxLookups)] {
		listed := slices.IndexFunc(r.Purchases, func(p Purchase) bool { return p.ID == suspect.ID })
		if listed < 0 {
			continue
		}
		lookups.Go(func() {
			reason := suspect.lookUp(ctx, shop).Reason
			if len(suspects) == 1 {
				reason = cmp.Or(reason, outcome.Refusal.Reason(), batch.Refused)
			}
			r.Purchases[listed].Refusal = reason
		})
	}
	lookups.Wait()
}

// noteConclusion accounts for the undos that the settler or a repair has sent behind DTM's back.
// They go last branch first, so the stock's barrier row shows that all the others have had their turn.
func (r *Report) noteConclusion(ctx context.Context, shop shopapi.Client) {
	if r.Status != dtmapi.Failed {
		return
	}
	undone := slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Service == stockService && step.Undo() && step.State == Succeeded })
	if r.Stopped {
		r.Concluded = undone || len(r.Children) > 0 || r.Purchases[0].lookUp(ctx, shop).Status == shopapi.Ordered
	}
	for i, step := range r.Steps {
		if r.Stopped && undone && step.Undo() && (step.State == NotRun || step.State == GivenUp) {
			r.Steps[i].State, r.Steps[i].Attempts = TakenOver, nil
			r.Steps[i].Note = "The settler or a repair sends this undo, unless an operator has said that the branch is gone. DTM sees no answer."
		}
	}
}
