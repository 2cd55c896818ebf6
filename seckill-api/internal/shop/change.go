package shop

import (
	"context"
	"errors"
	"slices"
	"time"

	"seckill/internal/problem"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// CreateSale stores a sale and builds its gate. isNew is false for a repeat.
func (s *Shop) CreateSale(ctx context.Context, creation stockapi.Creation) (sale shopapi.Sale, isNew bool, err error) {
	if creation.Sale.Branches, err = s.knownBranches(creation.Sale.Branches); err != nil {
		return sale, false, err
	}
	created, err := stockapi.CreateSale.Call(ctx, s.databases.Stock, creation)
	if err == nil {
		sale, err = s.publish(ctx, created.Sale)
	}
	return sale, created.New, err
}

// knownBranches puts a sale's required branches in order. With a key that no branch has, no purchase of the sale could end.
func (s *Shop) knownBranches(keys []string) ([]string, error) {
	for _, key := range keys {
		if !slices.Contains(s.branches, key) {
			return nil, problem.Field("branches", "no --branch has the key %.64q; the keys are %q", key, s.branches)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys))), nil
}

// EditSale changes, pauses, resumes or closes a sale.
func (s *Shop) EditSale(ctx context.Context, edit stockapi.Edit) (_ shopapi.Sale, err error) {
	if edit.Branches != nil {
		if *edit.Branches, err = s.knownBranches(*edit.Branches); err != nil {
			return shopapi.Sale{}, err
		}
	}
	if edit.NeedsUnused() {
		var change gate.Change
		if change, edit.Unused, err = s.holdUnused(ctx, edit.Sale); err != nil {
			return shopapi.Sale{}, err
		}
		defer func() { change.EndUnless(ctx, err) }()
	}
	row, err := stockapi.EditSale.Call(ctx, s.databases.Stock, edit)
	if err != nil {
		return shopapi.Sale{}, err
	}
	return s.publish(ctx, row)
}

// holdUnused leaves a sale that is too old to have a gate to the stock database, which has all its purchases.
func (s *Shop) holdUnused(ctx context.Context, sale string) (_ gate.Change, unused bool, _ error) {
	change, unused, err := s.gates.Sales.HoldUnused(ctx, sale)
	if errors.Is(err, gate.ErrRetired) {
		return change, true, nil
	}
	return change, unused, err
}

// DeleteSale removes a sale that has no purchase, and returns it as it was.
func (s *Shop) DeleteSale(ctx context.Context, deletion stockapi.Deletion) (shopapi.Sale, error) {
	change, unused, err := s.holdUnused(ctx, deletion.Sale)
	if err != nil {
		return shopapi.Sale{}, err
	}
	if !unused {
		return shopapi.Sale{}, stockapi.ErrUsed
	}
	row, err := stockapi.DeleteSale.Call(ctx, s.databases.Stock, deletion)
	if err != nil { // Otherwise the gate admits nothing until it is gone.
		change.EndUnless(ctx, err)
		return shopapi.Sale{}, err
	}
	s.relay.SaleChanged()
	defer s.Window.edits.Add(1)
	return readingOf(row, gate.State{}).shown(), s.gates.Rebuilder.Retire(ctx, row.ID, gate.State{}, time.Time{})
}

// Restock adds or withdraws units, once for each key. The gate stops offering the units that are to be withdrawn
// before the stock database is asked, so a purchase that arrives at the same moment gets either them or a refusal.
func (s *Shop) Restock(ctx context.Context, request stockapi.Restocking) (_ shopapi.Sale, err error) {
	if request.Units < 0 {
		var change gate.Change
		change, request.Free, err = s.gates.Sales.Withhold(ctx, request.Sale, request.Variant, -request.Units)
		if errors.Is(err, gate.ErrRetired) {
			request.Free, err = -request.Units, nil
		}
		if err != nil {
			return shopapi.Sale{}, err
		}
		defer func() { change.EndUnless(ctx, err) }()
	}
	row, err := stockapi.Restock.Call(ctx, s.databases.Stock, request)
	if err != nil {
		return shopapi.Sale{}, err
	}
	return s.publish(ctx, row)
}

// publish succeeds only once the gate has the change: after a pause is answered, nothing more is admitted.
// If it fails, the sale stays undelivered and the relay tries again.
func (s *Shop) publish(ctx context.Context, row stockapi.Sale) (shopapi.Sale, error) {
	defer s.Window.edits.Add(1)
	err := s.relay.DeliverSale(ctx, row)
	if errors.Is(err, gate.ErrRebuilding) {
		if _, err = s.gates.Sales.State(ctx, row.ID); err == nil { // This waits for the rebuild.
			err = s.relay.DeliverSale(ctx, row)
		}
	}
	if err != nil {
		return shopapi.Sale{}, err
	}
	return s.Sale(ctx, row.ID)
}
