package audit

import (
	"context"
	"fmt"
	"strings"

	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// checkGate names stranded purchases whenever it finds them. It reports the gate's other differences only if the
// gate has stood still from before the scan until now, with nothing on its way to it.
func (in *inspection) checkGate(ctx context.Context) error {
	in.moving = in.moving || in.unexamined > 0 && len(in.damage) == 0
	if !in.before.Ready { // That is no damage: a gate is built when it is needed.
		waiting, err := in.Gates.Queue.Waiting(ctx)
		in.moving = in.moving || waiting[gate.ShardOf(in.sale.ID)] > 0 && !in.Gates.Sales.Retired(in.sale)
		return err
	}
	if !in.settled() && in.before.Queued == 0 && in.before.Stranded == 0 {
		return nil
	}
	differences, err := in.Gates.Rebuilder.Compare(ctx, in.sale.ID, in.before)
	if err != nil {
		return err
	}
	found := in.wrongCountsAndTerms()
	for _, difference := range differences {
		if difference.Stranded {
			in.damage = append(in.damage, damage{diagnosis: stranded, pair: pair{key: difference.Key}, purchases: []string{difference.Key.ID}})
		} else {
			found = append(found, wrongRecord(difference))
		}
	}
	if !in.settled() {
		return nil
	}
	undelivered, err := stockapi.ListUndelivered.Call(ctx, in.Stock, nil)
	if err != nil {
		return err
	}
	after, err := in.Gates.Sales.StateAsItIs(ctx, in.sale.ID)
	// The list of undelivered sales is bounded, so it need not name this one.
	in.moving = after.Changes != in.before.Changes || after.Epoch != in.before.Epoch || !after.Ready ||
		len(undelivered.Sales) > 0 && after.Sale.Version < in.sale.Version
	if !in.moving {
		in.damage = append(in.damage, found...)
	}
	return err
}

func (in *inspection) wrongCountsAndTerms() (found []damage) {
	// A gate that agrees with either side of a wrong counter is not at fault.
	for _, offer := range in.sale.Offers() {
		if remaining := in.before.Remaining(offer.ID); remaining != offer.Available && remaining != offer.Total-in.liveUnits[offer.ID] {
			found = append(found, damage{diagnosis: wrongGate, figures: fmt.Sprintf("it has %d remaining%s, not %d", remaining, ofVariant(offer), offer.Available)})
		}
	}
	if terms := in.before.WrongTerms(in.sale); len(terms) > 0 {
		found = append(found, damage{diagnosis: wrongGate, figures: "it has the wrong " + strings.Join(terms, ", ")})
	}
	return found
}

func wrongRecord(difference gate.Difference) damage {
	found := damage{diagnosis: wrongGate, figures: fmt.Sprintf("it counts %d units for buyer %q, not %d", difference.Units, difference.Key.Buyer, difference.Right)}
	if difference.Key.ID != "" {
		found.purchases = []string{difference.Key.ID}
	}
	return found
}
