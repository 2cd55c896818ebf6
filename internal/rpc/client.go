// Package rpc carries calls between roles as JSON over HTTP. A wire package declares each
// call once, and both its client and its handler come from that declaration.
package rpc

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"seckill/internal/crowd"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

// Timeout bounds one call. A lost packet must not hold up recovery for longer than this.
const Timeout = 4 * time.Second

// Client reaches one service.
type Client struct {
	URL   string
	Token string
}

func (c Client) post(ctx context.Context, path string, in any) (*http.Response, error) {
	if crowd.Marked(ctx) {
		return c.postBy(ctx, sendForCrowd, path, in)
	}
	return c.postBy(ctx, workTransport.RoundTrip, path, in)
}

func (c Client) postBy(ctx context.Context, send func(*http.Request) (*http.Response, error), path string, in any) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(jsonx.Marshal(in)))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	// Every call can be repeated. This lets net/http do so when a restart has closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	response, err := send(request)
	if err != nil {
		return nil, fmt.Errorf("call %s: %w", path, err)
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer response.Body.Close()
	var refusal problem.Error
	// A service's complaint about our token is our outage, not our caller's mistake.
	if jsonx.Read(response.Body, &refusal) != nil || refusal.Code == "" || refusal.Code == problem.Unauthorized {
		return nil, fmt.Errorf("call %s: %s", path, response.Status)
	}
	return nil, &refusal
}
