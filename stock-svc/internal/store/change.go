package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// unannounced is the kind of a change that only the gate must hear of.
const unannounced stockapi.ChangeKind = ""

// change locks a sale's row, and runs changeRow on it.
func (s *Store) change(ctx context.Context, id string, kind stockapi.ChangeKind, by stockapi.Author, apply func(*gorm.DB, *saleRow) error) (stockapi.Sale, error) {
	var row saleRow
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) (err error) {
		if row, err = findSale(tx, id, forUpdate); err != nil {
			return err
		}
		return changeRow(tx, &row, kind, by, apply)
	})
	return row.Sale, err
}

// changeRow runs apply on a locked sale. If that changes anything, the new version is due to the gate and the event log.
func changeRow(tx *gorm.DB, row *saleRow, kind stockapi.ChangeKind, by stockapi.Author, apply func(*gorm.DB, *saleRow) error) error {
	before, variants, wasDrawn := jsonx.Marshal(row.Sale), slices.Clone(row.Variants), row.Drawn()
	if err := apply(tx, row); err != nil || bytes.Equal(before, jsonx.Marshal(row.Sale)) && kind != stockapi.SaleDeleted {
		return err
	}
	row.Version++
	row.Undelivered, row.HasVariants = true, len(row.Variants) > 0
	if row.Drawn() && !wasDrawn {
		kind = stockapi.SaleDrawn
	}
	if kind != unannounced {
		if err := noteChange(tx, kind, row.Sale, by); err != nil {
			return err
		}
	}
	if kind == stockapi.SaleDeleted {
		return cmp.Or(replaceVariants(tx, row.ID, variants, nil), tx.Delete(row).Error)
	}
	if err := replaceVariants(tx, row.ID, variants, row.Variants); err != nil {
		return err
	}
	return tx.Select("*").Updates(row).Error
}
