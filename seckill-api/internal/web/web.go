// Package web serves the routes that shopapi declares: it checks who is calling and what they sent, and passes it on.
// Each topic has a file, which gives each of its routes a handler with serve.
package web

import (
	"errors"
	"log/slog"
	"net/http"
	"runtime/debug"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/maypok86/otter/v2"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/seckill-api/internal/audit"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/internal/drawer"
	"seckill/seckill-api/internal/earlypay"
	"seckill/seckill-api/internal/erase"
	"seckill/seckill-api/internal/settle"
	"seckill/seckill-api/internal/shop"
	"seckill/seckill-api/shopapi"
)

// Config is what the API stands on.
type Config struct {
	Shop    *shop.Shop
	Entries *drawer.Entries
	Stock   rpc.Client
	Orders  rpc.Client
	Auditor *audit.Auditor
	Settler *settle.Settler
	Eraser  *erase.Eraser
	Judge   *earlypay.Judge

	Buyers        *auth.Buyers
	OperatorToken secret.Pair
	PaymentToken  secret.Pair
	// CORSOrigins are the sites whose pages may call the API. With none, browsers allow no other site.
	CORSOrigins []string
	// Rate is the requests a second that one buyer may send, with Burst on top; 0 is no limit.
	Rate  float64
	Burst int
}

type api struct {
	Config
	limiter *auth.Limiter
	staff   auth.Staff
	echo    *echo.Echo
	huma    huma.API
	// shortBodies has purchases' bodies that have passed every rule, by their text.
	shortBodies *otter.Cache[string, shopapi.NewPurchase]
}

// New returns the API's handler.
func New(config Config) (http.Handler, error) {
	a := &api{Config: config, limiter: auth.NewLimiter(config.Rate, config.Burst), staff: auth.NewStaff(config.Orders), echo: echo.New()}
	a.echo.HTTPErrorHandler = writeError
	if len(config.CORSOrigins) > 0 {
		cors, err := allowOrigins(config.CORSOrigins)
		if err != nil {
			return nil, err
		}
		a.echo.Use(cors)
	}
	a.huma = a.newHuma()
	a.serveChecks()
	a.serveWindow()
	a.serveSales()
	a.servePurchases()
	a.serveDraws()
	a.serveBlocks()
	a.serveStuck()
	a.serveErasure()
	a.serveOrders()
	a.servePayments()
	a.serveEvents()
	a.serveWebhooks()
	a.serveStaff()
	a.serveFailedPurchases()
	a.suitGenerators()
	return a, nil
}

// ServeHTTP recovers here, not in a middleware, which Echo would allocate for each request.
func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			panic(cause)
		default:
			slog.Error("request panicked", "path", r.URL.Path, "cause", cause, "stack", string(debug.Stack()))
			problem.Write(w, r, errors.New("panic"))
		}
	}()
	a.echo.ServeHTTP(w, r)
}

var jsonContent = []string{"application/json"}

func (c *call) send(reply any) error {
	c.Response().Header()[echo.HeaderContentType] = jsonContent
	return jsonx.Write(c.Response(), reply)
}

func writeError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	switch {
	case errors.Is(err, echo.ErrNotFound):
		err = problem.New(problem.NotFound, "no such route; /openapi.json lists them")
	case errors.Is(err, echo.ErrMethodNotAllowed):
		err = problem.New(problem.MethodNotAllowed, "this path takes %s", c.Response().Header().Get(echo.HeaderAllow))
	}
	problem.Write(c.Response(), c.Request(), err)
}
