package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"seckill/internal/rpc"
	"seckill/stock-svc/stockapi"
)

const maxUndelivered = 200

// saleChange is a row of the outbox that feeds the event log.
type saleChange struct {
	Seq    int64           `gorm:"primaryKey"`
	Change stockapi.Change `gorm:"serializer:json"`
}

func noteChange(tx *gorm.DB, kind stockapi.ChangeKind, sale stockapi.Sale, by stockapi.Author) error {
	change := stockapi.Change{Kind: kind, Sale: sale, By: by, At: time.Now().UTC().Truncate(time.Millisecond)}
	return tx.Create(&saleChange{Change: change}).Error
}

// ListUndelivered lists what the gates and the event log may not have heard of.
func (s *Store) ListUndelivered(ctx context.Context, passOver []string) (due stockapi.Undelivered, err error) {
	due.Sales, err = atOneMoment(ctx, s.db, func(tx *gorm.DB) ([]stockapi.Sale, error) {
		return findSales(tx, tx.Where("owed = TRUE AND id NOT IN ?", append(passOver, "")).Limit(maxUndelivered))
	})
	if err != nil {
		return due, err
	}
	var rows []saleChange
	err = s.db.WithContext(ctx).Order("seq").Limit(maxUndelivered).Find(&rows).Error
	for _, row := range rows {
		row.Change.Seq = row.Seq
		due.Changes = append(due.Changes, row.Change)
	}
	return due, err
}

// ClearSale notes that the gate has a version. The first such note of a close fixes its time.
func (s *Store) ClearSale(ctx context.Context, delivery stockapi.Delivery) (rpc.None, error) {
	return rpc.None{}, s.db.WithContext(ctx).Table("sales").Where("id = ? AND version = ?", delivery.Sale, delivery.Version).
		Updates(map[string]any{"owed": false, "closed_at": gorm.Expr("IF(closed AND closed_at = 0, ?, closed_at)", delivery.At)}).Error
}

// ClearChanges deletes changes that the event log has.
func (s *Store) ClearChanges(ctx context.Context, seqs []int64) (rpc.None, error) {
	return rpc.None{}, s.db.WithContext(ctx).Where("seq IN ?", seqs).Delete(&saleChange{}).Error
}
