package main

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
)

// batch is what this service reads of a purchase transaction's payload: a list of lots, each with its purchases.
type batch []struct {
	Terms struct {
		Branches []string `json:"branches"`
	} `json:"terms"`
	Purchases []struct {
		ID       string            `json:"id"`
		Metadata map[string]string `json:"metadata"`
	} `json:"purchases"`
}

// branch needs no Confirm: nobody but this service sees a coupon, so a TCC's try may as well spend it.
var branch = barrier.Branch[batch]{Do: spendAll, Undo: giveBack}

// spendAll names every purchase at fault, so that the others can run again without them.
func spendAll(tx *gorm.DB, call barrier.Call[batch]) error {
	reasons := map[string]string{}
	for _, lot := range call.Payload {
		for _, purchase := range lot.Purchases {
			code := normal(purchase.Metadata["coupon"])
			if code == "" && !slices.Contains(lot.Terms.Branches, "coupon") {
				continue // the buyer left the field empty, and the sale requires no coupon
			}
			reason, err := spend(tx, code, purchase.ID, call.GID)
			if err != nil {
				return err
			}
			if reason != "" {
				reasons[purchase.ID] = reason
			}
		}
	}
	if len(reasons) > 0 {
		return barrier.RefuseItems(reasons)
	}
	return nil
}

// spend uses up a coupon, or says why it cannot.
func spend(tx *gorm.DB, code, purchase, gid string) (reason string, _ error) {
	spent := tx.Table("coupons").Where("code = ? AND purchase_id IS NULL", code).Updates(map[string]any{"purchase_id": purchase, "gid": gid})
	if spent.Error != nil || spent.RowsAffected == 1 {
		return "", spent.Error
	}
	var known int64
	if err := tx.Table("coupons").Where("code = ?", code).Count(&known).Error; err != nil || known == 0 {
		return "coupon_unknown", err
	}
	return "coupon_used", nil
}

// giveBack frees the coupons that this transaction spent, and no others.
func giveBack(tx *gorm.DB, call barrier.Call[batch]) error {
	return free(tx.Where("gid = ?", call.GID))
}

func free(chosen *gorm.DB) error {
	return chosen.Table("coupons").Updates(map[string]any{"purchase_id": nil, "gid": nil}).Error
}

// normal forgives the case and the outer spaces of a code that was typed or pasted.
func normal(code string) string { return strings.ToUpper(strings.TrimSpace(code)) }
