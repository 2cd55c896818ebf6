// Package dtmapi is a client for DTM's HTTP API. Unlike DTM's own, it has no global state.
// It works with any DTM server, ours or an unmodified one.
package dtmapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/internal/rpc"
)

const maxErrorBytes = 4096

// ErrMisconfigured marks a wrong URL or token, which no retry can mend.
var ErrMisconfigured = errors.New("check DTM's URL and token")

var errNoRoute = fmt.Errorf("404 Not Found: %w; the URL must end in /api/dtmsvr", ErrMisconfigured)

// Client reaches a DTM server. Its URL ends in /api/dtmsvr.
type Client struct {
	URL   string
	Token string
}

func (c Client) get(ctx context.Context, operation string, query url.Values, reply any) error {
	// An unmodified DTM labels its metrics with what follows the URL's last slash, so without this
	// it would keep a series for each gid.
	return c.call(ctx, http.MethodGet, operation, "?"+query.Encode()+"&_=/"+operation, nil, reply)
}

func (c Client) call(ctx context.Context, method, operation, query string, body io.Reader, reply any) error {
	ctx, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL+"/"+operation+query, body)
	if err != nil || request.URL.Host == "" {
		return fmt.Errorf("%q is not a URL: %w", redact.URLs(c.URL), ErrMisconfigured)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := rpc.Transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("DTM %s: %w", operation, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return fmt.Errorf("DTM %s: %w", operation, errNoRoute)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("DTM %s: %s: %w", operation, response.Status, ErrMisconfigured)
	}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
		var refusal struct {
			Message string `json:"message"`
		}
		if jsonx.Unmarshal(text, &refusal) == nil && refusal.Message != "" {
			text = []byte(refusal.Message)
		}
		return fmt.Errorf("DTM %s: %s", operation, redact.URLs(strings.TrimSpace(response.Status+" "+string(text))))
	}
	return jsonx.Read(response.Body, reply)
}
