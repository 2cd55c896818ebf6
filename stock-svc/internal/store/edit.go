package store

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

// EditSale changes a sale's terms. Purchases that are already admitted keep theirs.
func (s *Store) EditSale(ctx context.Context, edit stockapi.Edit) (stockapi.Sale, error) {
	return s.change(ctx, edit.Sale, kindOf(edit), edit.By, func(tx *gorm.DB, row *saleRow) error {
		sale := &row.Sale
		movesWindow := edit.StartsAt != nil || edit.EndsAt != nil || edit.NoEnd || edit.DrawAt != nil || edit.EarlyAccess != nil
		if sale.Closed && (movesWindow || edit.Paused != nil) {
			return errClosed(sale.ID)
		}
		if err := editFixedTerms(tx, sale, edit); err != nil {
			return err
		}
		if err := keepFaithWithEntrants(row, edit); err != nil {
			return err
		}
		if edit.Variants != nil {
			for i, variant := range *edit.Variants {
				sale.Variants[i].Name, sale.Variants[i].Price = variant.Name, variant.Price
			}
		}
		if err := editDraw(row, edit); err != nil {
			return err
		}
		setIfGiven(&sale.Requires, edit.Requires)
		setIfGiven(&sale.Unlisted, edit.Unlisted)
		if edit.EarlyAccess != nil || edit.NoEarlyAccess {
			sale.EarlyAccess = edit.EarlyAccess
		}
		if edit.PerBuyerLimit != nil && *edit.PerBuyerLimit < sale.PerBuyerLimit {
			sale.EarlierLimit = sale.HighestLimit()
		}
		setIfGiven(&sale.PerBuyerLimit, edit.PerBuyerLimit)
		setIfGiven(&sale.PayWithin, edit.PayWithin)
		setIfGiven(&sale.Name, edit.Name)
		setIfGiven(&sale.Price, edit.Price)
		setIfGiven(&sale.StartsAt, edit.StartsAt)
		setIfGiven(&sale.Paused, edit.Paused)
		if edit.EndsAt != nil || edit.NoEnd {
			sale.EndsAt = edit.EndsAt
		}
		if now := time.Now(); edit.Close && !sale.EndedBefore(now) {
			sale.EndsAt = &now
		}
		sale.Closed = sale.Closed || edit.Close
		normalizeWindow(sale)
		if err := checkEarlyAccess(*sale); err != nil && edit.EarlyAccess != nil {
			return err
		}
		if movesWindow {
			return checkWindow(*sale)
		}
		return nil
	})
}

func kindOf(edit stockapi.Edit) stockapi.ChangeKind {
	switch {
	case edit.Close:
		return stockapi.SaleClosed
	case edit.Paused == nil:
		return stockapi.SaleUpdated
	case *edit.Paused:
		return stockapi.SalePaused
	}
	return stockapi.SaleResumed
}

// editFixedTerms changes the terms that the first purchase fixes. To name a term's present value is no change.
func editFixedTerms(tx *gorm.DB, sale *stockapi.Sale, edit stockapi.Edit) error {
	var changed []string
	note := func(term string, differs bool) {
		if differs {
			changed = append(changed, term)
		}
	}
	note("sku", edit.SKU != nil && *edit.SKU != sale.SKU)
	note("stock", edit.Stock != nil && *edit.Stock != sale.Total)
	note("currency", edit.Currency != nil && *edit.Currency != sale.Currency)
	note("mode", edit.Mode != nil && *edit.Mode != sale.Mode)
	note("branches", edit.Branches != nil && !slices.Equal(*edit.Branches, sale.Branches))
	note("variants", edit.Variants != nil && !slices.EqualFunc(*edit.Variants, sale.Variants, func(a, b stockapi.Variant) bool {
		return a.ID == b.ID && a.SKU == b.SKU && a.Total == b.Total
	}))
	note("draw_at", edit.DrawAt != nil && sale.DrawAt == nil || edit.NoDraw && sale.DrawAt != nil)
	if len(changed) == 0 {
		return nil
	}
	if used, err := isUsed(tx, sale); err != nil || used || !edit.Unused {
		return cmp.Or[error](err, problem.New(problem.Conflict, "%s: cannot change once the sale has a purchase or an entry", strings.Join(changed, ", ")))
	}
	setIfGiven(&sale.SKU, edit.SKU)
	setIfGiven(&sale.Total, edit.Stock)
	setIfGiven(&sale.Variants, edit.Variants)
	setIfGiven(&sale.Currency, edit.Currency)
	setIfGiven(&sale.Mode, edit.Mode)
	setIfGiven(&sale.Branches, edit.Branches)
	if edit.Stock != nil && len(sale.Variants) > 0 {
		return problem.New(problem.Invalid, "stock: this sale has variants, and each of them has its own")
	}
	fillStock(sale)
	return nil
}

// keepFaithWithEntrants refuses what would change a draw behind its entrants' backs. An entry
// becomes an order without its buyer being asked again, and one that has lost stays so.
func keepFaithWithEntrants(row *saleRow, edit stockapi.Edit) error {
	sale := row.Sale
	if sale.Entries == 0 {
		return nil
	}
	repricesVariant := edit.Variants != nil && !slices.EqualFunc(*edit.Variants, sale.Variants, func(a, b stockapi.Variant) bool {
		return sale.TermsOf(a).Price == sale.TermsOf(b).Price
	})
	switch {
	case edit.Price != nil && *edit.Price != sale.Price || repricesVariant:
		return problem.New(problem.Conflict, "price: cannot change once the draw has an entry, because a winner's order is made at the price that they saw")
	case edit.PerBuyerLimit != nil && *edit.PerBuyerLimit < sale.PerBuyerLimit:
		return problem.New(problem.Conflict, "per_buyer_limit: cannot be lowered once the draw has an entry")
	case sale.EndedBefore(time.Now()) && (edit.NoEnd || edit.EndsAt != nil && edit.EndsAt.After(time.Now())):
		return problem.New(problem.Conflict, "ends_at: a draw that has ended cannot be reopened, because its entries have lost")
	}
	return nil
}

// editDraw moves the draw, which is possible until its time has come.
func editDraw(row *saleRow, edit stockapi.Edit) error {
	if edit.DrawAt == nil && !edit.NoDraw || edit.DrawAt != nil && row.DrawAt != nil && normalize(*edit.DrawAt).Equal(*row.DrawAt) {
		return nil
	}
	if row.Drawn() || row.DrawAt != nil && !time.Now().Before(*row.DrawAt) {
		return problem.New(problem.Conflict, "draw_at: cannot change once its time has come")
	}
	row.DrawAt = edit.DrawAt
	commitToSeed(row)
	return nil
}

// isUsed reports whether anyone has bought or entered.
func isUsed(tx *gorm.DB, sale *stockapi.Sale) (bool, error) {
	var first []string
	err := tx.Table("holds").Where("sale_id = ?", sale.ID).Limit(1).Pluck("id", &first).Error
	return len(first) > 0 || sale.Entries > 0, err
}

// DeleteSale removes a sale that has no purchase or entry, and returns it as it was.
func (s *Store) DeleteSale(ctx context.Context, deletion stockapi.Deletion) (stockapi.Sale, error) {
	return s.change(ctx, deletion.Sale, stockapi.SaleDeleted, deletion.By, func(tx *gorm.DB, row *saleRow) error {
		sale := &row.Sale
		if used, err := isUsed(tx, sale); err != nil || used {
			return cmp.Or[error](err, stockapi.ErrUsed)
		}
		sale.Closed, sale.EndsAt = true, new(time.Now().UTC())
		return tx.Where("sale_id = ?", sale.ID).Delete(&restock{}).Error
	})
}

func setIfGiven[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

func errClosed(sale string) error {
	return problem.New(problem.Ended, "sale %q is closed for good", sale)
}
