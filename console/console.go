// Package console serves the operators' web pages. It keeps no state: it is a client of
// the operator API and of DTM.
package console

import (
	"context"
	"errors"
	"net/http"

	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
)

// Config is what the console needs.
type Config struct {
	APIURL        string
	OperatorToken secret.Pair
	DTM           dtmapi.Client
}

// Service is the console.
type Service struct {
	config Config
}

// Open prepares the pages. It waits for no other role.
func Open(_ context.Context, config Config) (*Service, error) {
	if config.OperatorToken.Current == "" {
		return nil, errors.New("the console needs the operator token")
	}
	return &Service{config: config}, nil
}

// Handler serves the pages, and an open /healthz.
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

// Close has nothing to release.
func (s *Service) Close() error { return nil }
