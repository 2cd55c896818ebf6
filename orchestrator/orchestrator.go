// Package orchestrator hosts the DTM server: its HTTP API behind a token, with our
// own store, recovery and clean-up. DTM's global state and panics stay inside this package.
package orchestrator

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dtm-labs/dtm/dtmutil"
	"github.com/gin-gonic/gin"

	_ "seckill/internal/dtmlog" // DTM's own logger prints headers and payloads
	"seckill/internal/loop"
	"seckill/internal/secret"
)

const (
	// A saga's request holds a payload of up to 64 KB for each branch, escaped once more.
	maxRequestBytes  = 4 << 20
	statementTimeout = 4 * time.Second
)

//go:embed migrations
var migrations embed.FS

var opened atomic.Bool

// Config is what the orchestrator needs.
type Config struct {
	// DSN names DTM's database. Any number of orchestrators may share it.
	DSN string
	// Token guards the whole API: whoever can submit a transaction can make DTM call any URL.
	Token secret.Pair
	// Retention is how long a finished transaction is kept. Zero keeps it for good.
	Retention time.Duration
}

// Service is a DTM server that does not listen by itself.
type Service struct {
	config Config
	store  *store
}

// Open connects to the store and migrates it. It can succeed once in a process, because DTM's state is global.
func Open(ctx context.Context, config Config) (*Service, error) {
	store, err := openStore(ctx, config.DSN)
	if err != nil {
		return nil, fmt.Errorf("DTM's database: %w", err)
	}
	if opened.Swap(true) {
		return nil, errors.Join(errors.New("this process has already opened an orchestrator"), store.close())
	}
	install(store)
	return &Service{config: config, store: store}, nil
}

// Handler serves DTM's API under /api, and an open /healthz.
func (s *Service) Handler() http.Handler {
	// DTM's own engine would copy each body for a debug line, and print the headers after a panic.
	gin.SetMode(gin.ReleaseMode)
	api := gin.New()
	api.UseRawPath = true // a topic's name may hold an escaped slash
	api.Use(s.intercept)
	addRoutes(api)
	api.GET("/api/dtmsvr/failures", s.serveFailures)
	api.POST("/api/dtmsvr/editPayloads", dtmutil.WrapHandler2(s.store.editPayloads))
	api.POST("/api/dtmsvr/searchPayloads", dtmutil.WrapHandler2(s.store.searchPayloads))
	api.Any("/api/ping", func(c *gin.Context) { c.JSON(http.StatusOK, gin.H{"msg": "pong"}) })

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("/", s.config.Token.Guard(atMost(maxRequestsAtOnce, http.MaxBytesHandler(api, maxRequestBytes))))
	return mux
}

// intercept runs ahead of DTM's handlers, and changes or replaces some of them.
func (s *Service) intercept(c *gin.Context) {
	switch c.FullPath() {
	case "/api/dtmsvr/prepare", "/api/dtmsvr/submit":
		s.store.expandTopics(c)
	case "/api/dtmsvr/forceStop":
		dtmutil.WrapHandler2(s.store.forceStop)(c)
		c.Abort()
	}
}

// Run recovers unfinished transactions and deletes old transactions.
// Once ctx ends, it returns as soon as the recoveries under way have.
func (s *Service) Run(ctx context.Context) error {
	var work sync.WaitGroup
	work.Go(func() { s.store.recoverDue(ctx) })
	if s.config.Retention > 0 {
		work.Go(func() {
			loop.Every(ctx, "purge of old transactions", min(purgeInterval, s.config.Retention), nil, func(ctx context.Context) error {
				return s.store.purge(ctx, time.Now().Add(-s.config.Retention))
			})
		})
	}
	work.Wait()
	return nil
}

// Close closes the store. Whatever DTM was doing is taken up by the next recovery.
func (s *Service) Close() error { return s.store.close() }

// bounded returns a context for one statement of ours. DTM passes none to its store.
func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, statementTimeout)
}
