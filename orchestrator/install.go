package orchestrator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/dtm-labs/dtm/client/dtmcli/dtmimp"
	"github.com/dtm-labs/dtm/dtmsvr"
	"github.com/dtm-labs/dtm/dtmsvr/config"
	"github.com/dtm-labs/dtm/dtmsvr/storage"
	"github.com/dtm-labs/dtm/dtmsvr/storage/registry"
	"github.com/dtm-labs/dtm/dtmutil"
	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"
	"gorm.io/gorm"

	"seckill/internal/sqldb"
)

// DTM is written to be a program, so hosting it takes four of its private names. They are all
// here, and the compiler checks none of them: compare them with DTM's source at each upgrade.

// The exported way to these routes, StartSvr, also opens unguarded ports on every interface.
//
//go:linkname addRoutes github.com/dtm-labs/dtm/dtmsvr.addRoute
func addRoutes(*gin.Engine)

//go:linkname storeFactories github.com/dtm-labs/dtm/dtmsvr/storage/registry.storeFactorys
var storeFactories map[string]registry.StorageFactory

//go:linkname poolsByDSN github.com/dtm-labs/dtm/dtmutil.dbs
var poolsByDSN sync.Map

//go:linkname topics github.com/dtm-labs/dtm/dtmsvr.topicsMap
var topics map[string]dtmsvr.Topic

// install sets up DTM's globals. Its own loader would read unprefixed variables and log the password.
func install(s *store) error {
	dtmsvr.Version = "v1.19.0"
	config.Config = config.Type{
		Store:          config.Store{Driver: config.Mysql},
		RetryInterval:  retrySeconds,
		RequestTimeout: requestSeconds,
		TimeoutToFail:  35,
		// Otherwise a crash can lose the news that an action ran, and its compensation is skipped.
		UpdateBranchSync: 1,
	}
	storeFactories[config.Mysql] = s
	// Finding our pool, DTM never opens its own, which has no timeouts, no TLS and the local
	// time zone, misses duplicate gids on MariaDB, and spells out every statement for a debug line.
	poolsByDSN.Store(dtmimp.GetDsn(config.Config.Store.GetDBConf()), &dtmutil.DB{DB: s.db})
	s.installBranchClients()
	callbacks := s.db.Callback()
	return errors.Join(
		callbacks.Create().Before("gorm:after_create").After("gorm:create").Register("log", logFailure),
		callbacks.Update().Before("gorm:after_update").After("gorm:update").Register("log", logFailure),
		callbacks.Raw().After("gorm:raw").Register("log", logFailure),
		callbacks.Create().After("gorm:after_create").Register("must", panicIfMust),
		callbacks.Query().After("gorm:after_query").Register("must", panicIfMust),
		callbacks.Update().After("gorm:after_update").Register("must", panicIfMust),
		s.loadTopics(context.Background()),
	)
}

// GetStorage makes the store its own factory.
func (s *store) GetStorage() storage.Store { return s }

// panicIfMust is the part of DTM's GORM plugin that its store relies on: it never reads
// the error of a statement marked with Must.
func panicIfMust(db *gorm.DB) {
	if db.Error == nil || errors.Is(db.Error, gorm.ErrRecordNotFound) {
		return
	}
	if _, must := db.InstanceGet("ivy.must"); must {
		panic(db.Error)
	}
}

var complain = rate.Sometimes{Interval: time.Second}

// logFailure tells operators of a write that the database failed, as on a full disk. DTM's own lines are dropped.
func logFailure(db *gorm.DB) {
	if db.Error != nil && !sqldb.IsDuplicate(db.Error) && !errors.Is(db.Error, context.Canceled) {
		complain.Do(func() { slog.Warn("DTM's database failed a write", "error", db.Error) })
	}
}
