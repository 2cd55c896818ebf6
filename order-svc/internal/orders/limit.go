package orders

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
)

var (
	//go:embed sql/free_limits.sql
	freeLimitsSQL string
	//go:embed sql/live_units.sql
	liveUnitsSQL string
)

// buyerUnits is a row of the buyer_units table.
type buyerUnits struct {
	SaleID   string
	Buyer    string
	Units    int
	MaxUnits int
}

// writeUnits is a statement for buyer_units. An existing row gets the result of units, and keeps the higher limit.
func writeUnits(units string) sqldb.Insert {
	return sqldb.Insert{
		Table: "buyer_units", Columns: []string{"sale_id", "buyer", "units", "max_units"},
		OnDuplicate: "units = " + units + ", max_units = GREATEST(max_units, VALUES(max_units))",
	}
}

// takeLimits counts a batch against its buyers' limits. The table's CHECK decides. A buyer's row keeps
// the highest limit that it has met, because purchases may settle after the limit has been lowered.
func takeLimits(tx *gorm.DB, purchases batch.Batch) error {
	rows := make([]buyerUnits, 0, purchases.Len())
	for lot, p := range purchases.All() {
		rows = append(rows, buyerUnits{SaleID: lot.Terms.Sale, Buyer: p.Buyer, Units: p.Quantity, MaxUnits: lot.Terms.Limit})
	}
	// Batches that lock their buyers in one order cannot deadlock on them.
	slices.SortFunc(rows, func(a, b buyerUnits) int {
		return cmp.Or(strings.Compare(a.SaleID, b.SaleID), strings.Compare(a.Buyer, b.Buyer), b.MaxUnits-a.MaxUnits)
	})
	add := writeUnits("units + VALUES(units)")
	values := make([]any, 0, add.Width()*len(rows))
	for _, row := range rows {
		values = append(values, row.SaleID, row.Buyer, int64(row.Units), int64(row.MaxUnits))
	}
	if err := add.Exec(tx, values); !sqldb.IsCheckViolation(err) {
		return err
	}
	return judge(tx, purchases)
}

// judge runs after the CHECK has stopped a batch. It goes by the orders themselves, so a count
// left too high by an order that was lost is corrected and does not shut its buyer out.
func judge(tx *gorm.DB, purchases batch.Batch) error {
	units, limits, corrected := map[[2]string]int{}, map[[2]string]int{}, false
	buyersIn, idsIn := map[string][]string{}, map[string][]string{}
	for lot, p := range purchases.All() {
		buyersIn[lot.Terms.Sale] = append(buyersIn[lot.Terms.Sale], p.Buyer)
		idsIn[lot.Terms.Sale] = append(idsIn[lot.Terms.Sale], p.ID)
	}
	for sale, buyers := range buyersIn {
		// With the counts locked first, no change to these buyers' orders can commit in between.
		var counted, live []buyerUnits
		err := tx.Table("buyer_units FORCE INDEX (PRIMARY)").Clauses(forUpdate).Where("sale_id = ? AND buyer IN ?", sale, buyers).Find(&counted).Error
		if err == nil {
			err = tx.Raw(liveUnitsSQL, buyers, sale, idsIn[sale]).Find(&live).Error
		}
		if err != nil {
			return fmt.Errorf("read limits: %w", err)
		}
		for _, row := range live {
			units[[2]string{sale, row.Buyer}] = row.Units
		}
		for _, row := range counted {
			limits[[2]string{sale, row.Buyer}] = row.MaxUnits
			if truth := units[[2]string{sale, row.Buyer}]; row.Units > truth {
				corrected = true
				if err := tx.Table("buyer_units").Where("sale_id = ? AND buyer = ?", sale, row.Buyer).Update("units", truth).Error; err != nil {
					return fmt.Errorf("correct a limit: %w", err)
				}
			}
		}
	}
	if refusal := excess(purchases, units, limits); len(refusal) > 0 || !corrected {
		return refusal
	}
	return takeLimits(tx, purchases)
}

// excess names the purchases that pass their buyer's limit, given the units that are taken already and
// the highest limits so far, by sale and buyer. Earlier purchases in the batch come first.
func excess(purchases batch.Batch, taken, limits map[[2]string]int) batch.Refusal {
	refusal := batch.Refusal{}
	for lot, p := range purchases.All() {
		key := [2]string{lot.Terms.Sale, p.Buyer}
		limits[key] = max(limits[key], lot.Terms.Limit)
		if taken[key]+p.Quantity > limits[key] {
			refusal[p.ID] = string(problem.LimitReached)
		} else {
			taken[key] += p.Quantity
		}
	}
	return refusal
}

// freeUnits stops counting some units of orders against their buyers. Each row's one value is its number of units.
func freeUnits(tx *gorm.DB, orders []stored) error {
	if len(orders) == 0 {
		return nil
	}
	seqs := sortedSeqs(orders)
	units, values := valueByRow(orders, seqs, 0)
	if err := tx.Exec(freeLimitsSQL, gorm.Expr(units, values...), gorm.Expr("("+seqs+")")).Error; err != nil {
		return fmt.Errorf("free limits: %w", err)
	}
	return nil
}

// deleteOrders removes orders that the caller has locked, and stops counting them against their buyers.
func deleteOrders(tx *gorm.DB, seqs []int64) error {
	if err := tx.Exec(freeLimitsSQL, gorm.Expr("quantity"), seqs).Error; err != nil {
		return fmt.Errorf("free limits: %w", err)
	}
	return sqldb.DeleteBy(tx, "orders", "PRIMARY", "seq IN ?", seqs)
}
