package orchestrator

import (
	_ "unsafe" // for go:linkname

	"github.com/dtm-labs/dtm/dtmsvr"
	"github.com/dtm-labs/dtm/dtmsvr/config"
	"github.com/dtm-labs/dtm/dtmsvr/storage/registry"
	"github.com/gin-gonic/gin"
)

// DTM is written to be a program, so hosting it takes two of its private names. They are both
// here, and the compiler checks neither: compare them with DTM's source at each upgrade.

// The exported way to these routes, StartSvr, also opens unguarded ports on every interface.
//
//go:linkname addRoutes github.com/dtm-labs/dtm/dtmsvr.addRoute
func addRoutes(*gin.Engine)

//go:linkname storeFactories github.com/dtm-labs/dtm/dtmsvr/storage/registry.storeFactorys
var storeFactories map[string]registry.StorageFactory

// install sets up DTM's globals. Its own loader would read unprefixed variables and log the password.
func install(s *store) {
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
	s.installBranchClients()
}
