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

//go:embed sql/take_variant_units.sql
var takeVariantUnitsSQL string

// take lets the database decide, in one statement for all the batch's sales and one for all
// their variants. It reports whether each had the units.
func take(tx *gorm.DB, purchases batch.Batch) (bool, error) {
	demands := demandsOf(purchases)
	var ofSales, ofVariants []any
	for _, sale := range slices.Sorted(maps.Keys(demands)) { // Batches would deadlock if they locked sales in different orders.
		asked := demands[sale]
		ofSales = append(ofSales, sale, asked.units, asked.epoch, asked.latest, asked.byVariant[""] > 0)
		for variant, units := range asked.byVariant {
			if variant != "" {
				ofVariants = append(ofVariants, sale, variant, units)
			}
		}
	}
	taken, err := updateEach(tx, takeUnitsSQL, []string{"sale", "units", "epoch", "latest", "lacks_variant"}, ofSales)
	if !taken || len(ofVariants) == 0 {
		return taken, err
	}
	return updateEach(tx, takeVariantUnitsSQL, []string{"sale", "variant", "units"}, ofVariants)
}

// updateEach runs a statement on a table made of values, and reports whether each of its rows changed one.
func updateEach(tx *gorm.DB, statement string, columns []string, values []any) (bool, error) {
	rows := len(values) / len(columns)
	table := "SELECT ? AS " + strings.Join(columns, ", ? AS ") + strings.Repeat(" UNION ALL SELECT ?"+strings.Repeat(", ?", len(columns)-1), rows-1)
	updated := tx.Exec(fmt.Sprintf(statement, table), values...)
	if updated.Error != nil {
		return false, fmt.Errorf("update counts: %w", updated.Error)
	}
	return updated.RowsAffected == int64(rows), nil
}

// demand is what a batch asks of one sale: its units, its earliest epoch and its latest admission.
type demand struct {
	units, epoch, latest int64
	byVariant            map[string]int64
}

func demandsOf(purchases batch.Batch) map[string]*demand {
	demands := map[string]*demand{}
	for i := range purchases {
		lot := &purchases[i]
		sum := demands[lot.Terms.Sale]
		if sum == nil {
			sum = &demand{epoch: math.MaxInt64, byVariant: map[string]int64{}}
			demands[lot.Terms.Sale] = sum
		}
		var units int64
		for j := range lot.Purchases {
			units += int64(lot.Purchases[j].Quantity)
			sum.latest = max(sum.latest, lot.AdmittedAt(&lot.Purchases[j]))
		}
		sum.epoch = min(sum.epoch, lot.Terms.Epoch)
		sum.units += units
		sum.byVariant[lot.Terms.Variant] += units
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
	rows, err := findSales(tx, tx.Clauses(forUpdate).Where("id IN ?", slices.Collect(maps.Keys(demandsOf(purchases)))).Order("id"))
	sales := map[string]*stockapi.Sale{}
	for i, sale := range rows {
		sales[sale.ID] = &rows[i]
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
	available := map[item]int64{}
	for _, sale := range sales {
		for _, offer := range sale.Offers() {
			available[item{sale.ID, offer.ID}] = min(offer.Available, sale.Available)
		}
	}
	refusal := batch.Refusal{}
	for lot, purchase := range purchases.All() {
		switch sale, wanted := sales[lot.Terms.Sale], (item{lot.Terms.Sale, lot.Terms.Variant}); {
		case isLost(lot, sale):
			refusal[purchase.ID] = batch.Lost
		case sale.ClosedAt != 0 && lot.AdmittedAt(purchase) > sale.ClosedAt:
			refusal[purchase.ID] = string(problem.Ended)
		case available[wanted] == 0:
			refusal[purchase.ID] = string(problem.SoldOut)
		case min(available[wanted], sale.Available) < int64(purchase.Quantity):
			refusal[purchase.ID] = string(problem.NotEnoughStock)
		default:
			available[wanted] -= int64(purchase.Quantity)
			sale.Available -= int64(purchase.Quantity)
		}
	}
	if len(refusal) == 0 {
		return errors.New("units came back while the batch was being refused") // an error is retried
	}
	return refusal
}
