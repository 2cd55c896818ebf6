package store

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gorm.io/gorm"

	"seckill/barrier-sql"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// Hold takes the batch's units: held in a saga, frozen in a TCC.
func Hold(tx *gorm.DB, call barrier.Call) error {
	state := stockapi.Held
	if call.Mode == batch.TCC {
		state = stockapi.Frozen
	}
	// The holds go in first, so that the sale's row, which every batch wants, is locked for the shortest time.
	err := insertHolds(tx, call.GID, call.Batch, state, nil)
	if sqldb.IsDuplicate(err) {
		return refuseDuplicates(tx, call.Batch)
	}
	if err != nil {
		return fmt.Errorf("insert holds: %w", err)
	}
	refusal := batch.Refusal{}
	demands := demandsOf(call.Batch)
	for _, sale := range slices.Sorted(maps.Keys(demands)) { // one order for all, or batches would deadlock
		demand := demands[sale]
		taken := tx.Exec("UPDATE sales SET available = available - ? WHERE id = ? AND available >= ? AND epoch <= ?",
			demand.units, sale, demand.units, demand.epoch)
		if taken.Error != nil {
			return fmt.Errorf("take %d units of %s: %w", demand.units, sale, taken.Error)
		}
		if taken.RowsAffected == 0 {
			if err := nameExcess(tx, sale, call.Batch, refusal); err != nil {
				return err
			}
		}
	}
	if len(refusal) > 0 {
		return refusal
	}
	return nil
}

// ConfirmHold turns frozen holds into held ones. It leaves the others alone: DTM confirms the
// orders first, so one of them may have been paid or cancelled already.
func ConfirmHold(tx *gorm.DB, call barrier.Call) error {
	return setState(tx, stockapi.Keys(call.Batch), stockapi.Held, "state = 'frozen' AND gid = ?", call.GID)
}

// UndoHold gives back what this gid took. It leaves no row, so the purchases can run again under another gid.
func UndoHold(tx *gorm.DB, call barrier.Call) error {
	holds, err := findHolds(tx, stockapi.Keys(call.Batch), "AND "+unsold+" AND gid = ? FOR UPDATE", call.GID)
	if err != nil {
		return err
	}
	if err := deleteHolds(tx, keysOf(holds)); err != nil {
		return err
	}
	return giveBack(tx, holds, nil)
}

type demand struct {
	units int64
	epoch int64 // the earliest among the sale's lots
}

func demandsOf(purchases batch.Batch) map[string]demand {
	demands := map[string]demand{}
	for _, lot := range purchases {
		sum, seen := demands[lot.Terms.Sale]
		if !seen {
			sum.epoch = math.MaxInt64
		}
		sum.epoch = min(sum.epoch, lot.Terms.Epoch)
		for _, purchase := range lot.Purchases {
			sum.units += int64(purchase.Quantity)
		}
		demands[lot.Terms.Sale] = sum
	}
	return demands
}

func refuseDuplicates(tx *gorm.DB, purchases batch.Batch) error {
	holds, err := findHolds(tx, stockapi.Keys(purchases), "")
	if err != nil {
		return err
	}
	refusal := batch.Refusal{}
	for _, hold := range holds {
		refusal[hold.ID] = batch.Duplicate
	}
	return refusal
}

// nameExcess adds to refusal the purchases that the sale cannot serve, first come, first served.
func nameExcess(tx *gorm.DB, saleID string, purchases batch.Batch, refusal batch.Refusal) error {
	sale, err := findSale(tx.Clauses(forUpdate), saleID)
	if problem.Is(err, problem.NotFound) { // the database was restored from before the sale
		sale.Epoch, err = math.MaxInt64, nil
	}
	if err != nil {
		return err
	}
	left, named := sale.Available, len(refusal)
	for lot, purchase := range purchases.All() {
		switch {
		case lot.Terms.Sale != saleID:
		case lot.Terms.Epoch < sale.Epoch:
			refusal[purchase.ID] = batch.Lost
		case left == 0:
			refusal[purchase.ID] = string(problem.SoldOut)
		case left < int64(purchase.Quantity):
			refusal[purchase.ID] = string(problem.NotEnoughStock)
		default:
			left -= int64(purchase.Quantity)
		}
	}
	if len(refusal) == named {
		return fmt.Errorf("units of %s came back while the batch was being refused", saleID) // an error is retried
	}
	return nil
}
