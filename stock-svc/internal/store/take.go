package store

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

//go:embed sql/take_units.sql
var takeUnitsSQL string

// take lets the database decide, in one statement for all the batch's sales. It reports whether each had the units.
func take(tx *gorm.DB, purchases batch.Batch) (bool, error) {
	demands := demandsOf(purchases)
	var args []any
	for _, sale := range slices.Sorted(maps.Keys(demands)) { // Batches would deadlock if they locked sales in different orders.
		args = append(args, sale, demands[sale].units, demands[sale].epoch, demands[sale].latest)
	}
	asked := "SELECT ? AS sale, ? AS units, ? AS epoch, ? AS latest" + strings.Repeat(" UNION ALL SELECT ?, ?, ?, ?", len(demands)-1)
	taken := tx.Exec(fmt.Sprintf(takeUnitsSQL, asked), args...)
	if taken.Error != nil {
		return false, fmt.Errorf("take units: %w", taken.Error)
	}
	return taken.RowsAffected == int64(len(demands)), nil
}

// demand is what a batch asks of one sale: its units, its earliest epoch and its latest admission.
type demand struct{ units, epoch, latest int64 }

func demandsOf(purchases batch.Batch) map[string]*demand {
	demands := map[string]*demand{}
	for i := range purchases {
		lot := &purchases[i]
		sum := demands[lot.Terms.Sale]
		if sum == nil {
			sum = &demand{epoch: math.MaxInt64}
			demands[lot.Terms.Sale] = sum
		}
		sum.epoch = min(sum.epoch, lot.Terms.Epoch)
		for j := range lot.Purchases {
			sum.units += int64(lot.Purchases[j].Quantity)
			sum.latest = max(sum.latest, lot.AdmittedAt(&lot.Purchases[j]))
		}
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

// lockSales reads the batch's sales, by id. One is missing only if the database was restored from before it.
func lockSales(tx *gorm.DB, purchases batch.Batch) (map[string]*stockapi.Sale, error) {
	var rows []*stockapi.Sale
	err := tx.Clauses(forUpdate).Where("id IN ?", slices.Collect(maps.Keys(demandsOf(purchases)))).Order("id").Find(&rows).Error
	sales := map[string]*stockapi.Sale{}
	for _, sale := range rows {
		sales[sale.ID] = sale
	}
	return sales, err
}

// isLost reports whether a lot was admitted by a gate that has since been replaced without it.
func isLost(lot *batch.Lot, sale *stockapi.Sale) bool {
	return sale == nil || lot.Terms.Epoch < sale.Epoch
}

// refuseExcess names the purchases that their sales cannot serve, first come, first served.
func refuseExcess(tx *gorm.DB, purchases batch.Batch) error {
	sales, err := lockSales(tx, purchases)
	if err != nil {
		return err
	}
	refusal := batch.Refusal{}
	for lot, purchase := range purchases.All() {
		switch sale := sales[lot.Terms.Sale]; {
		case isLost(lot, sale):
			refusal[purchase.ID] = batch.Lost
		case sale.ClosedAt != 0 && lot.AdmittedAt(purchase) > sale.ClosedAt:
			refusal[purchase.ID] = string(problem.Ended)
		case sale.Available == 0:
			refusal[purchase.ID] = string(problem.SoldOut)
		case sale.Available < int64(purchase.Quantity):
			refusal[purchase.ID] = string(problem.NotEnoughStock)
		default:
			sale.Available -= int64(purchase.Quantity)
		}
	}
	if len(refusal) == 0 {
		return errors.New("units came back while the batch was being refused") // an error is retried
	}
	return refusal
}
