package store

import (
	"log/slog"

	"gorm.io/gorm"

	"seckill/stock-svc/stockapi"
)

// reviseWriteOff follows a return of units that was reported after their hold had been released. Units that were written
// off go on sale again. Those that were put on sale are written off, unless other buyers have taken them since.
func reviseWriteOff(tx *gorm.DB, hold stockapi.Hold, movement stockapi.Movement) error {
	sale, err := findSale(tx, hold.SaleID, forUpdate)
	if err != nil {
		return err
	}
	wanted := int64(movement.WrittenOff - hold.WrittenOff)
	more := min(wanted, byID(sale.Offers())[hold.Variant].Available)
	if more < wanted {
		slog.Warn("returned units cannot be written off, because they have been sold again", "sale", hold.SaleID, "order", hold.ID, "units", wanted-more)
	}
	err = updateHolds(tx, []stockapi.Key{hold.Key}, "written_off = written_off + ?, returned = ?", []any{more, movement.Returned}, "TRUE")
	if err != nil {
		return err
	}
	return giveBackTo(tx, hold.SaleID, map[string]unitSum{hold.Variant: {restocked: -more, writtenOff: more}})
}
