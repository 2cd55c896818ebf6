package shopapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// Client calls the API with one token: a buyer's, the operator's or the payment provider's.
// A refusal comes back as a *problem.Error. The context bounds each call.
type Client struct {
	URL   string
	Token string
}

// As returns a client for the same API with another token.
func (c Client) As(token string) Client { return Client{URL: c.URL, Token: token} }

type request struct {
	method string
	path   []string
	query  url.Values
	key    string
	body   any
}

func (c Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	target := strings.TrimSuffix(c.URL, "/") + "/v1"
	for _, segment := range r.path {
		target += "/" + url.PathEscape(segment)
	}
	for name := range r.query {
		if r.query.Get(name) == "" {
			r.query.Del(name)
		}
	}
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	var body io.Reader
	if r.body != nil {
		body = bytes.NewReader(jsonx.Marshal(r.body))
	}
	sent, err := http.NewRequestWithContext(ctx, r.method, target, body)
	if err != nil {
		return nil, err
	}
	sent.Header.Set("Content-Type", "application/json")
	sent.Header.Set("Authorization", "Bearer "+c.Token)
	if r.key != "" {
		sent.Header.Set("Idempotency-Key", r.key)
	}
	response, err := rpc.Transport.RoundTrip(sent)
	if err != nil {
		return nil, fmt.Errorf("reach the API at %s: %w", c.URL, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var refusal problem.Error
	if jsonx.Read(response.Body, &refusal) != nil || refusal.Code == "" {
		return nil, fmt.Errorf("%s answered %s", c.URL, response.Status)
	}
	return nil, &refusal
}

func call[Reply any](ctx context.Context, c Client, r request) (reply Reply, err error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return reply, err
	}
	defer body.Close()
	err = jsonx.Read(body, &reply)
	return reply, err
}

func get(path ...string) request { return request{method: http.MethodGet, path: path} }

func send(method string, body any, path ...string) request {
	return request{method: method, path: path, body: body}
}

func post(body any, path ...string) request { return send(http.MethodPost, body, path...) }

// with adds query parameters, given as name and value in turn. Empty values are left out.
func (r request) with(pairs ...string) request {
	if r.query == nil {
		r.query = url.Values{}
	}
	for i := 0; i < len(pairs); i += 2 {
		r.query.Set(pairs[i], pairs[i+1])
	}
	return r
}

func (r request) paged(p page.Request) request {
	return r.with("limit", strconv.Itoa(p.Size()), "cursor", p.Cursor)
}

func (r request) keyed(key string) request {
	r.key = key
	return r
}
