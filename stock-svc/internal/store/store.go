// Package store is the stock database. In it, total = available + the units of live holds, always.
package store

import (
	"context"
	"embed"

	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

//go:embed migrations
var migrations embed.FS

// Store answers the calls of stockapi.
type Store struct {
	db     *gorm.DB
	places places
}

// Open brings the tables up to date.
func Open(ctx context.Context, db *gorm.DB) (*Store, error) {
	return &Store{db: db, places: newPlaces()}, sqldb.Migrate(ctx, db, migrations, "migrations")
}
