// Package web is the public HTTP API: it checks who is calling and what they sent, and passes it on.
package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/internal/shop"
	"seckill/seckill-api/shopapi"
)

// Config is what the API stands on.
type Config struct {
	Shop   *shop.Shop
	Stock  rpc.Client
	Orders rpc.Client
	Audit  func(ctx context.Context, sale string) (shopapi.Audit, error)
	Repair func(ctx context.Context, sale string) (shopapi.Audit, error)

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
	echo    *echo.Echo
}

// New returns the API's handler.
func New(config Config) (http.Handler, error) {
	a := &api{Config: config, limiter: auth.NewLimiter(config.Rate, config.Burst), echo: echo.New()}
	a.echo.HTTPErrorHandler = writeError
	if len(config.CORSOrigins) > 0 {
		cors, err := allowOrigins(config.CORSOrigins)
		if err != nil {
			return nil, err
		}
		a.echo.Use(cors)
	}
	for _, r := range a.routes() {
		a.echo.Add(r.method, strings.NewReplacer("{", ":", "}", "").Replace(r.path), a.handler(r))
	}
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

func allowOrigins(given []string) (echo.MiddlewareFunc, error) {
	origins := make([]string, len(given))
	for i, origin := range given {
		origins[i] = strings.ToLower(strings.TrimSuffix(strings.TrimSpace(origin), "/"))
		parsed, err := url.Parse(origins[i])
		if origins[i] != "*" && (err != nil || parsed.Host == "" || origins[i] != parsed.Scheme+"://"+parsed.Host) {
			return nil, fmt.Errorf("CORS origin %q: write a scheme and a host, like https://shop.example.com", origin)
		}
	}
	return middleware.CORSWithConfig(middleware.CORSConfig{
		AllowOrigins:  origins,
		AllowMethods:  []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch},
		AllowHeaders:  []string{echo.HeaderAuthorization, echo.HeaderContentType, keyHeader},
		ExposeHeaders: []string{echo.HeaderLocation, echo.HeaderRetryAfter},
		MaxAge:        3600,
	}), nil
}
