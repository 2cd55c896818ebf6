package gate

import (
	"context"
	"log/slog"
	"slices"

	"seckill/stock-svc/stockapi"
)

var recountScript = script("recount", "record", "gate")

// buyerHolds is the holds that a snapshot has for one buyer.
type buyerHolds struct {
	name  string
	ids   []string
	units int
}

func buyersOf(holds []stockapi.Hold) (buyers []buyerHolds) {
	for i, hold := range holds {
		if i == 0 || hold.Buyer != holds[i-1].Buyer {
			buyers = append(buyers, buyerHolds{name: hold.Buyer})
		}
		last := &buyers[len(buyers)-1]
		last.ids, last.units = append(last.ids, hold.ID), last.units+int(hold.LiveUnits())
	}
	return buyers
}

// examine looks again at records that differed from a snapshot, which may only have been out of date.
func (c *comparison) examine(ctx context.Context, suspects []stockapi.Key) error {
	return inSteps(ctx, suspects, c.examinePurchases)
}

func (c *comparison) recount(ctx context.Context, buyers []buyerHolds) error {
	return inSteps(ctx, buyers, c.recountBuyers)
}

func inSteps[Item any](ctx context.Context, items []Item, step func(context.Context, []Item) error) error {
	for some := range slices.Chunk(items, recordsPerCall) {
		if err := step(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// examinePurchases reads each record before its hold. A gate hears of things after the database, so the hold is then no older.
func (c *comparison) examinePurchases(ctx context.Context, keys []stockapi.Key) error {
	fields := make([]string, len(keys))
	for i, key := range keys {
		fields[i] = purchaseField(key.ID, key.Buyer)
	}
	values, err := c.store.values(ctx, c.sale, fields)
	if err != nil {
		return err
	}
	found, err := stockapi.FindHolds.Call(ctx, c.store.Stock, keys)
	if err != nil {
		return err
	}
	holds := make(map[stockapi.Key]stockapi.Hold, len(found))
	for _, hold := range found {
		holds[hold.Key] = hold
	}
	var corrections []correction
	for i, key := range keys {
		record, _ := parseRecord(key.ID, values[i]) // One that cannot be read is replaced like one that is missing.
		hold, hasHold := holds[key]
		var right Record
		// A queued purchase is left to its settler, unless it has failed: its batch may be stuck for long after that.
		hasSettler := record.Verdict == Queued && (c.inQueue.has(fields[i]) || record.At >= c.began) && hold.State != stockapi.Failed
		switch {
		case hasSettler && hasHold && c.token != "":
			right = record
			right.Reason = heldMark
		case hasSettler, hasHold && record.agreesWith(hold):
			continue
		case hasHold:
			right = record.inLineWith(hold)
		case record.Verdict == Queued || record.Verdict == Stranded:
			right = record
			right.Verdict, right.Units = Stranded, 0
		}
		if record.Verdict == Queued && right.Verdict == Stranded && c.token != "" {
			slog.Warn("a purchase was admitted and is in no queue; its units go back on sale", "sale", c.sale, "purchase", key.ID)
		}
		if right.Verdict == Stranded || right.Units != record.Units {
			c.differs(Difference{Key: key, Units: record.Units, Right: right.Units, Stranded: right.Verdict == Stranded})
		}
		if encoded := right.encode(); encoded != values[i] {
			corrections = append(corrections, correction{fields[i], values[i], encoded})
		}
	}
	return c.apply(ctx, corrections)
}

func (c *comparison) recountBuyers(ctx context.Context, buyers []buyerHolds) error {
	args := []any{c.token != "", c.began}
	for _, buyer := range buyers {
		ids := slices.Concat(buyer.ids, c.queued[buyer.name])
		args = append(args, buyerField(buyer.name), len(ids))
		for _, id := range ids {
			args = append(args, id)
		}
	}
	wrong, err := c.store.run(ctx, c.store.onGate(recountScript, c.sale, args...)).Slice()
	for _, reply := range wrong {
		count := reply.([]any)
		_, buyer, _ := parseField(count[0].(string))
		c.differs(Difference{Key: stockapi.Key{SaleID: c.sale, Buyer: buyer}, Units: int(number(count[1])), Right: int(number(count[2]))})
		c.corrected++
	}
	return err
}

func (c *comparison) differs(difference Difference) {
	if c.token == "" && len(c.differences) < maxDifferences {
		c.differences = append(c.differences, difference)
	}
}

func (c *comparison) apply(ctx context.Context, corrections []correction) error {
	if c.token == "" {
		return nil
	}
	c.corrected += len(corrections)
	return c.store.correct(ctx, c.sale, c.token, corrections)
}

// Dismiss deletes the records of stranded purchases, once an operator has been told of them.
func (r *Rebuilder) Dismiss(ctx context.Context, sale string, keys []stockapi.Key) error {
	fields := make([]string, len(keys))
	for i, key := range keys {
		fields[i] = purchaseField(key.ID, key.Buyer)
	}
	values, err := r.store.values(ctx, sale, fields)
	if err != nil {
		return err
	}
	var corrections []correction
	for i, value := range values {
		if record, _ := parseRecord("", value); record.Verdict == Stranded {
			corrections = append(corrections, correction{field: fields[i], old: value})
		}
	}
	return r.store.correct(ctx, sale, "", corrections)
}
