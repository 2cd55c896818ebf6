package gate

import (
	"context"
	"errors"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

const maxDifferences = 20_000

// Difference is a record that does not agree with the queue and the stock database.
type Difference struct {
	// Key has no ID if the record is a buyer's.
	Key stockapi.Key
	// Units is what the gate counts, and Right what it should.
	Units, Right int
	// Stranded is set if the purchase was admitted, and neither the queue nor the stock database has it.
	Stranded bool
}

// Compare lists where a sale's gate differs, and changes nothing. A stranded purchase is damage whenever it is found.
// The other differences are damage only if nothing was on its way to the gate meanwhile.
func (r *Rebuilder) Compare(ctx context.Context, sale string, state State) ([]Difference, error) {
	c := &comparison{Rebuilder: r, sale: sale, began: state.Now.UnixMilli()}
	err := c.run(ctx)
	return c.differences, err
}

// comparison goes through the queue, a snapshot of the stock database and the gate, in that order. A purchase
// moves from the first to the second, so one that was admitted before the start is met in at least one of the two.
// The gate moves on meanwhile, so a record that differs is only a suspect until it and its hold have been read again.
type comparison struct {
	*Rebuilder
	sale string
	// token is that of a rebuild's lock. Without one, differences are listed and not corrected.
	token string
	// isEmpty is set if the gate has just been created, so there is nothing to compare.
	isEmpty      bool
	began, epoch int64

	row stockapi.Sale
	// inQueue and inSnapshot have the fields that each of the two accounts for.
	inQueue, inSnapshot fieldSet
	// queued has the ids of each buyer's queued purchases.
	queued map[string][]string
	// suspectBuyers are recounted last, because a corrected record changes its buyer's count.
	suspectBuyers []buyerHolds

	differences []Difference
	corrected   int
}

func (c *comparison) run(ctx context.Context) error {
	c.inQueue, c.inSnapshot, c.queued = newFieldSet(), newFieldSet(), map[string][]string{}
	if err := c.queue.EachQueued(ctx, c.sale, func(purchases batch.Batch) error { return c.noteQueued(ctx, purchases) }); err != nil {
		return err
	}
	if err := c.walkSnapshot(ctx); err != nil || c.isEmpty {
		return err
	}
	if err := c.walkGate(ctx); err != nil {
		return err
	}
	return c.recount(ctx, c.suspectBuyers)
}

func (c *comparison) noteQueued(ctx context.Context, purchases batch.Batch) error {
	for _, purchase := range purchases.All() {
		c.inQueue.add(purchaseField(purchase.ID, purchase.Buyer))
		c.queued[purchase.Buyer] = append(c.queued[purchase.Buyer], purchase.ID)
	}
	if c.token == "" {
		return nil
	}
	return c.store.addQueued(ctx, c.sale, c.token, purchases)
}

// walkSnapshot reads the stock database alone, because two databases have no common moment.
// It takes failed and released holds too, since their keys must still replay.
func (c *comparison) walkSnapshot(ctx context.Context) error {
	var holds []stockapi.Hold
	for row, err := range stockapi.Snapshot.Call(ctx, c.store.Stock, stockapi.SnapshotQuery{Sale: c.sale, Epoch: c.epoch}) {
		// Holds come by buyer, and a buyer's are compared together.
		if err == nil && len(holds) >= recordsPerCall && row.Hold.Buyer != holds[len(holds)-1].Buyer {
			err, holds = c.compareHolds(ctx, holds), holds[:0]
		}
		switch {
		case err != nil:
			return err
		case row.Sale != nil:
			c.row = *row.Sale
		default:
			holds = append(holds, row.Hold)
		}
	}
	if c.row.ID == "" {
		return errors.New("the snapshot has no sale")
	}
	return c.compareHolds(ctx, holds)
}

func (c *comparison) compareHolds(ctx context.Context, holds []stockapi.Hold) error {
	fields := make([]string, len(holds), 2*len(holds))
	for i, hold := range holds {
		fields[i] = purchaseField(hold.ID, hold.Buyer)
		c.inSnapshot.add(fields[i])
	}
	if c.isEmpty {
		corrections := make([]correction, len(holds))
		for i, hold := range holds {
			corrections[i] = correction{field: fields[i], new: Record{}.inLineWith(hold).encode()}
		}
		return c.apply(ctx, corrections)
	}
	buyers := buyersOf(holds)
	for _, buyer := range buyers {
		fields = append(fields, buyerField(buyer.name))
		c.inSnapshot.add(buyerField(buyer.name))
	}
	values, err := c.store.values(ctx, c.sale, fields)
	if err != nil {
		return err
	}
	var suspects []stockapi.Key
	hasSuspect := map[string]bool{}
	for i, hold := range holds {
		record, _ := parseRecord(hold.ID, values[i])
		if (record.Verdict != Queued || hold.State == stockapi.Failed || c.token != "") && !record.agreesWith(hold) {
			suspects, hasSuspect[hold.Buyer] = append(suspects, hold.Key), true
		}
	}
	for i, buyer := range buyers {
		if hasSuspect[buyer.name] || parseBuyerUnits(values[len(holds)+i]) != buyer.units {
			c.suspectBuyers = append(c.suspectBuyers, buyer)
		}
	}
	return c.examine(ctx, suspects)
}

// walkGate looks for the records that neither the queue nor the snapshot gives ground for.
func (c *comparison) walkGate(ctx context.Context) error {
	var suspects []stockapi.Key
	return c.store.eachField(ctx, c.store.gateKey(c.sale), func(field, value string) {
		id, buyer, isRecord := parseField(field)
		if !isRecord {
			return
		}
		inQueue := c.inQueue.has(field)
		anywhere := inQueue || c.inSnapshot.has(field)
		if id == "" {
			if !anywhere && parseBuyerUnits(value) > 0 {
				c.suspectBuyers = append(c.suspectBuyers, buyerHolds{name: buyer})
			}
			return
		}
		record, _ := parseRecord(id, value)
		if record.At < c.began && (!anywhere || record.Verdict == Queued && !inQueue) {
			suspects = append(suspects, stockapi.Key{SaleID: c.sale, Buyer: buyer, ID: id})
		}
	}, func() error {
		defer func() { suspects = nil }()
		return c.examine(ctx, suspects)
	})
}
