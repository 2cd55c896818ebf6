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

//go:embed sql/free_limits.sql
var freeLimitsSQL string

// buyerUnits is a row of the buyer_units table.
type buyerUnits struct {
	SaleID   string
	Buyer    string
	Units    int
	MaxUnits int
}

// takeLimits counts a batch against its buyers' limits. The table's CHECK decides.
func takeLimits(tx *gorm.DB, purchases batch.Batch) error {
	rows := make([]buyerUnits, 0, purchases.Len())
	for lot, p := range purchases.All() {
		rows = append(rows, buyerUnits{SaleID: lot.Terms.Sale, Buyer: p.Buyer, Units: p.Quantity, MaxUnits: lot.Terms.Limit})
	}
	// Batches that lock their buyers in one order cannot deadlock on them.
	slices.SortFunc(rows, func(a, b buyerUnits) int {
		return cmp.Or(strings.Compare(a.SaleID, b.SaleID), strings.Compare(a.Buyer, b.Buyer))
	})
	const width = 4
	values := make([]any, 0, width*len(rows))
	for _, row := range rows {
		values = append(values, row.SaleID, row.Buyer, int64(row.Units), int64(row.MaxUnits))
	}
	_, err := sqldb.ExecBulk(tx, "INSERT INTO buyer_units (sale_id, buyer, units, max_units) VALUES "+sqldb.Tuples(len(rows), width)+
		" ON DUPLICATE KEY UPDATE units = units + VALUES(units), max_units = VALUES(max_units)", values...)
	if sqldb.IsCheckViolation(err) {
		return refuseExcess(tx, purchases)
	}
	if err != nil {
		return fmt.Errorf("count against limits: %w", err)
	}
	return nil
}

// refuseExcess names the purchases that pass their buyer's limit. Earlier ones in the batch come first.
func refuseExcess(tx *gorm.DB, purchases batch.Batch) error {
	refusal, taken := batch.Refusal{}, map[[2]string]int{}
	for _, lot := range purchases {
		buyers := make([]string, len(lot.Purchases))
		for i, p := range lot.Purchases {
			buyers[i] = p.Buyer
		}
		var counted []buyerUnits
		if err := tx.Table("buyer_units").Where("sale_id = ? AND buyer IN ?", lot.Terms.Sale, buyers).Find(&counted).Error; err != nil {
			return fmt.Errorf("read limits: %w", err)
		}
		stored := make(map[string]int, len(counted))
		for _, row := range counted {
			stored[row.Buyer] = row.Units
		}
		for _, p := range lot.Purchases {
			key := [2]string{lot.Terms.Sale, p.Buyer}
			if stored[p.Buyer]+taken[key]+p.Quantity > lot.Terms.Limit {
				refusal[p.ID] = string(problem.LimitReached)
			} else {
				taken[key] += p.Quantity
			}
		}
	}
	return refusal
}

// freeLimits stops counting orders against their buyers. The caller holds the orders' locks.
func freeLimits(tx *gorm.DB, seqs []int64) error {
	if err := tx.Exec(freeLimitsSQL, seqs).Error; err != nil {
		return fmt.Errorf("free limits: %w", err)
	}
	return nil
}
