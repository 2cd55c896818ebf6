package orchestrator

import (
	"time"

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

// DTM keeps each topic, with its subscribers, as a key and a value of this category.
const topicsCategory = "topics"

// FindKV leaves out the conditions that are empty.
func (s *store) FindKV(category, key string) []storage.KVStore {
	var rows []storage.KVStore
	_, err := s.query(func(db *gorm.DB) *gorm.DB { return db.Where(&storage.KVStore{Cat: category, K: key}).Find(&rows) })
	dtmimp.E2P(err)
	return rows
}

// ScanKV reads the page after position, and moves position on.
func (s *store) ScanKV(category string, position *string, limit int64) []storage.KVStore {
	ctx, cancel := bounded(s.open)
	defer cancel()
	query := s.db.WithContext(ctx).Where("cat = ?", category)
	if *position != "" {
		query = query.Where("id < ?", dtmimp.MustAtoi(*position))
	}
	return readPage(query, position, limit, func(row storage.KVStore) uint64 { return row.ID })
}

// CreateKV adds a topic.
func (s *store) CreateKV(category, key, value string) error {
	_, err := s.query(func(db *gorm.DB) *gorm.DB {
		return db.Create(&storage.KVStore{Cat: category, K: key, V: value, Version: 1})
	})
	if sqldb.IsDuplicate(err) {
		return storage.ErrUniqueConflict
	}
	return err
}

// UpdateKV changes a topic's subscribers, unless someone else has since the row was read.
func (s *store) UpdateKV(row *storage.KVStore) error {
	return s.changeOne(func(db *gorm.DB) *gorm.DB {
		return db.Table("kv").Where("id = ? AND version = ?", row.ID, row.Version).
			Updates(map[string]any{"v": row.V, "version": row.Version + 1, "update_time": time.Now()})
	})
}

// DeleteKV deletes a topic.
func (s *store) DeleteKV(category, key string) error {
	return s.changeOne(func(db *gorm.DB) *gorm.DB {
		return db.Where("cat = ? AND k = ?", category, key).Delete(&storage.KVStore{})
	})
}

func (s *store) changeOne(change func(db *gorm.DB) *gorm.DB) error {
	changed, err := s.query(change)
	if err == nil && changed == 0 {
		return storage.ErrNotFound
	}
	return err
}
