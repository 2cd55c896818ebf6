package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"
)

// Migrate applies the goose migrations in the "migrations" folder of files, and records them in table.
// Instances that start together take turns.
func Migrate(ctx context.Context, db *gorm.DB, files fs.FS, table string) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	patient := pool
	if own, isOwn := db.ConnPool.(*pools); isOwn {
		patient = own.migrations
	}
	folder, err := fs.Sub(files, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectMySQL, patient, folder, goose.WithTableName(table), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	session, err := pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("connect: %w", err)
	}
	defer session.Close()
	var locked sql.NullBool
	const lockName = "SHA2(CONCAT(DATABASE(), ' migrations'), 224)" // a lock's name is server-wide, and at most 64 characters
	if err := session.QueryRowContext(ctx, "SELECT GET_LOCK("+lockName+", 50)").Scan(&locked); err != nil {
		return fmt.Errorf("lock for migrations: %w", err)
	}
	if !locked.Bool {
		return errors.New("lock for migrations: another instance holds it, or the DSN names no database")
	}
	_, err = provider.Up(ctx)
	_, unlockErr := session.ExecContext(context.WithoutCancel(ctx), "DO RELEASE_LOCK("+lockName+")")
	if err := errors.Join(err, unlockErr); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
