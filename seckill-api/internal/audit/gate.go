package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// checkGate reports a gate's differences only if it has stood still from before the scan until now,
// with nothing owed to it.
func (in *inspection) checkGate(ctx context.Context) error {
	in.moving = in.moving || in.unexamined > 0 && len(in.damage) == 0
	if !in.before.Built { // which is no damage: a gate is built when it is needed
		waiting, err := in.Gate.Waiting(ctx)
		in.moving = in.moving || waiting[gate.ShardOf(in.sale.ID)] > 0 && !in.Gate.Retired(in.sale)
		return err
	}
	if !in.settled() {
		return nil
	}
	found, err := in.gateDifferences(ctx)
	if err != nil {
		return err
	}
	owed, err := stockapi.ListUndelivered.Call(ctx, in.Stock, nil)
	if err != nil {
		return err
	}
	states, err := in.Gate.States(ctx, in.sale.ID)
	after := states[in.sale.ID]
	in.moving = after.Changes != in.before.Changes || after.Sale.Epoch != in.before.Sale.Epoch || !after.Built ||
		len(owed.Sales) > 0 && after.Sale.Version < in.sale.Version // the list is bounded, so it need not name this sale
	if !in.moving {
		in.damage = append(in.damage, found...)
	}
	return err
}

func (in *inspection) gateDifferences(ctx context.Context) (found []damage, _ error) {
	// A gate that agrees with either side of a wrong counter is not at fault.
	if remaining := in.before.Remaining; remaining != in.sale.Available && remaining != in.sale.Total-in.liveUnits {
		found = append(found, damage{diagnosis: wrongGate, figures: fmt.Sprintf("it has %d remaining, not %d", remaining, in.sale.Available)})
	}
	terms, err := in.Gate.WrongTerms(ctx, in.sale)
	if err != nil {
		return nil, err
	}
	if len(terms) > 0 {
		found = append(found, damage{diagnosis: wrongGate, figures: "it has the wrong " + strings.Join(terms, ", ")})
	}
	err = in.gateCounts.finish(ctx)
	return append(found, in.gateCounts.wrong...), err
}

// gateCounts compares the gate's count of each purchase and buyer with the holds, a chunk at a time.
type gateCounts struct {
	*Auditor
	sale    string
	pending []gate.Count
	// nonzero is the number of counts above zero that the gate has been found to have.
	nonzero int
	wrong   []damage
}

// expect notes the units of a purchase or, without an id, of a buyer. A nil gateCounts ignores them.
func (c *gateCounts) expect(ctx context.Context, buyer, id string, units int64) error {
	if c == nil || units == 0 {
		return nil
	}
	if c.pending = append(c.pending, gate.Count{Buyer: buyer, ID: id, Units: int(units)}); len(c.pending) < keysPerCall {
		return nil
	}
	return c.flush(ctx)
}

func (c *gateCounts) flush(ctx context.Context) error {
	counted, err := c.Gate.Units(ctx, c.sale, c.pending)
	for i, units := range counted {
		if units != 0 {
			c.nonzero++
		}
		if right := c.pending[i]; units != right.Units {
			c.differs(gate.Count{Buyer: right.Buyer, ID: right.ID, Units: units}, right.Units)
		}
	}
	c.pending = c.pending[:0]
	return err
}

func (c *gateCounts) differs(count gate.Count, right int) {
	found := damage{diagnosis: wrongGate, figures: fmt.Sprintf("it counts %d units for buyer %q, not %d", count.Units, count.Buyer, right)}
	if count.ID != "" {
		found.purchases = []string{count.ID}
	}
	if len(c.wrong) < maxSuspects {
		c.wrong = append(c.wrong, found)
	}
}

// finish looks for counts that the holds give no ground for. A scan of the gate may yield a count
// twice but misses none, so the stock database is asked only if it yields more than were expected.
func (c *gateCounts) finish(ctx context.Context) error {
	if err := c.flush(ctx); err != nil {
		return err
	}
	surplus := -c.nonzero
	err := c.eachChunk(ctx, func(_ context.Context, counts []gate.Count) error {
		surplus += len(counts)
		return nil
	})
	if err != nil || surplus <= 0 {
		return err
	}
	return c.eachChunk(ctx, c.findGroundless)
}

// eachChunk goes through the gate's counts above zero.
func (c *gateCounts) eachChunk(ctx context.Context, visit func(context.Context, []gate.Count) error) error {
	var chunk []gate.Count
	for count, err := range c.Gate.Counts(ctx, c.sale) {
		if err == nil && len(chunk) == keysPerCall {
			err, chunk = visit(ctx, chunk), chunk[:0]
		}
		if err != nil {
			return err
		}
		if count.Units != 0 {
			chunk = append(chunk, count)
		}
	}
	return visit(ctx, chunk)
}

func (c *gateCounts) findGroundless(ctx context.Context, counts []gate.Count) error {
	var keys []stockapi.Key
	buyers := stockapi.Buyers{Sale: c.sale}
	for _, count := range counts {
		if count.ID == "" {
			buyers.Buyers = append(buyers.Buyers, count.Buyer)
		} else {
			keys = append(keys, stockapi.Key{SaleID: c.sale, Buyer: count.Buyer, ID: count.ID})
		}
	}
	units, err := stockapi.LiveUnits.Call(ctx, c.Stock, buyers)
	if err != nil {
		return err
	}
	holds, err := stockapi.FindHolds.Call(ctx, c.Stock, keys)
	for _, count := range counts {
		isIts := func(hold stockapi.Hold) bool {
			return hold.ID == count.ID && hold.Buyer == count.Buyer && hold.State.Live()
		}
		if count.ID == "" && units[count.Buyer] == 0 || count.ID != "" && !slices.ContainsFunc(holds, isIts) {
			c.differs(count, 0)
		}
	}
	return err
}
