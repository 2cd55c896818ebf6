package main

import (
	"strings"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/internal/batch"
)

// branch needs no Confirm: nobody but this service sees a coupon, so a TCC's try may as well spend it.
var branch = barrier.Branch[batch.Batch]{Do: spend, Undo: giveBack}

// spend uses up the coupon of each purchase that has one. It names every purchase at fault,
// so that the settler can run the others again without them.
func spend(tx *gorm.DB, call barrier.Call[batch.Batch]) error {
	refusal := batch.Refusal{}
	for _, purchase := range call.Payload.All() {
		code := normal(purchase.Metadata["coupon"])
		if code == "" {
			continue // a batch also holds the purchases without a coupon
		}
		spent := tx.Exec("UPDATE coupons SET purchase_id = ?, gid = ? WHERE code = ? AND purchase_id IS NULL", purchase.ID, call.GID, code)
		if spent.Error != nil {
			return spent.Error
		}
		if spent.RowsAffected == 1 {
			continue
		}
		var known int64
		if err := tx.Table("coupons").Where("code = ?", code).Count(&known).Error; err != nil {
			return err
		}
		refusal[purchase.ID] = "coupon_used"
		if known == 0 {
			refusal[purchase.ID] = "coupon_unknown"
		}
	}
	if len(refusal) > 0 {
		return refusal
	}
	return nil
}

// giveBack frees the coupons that this transaction spent, and no others.
func giveBack(tx *gorm.DB, call barrier.Call[batch.Batch]) error {
	return tx.Exec("UPDATE coupons SET purchase_id = NULL, gid = NULL WHERE gid = ?", call.GID).Error
}

// normal forgives the case and the outer spaces of a code that was typed or pasted.
func normal(code string) string { return strings.ToUpper(strings.TrimSpace(code)) }
