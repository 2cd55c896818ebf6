// Package console serves the staff's web pages. It keeps no state: it is a client of
// the operator API and of DTM.
package console

import (
	"context"
	"embed"
	"errors"
	"html/template"
	"net/http"

	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

const (
	maxFormBytes = 64 << 10

	// Nothing inline runs, and nothing comes from elsewhere, even if some text did get past the templates.
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

//go:embed assets
var assets embed.FS

// Config is what the console needs.
type Config struct {
	APIURL string
	// OperatorToken logs in as an admin, also while the API is down. It is the key of every login's cookie too.
	OperatorToken secret.Pair
	DTM           dtmapi.Client
}

// Service is the console.
type Service struct {
	config    Config
	templates map[string]*template.Template
}

// Open prepares the pages. It waits for no other role.
func Open(_ context.Context, config Config) (*Service, error) {
	if config.OperatorToken.Current == "" {
		return nil, errors.New("the console needs the operator token")
	}
	templates, err := parseTemplates()
	return &Service{config: config, templates: templates}, err
}

// Handler serves the pages, and an open /healthz.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /assets/{file}", http.FileServerFS(assets))
	mux.Handle("GET /{$}", http.RedirectHandler(homePath, http.StatusSeeOther))
	for _, route := range routes {
		mux.Handle(route.pattern, s.serve(route))
	}
	return withSafeHeaders(http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, maxFormBytes)))
}

// Close has nothing to release.
func (s *Service) Close() error { return nil }

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}
