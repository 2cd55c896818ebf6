package shop

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	// A waiter is woken by its batch's end. It also looks this often, in case that message is lost.
	waitPatience = time.Second
	// No message comes for a purchase that only the databases know.
	databasePatience = 200 * time.Millisecond
	// Many waiters each look less often. In an outage thousands wait, and their looks would slow the recovery that they wait for.
	patiencePerWaiter = 500 * time.Microsecond
)

func purchaseOf(sale string, record gate.Record) shopapi.Purchase {
	purchase := shopapi.Purchase{ID: record.ID, SaleID: sale, Variant: record.Variant, Quantity: record.Quantity, Status: shopapi.PurchaseStatus(record.Verdict)}
	if record.Verdict == gate.Failed {
		purchase.Reason = record.Reason
	}
	return purchase
}

// tell says how a purchase stands. It asks the databases if the gate has no verdict, or one that may be
// older than what the buyer has already been told.
func (s *Shop) tell(ctx context.Context, sale, buyer string, record gate.Record) (shopapi.Purchase, error) {
	hasVerdict := record.Verdict != gate.Absent && record.Verdict != gate.Undecided
	if hasVerdict && !record.MayHaveEnded() {
		return purchaseOf(sale, record), nil
	}
	stored, err := s.databases.Find(ctx, []stockapi.Key{{SaleID: sale, Buyer: buyer, ID: record.ID}})
	switch {
	case err != nil:
		return shopapi.Purchase{}, err
	case len(stored) > 0:
		stored[0].Buyer, stored[0].GID = "", ""
		return stored[0], nil
	case hasVerdict:
		return purchaseOf(sale, record), nil
	}
	return shopapi.Purchase{}, problem.New(problem.NotFound, "this buyer has no such purchase in the sale")
}

// Purchase reads one of a buyer's purchases, and waits up to wait for it to end.
func (s *Shop) Purchase(ctx context.Context, sale, buyer, id string, wait time.Duration) (shopapi.Purchase, error) {
	watch := s.gates.Queue.Watch(gate.ShardOf(sale))
	purchase, record, err := s.read(ctx, sale, buyer, id)
	if err != nil {
		return purchase, err
	}
	return s.await(ctx, &watch, buyer, purchase, record, wait)
}

// read also returns the gate's record, by which a waiter is woken.
func (s *Shop) read(ctx context.Context, sale, buyer, id string) (shopapi.Purchase, gate.Record, error) {
	record, err := s.gates.Admission.Read(ctx, sale, buyer, id)
	if err != nil && !errors.Is(err, gate.ErrRetired) {
		return shopapi.Purchase{}, record, err
	}
	record.ID = id // An absent record has none.
	purchase, err := s.tell(ctx, sale, buyer, record)
	return purchase, record, err
}

// await answers at once if too many are waiting already: the purchase is then simply still queued.
func (s *Shop) await(ctx context.Context, watch *gate.Watch, buyer string, purchase shopapi.Purchase, record gate.Record, wait time.Duration) (_ shopapi.Purchase, err error) {
	if wait <= 0 || purchase.Status != shopapi.Queued {
		return purchase, nil
	}
	select {
	case s.waiters <- struct{}{}:
		defer func() { <-s.waiters }()
	default:
		return purchase, nil
	}
	for deadline := time.Now().Add(wait); err == nil && purchase.Status == shopapi.Queued && time.Now().Before(deadline); {
		patience := waitPatience
		if record.Verdict != gate.Queued {
			patience = databasePatience
		}
		patience = max(patience, time.Duration(len(s.waiters))*patiencePerWaiter)
		watch.Wait(ctx, record, min(patience, time.Until(deadline)))
		purchase, record, err = s.read(ctx, purchase.SaleID, buyer, purchase.ID)
	}
	return purchase, err
}

type listed struct {
	stockapi.Position
	purchase shopapi.Purchase
}

func newestFirst(a, b stockapi.Position) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.ID, a.ID))
}

// Purchases lists a buyer's purchases in a sale, newest first.
func (s *Shop) Purchases(ctx context.Context, sale, buyer string, request page.Request) (none page.List[shopapi.Purchase], _ error) {
	after := stockapi.Position{At: math.MaxInt64}
	if err := request.Position(&after); err != nil {
		return none, err
	}
	// The gate first: a purchase that leaves the queue meanwhile is in the database by then.
	records, err := s.gates.Admission.Queued(ctx, sale, buyer)
	if err != nil && !errors.Is(err, gate.ErrRetired) {
		return none, err
	}
	holds, err := stockapi.BuyerHolds.Call(ctx, s.databases.Stock, stockapi.BuyerQuery{Sale: sale, Buyer: buyer, Page: request})
	if err != nil {
		return none, err
	}
	stored, err := s.databases.Purchases(ctx, holds)
	if err != nil {
		return none, err
	}
	queued := map[string]gate.Record{}
	for _, record := range records {
		queued[record.ID] = record
	}
	var rows []listed
	for i, purchase := range stored {
		if record, still := queued[purchase.ID]; still && !record.MayHaveEnded() { // A read of it says the same until the gate has its outcome.
			purchase.Status, purchase.Reason = shopapi.Queued, ""
		}
		delete(queued, purchase.ID)
		rows = append(rows, listed{stockapi.Position{At: holds[i].At, ID: purchase.ID}, purchase})
	}
	for _, record := range queued {
		if row := (listed{stockapi.Position{At: record.At, ID: record.ID}, purchaseOf(sale, record)}); newestFirst(after, row.Position) < 0 {
			row.purchase.Buyer = buyer
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b listed) int { return newestFirst(a.Position, b.Position) })
	list := page.Of(request, rows, func(row listed) any { return row.Position })
	return page.Map(list, func(row listed) shopapi.Purchase { return row.purchase }), nil
}
