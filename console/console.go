// Package console serves the operators' web pages. It keeps no state: it is a client of
// the operator API and of DTM.
package console

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"
	"time"

	"seckill/internal/problem"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
)

const (
	maxFormBytes = 16 << 10
	pageTimeout  = 10 * time.Second
	// An audit and an export read every row of a sale.
	wholeSaleTimeout = 10 * time.Minute

	// Nothing inline runs, and nothing comes from elsewhere, even if some text did get past the templates.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed assets
var assets embed.FS

// Config is what the console needs.
type Config struct {
	APIURL string
	// OperatorToken is both what operators log in with and what the console calls the API with.
	OperatorToken secret.Pair
	DTM           dtmapi.Client
}

// Service is the console.
type Service struct {
	token     secret.Pair
	shop      shopapi.Client
	dtm       dtmapi.Client
	templates map[string]*template.Template
}

// Open prepares the pages. It waits for no other role.
func Open(_ context.Context, config Config) (*Service, error) {
	if config.OperatorToken.Current == "" {
		return nil, errors.New("the console needs the operator token")
	}
	templates, err := parseTemplates()
	return &Service{
		token:     config.OperatorToken,
		shop:      shopapi.Client{URL: config.APIURL, Token: config.OperatorToken.Current},
		dtm:       config.DTM,
		templates: templates,
	}, err
}

// Handler serves the pages, and an open /healthz.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.Handle("GET /{$}", http.RedirectHandler("/transactions", http.StatusSeeOther))
	mux.Handle("GET /login", s.serve(pageTimeout, s.loginForm))
	mux.Handle("POST /login", s.serve(pageTimeout, s.login))
	mux.Handle("POST /logout", s.serve(pageTimeout, s.logout))
	for pattern, handle := range map[string]handler{
		"GET /transactions":              s.transactions,
		"POST /retry-all":                s.retryAll,
		"GET /transactions/{gid}":        s.transaction,
		"POST /transactions/{gid}/retry": s.retry,
		"GET /transactions/{gid}/stop":   s.stopForm,
		"POST /transactions/{gid}/stop":  s.stop,
		"GET /sales":                     s.sales,
		"GET /new-sale":                  s.newSaleForm,
		"POST /new-sale":                 s.createSale,
		"GET /sales/{sale}":              s.sale,
		"GET /sales/{sale}/stats":        s.stats,
		"GET /sales/{sale}/edit":         s.editSaleForm,
		"POST /sales/{sale}/edit":        s.editSale,
		"POST /sales/{sale}/restock":     s.restock,
		"POST /sales/{sale}/switch":      s.switchSale,
		"GET /search":                    s.search,
		"GET /orders/{id}":               s.order,
		"GET /refunds":                   s.refunds,
		"POST /refunds":                  s.settleRefund,
		"GET /topics":                    s.topics,
		"POST /topics":                   s.changeTopic,
		"/":                              notFound,
	} {
		mux.Handle(pattern, s.private(s.serve(pageTimeout, handle)))
	}
	for pattern, handle := range map[string]handler{
		"GET /sales/{sale}/audit":      s.audit,
		"POST /sales/{sale}/audit":     s.audit,
		"GET /sales/{sale}/orders.csv": s.export,
	} {
		mux.Handle(pattern, s.private(s.serve(wholeSaleTimeout, handle)))
	}
	return withSafeHeaders(http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxFormBytes)))
}

// Close has nothing to release.
func (s *Service) Close() error { return nil }

func notFound(http.ResponseWriter, *http.Request) error {
	return problem.New(problem.NotFound, "the console has no such page")
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
