// Package sqldb opens and migrates a service's MySQL database.
package sqldb

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// A query may sort a whole sale before its first row. Callers set shorter bounds through their context.
const ioTimeout = time.Minute

// Open returns a pool for dsn. It does not connect yet.
func Open(dsn string) (*gorm.DB, error) { return open(dsn, ioTimeout) }

func open(dsn string, ioTimeout time.Duration) (*gorm.DB, error) {
	config, err := driver.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("not a DSN of the form user:password@tcp(host:3306)/database: %w", err)
	}
	config.ParseTime, config.Loc, config.InterpolateParams = true, time.UTC, true
	config.Timeout, config.ReadTimeout, config.WriteTimeout = 2*time.Second, ioTimeout, ioTimeout
	config.ClientFoundRows = false // conditional updates count the rows that they changed
	// A switchover may leave the old primary up and read-only. Its first refusal ends the connection, and a new one finds the new primary.
	config.RejectReadOnly = true
	config.Logger = &driver.NopLogger{}
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	maps.Copy(config.Params, map[string]string{"time_zone": "'+00:00'", "sql_mode": "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", "autocommit": "1"})
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	config.ReadTimeout = 0
	patient, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return gorm.Open(
		mysql.New(mysql.Config{Conn: openPools(connector, patient), SkipInitializeWithVersion: true, DisableWithReturning: true}),
		// GORM's logger would print buyers' data, and costs time on large statements.
		&gorm.Config{SkipDefaultTransaction: true, DisableAutomaticPing: true, Logger: logger.Discard},
	)
}

// Close closes the pools behind dbs.
func Close(dbs ...*gorm.DB) (err error) {
	for _, db := range dbs {
		if pool, ok := db.ConnPool.(io.Closer); ok {
			err = errors.Join(err, pool.Close())
		}
	}
	return err
}
