package shopapi

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strings"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// Client calls the API with one token: a buyer's, the operator's, a member of staff's or the payment provider's.
// A refusal comes back as a *problem.Error. The context bounds each call.
type Client struct {
	URL   string
	Token string
	// Reason, if set, goes with each change that an operator makes, into its event.
	Reason string
}

// As returns a client for the same API with another token.
func (c Client) As(token string) Client { return Client{URL: c.URL, Token: token} }

// Call sends in to the route, and decodes the reply.
func (r Route[In, Out]) Call(ctx context.Context, c Client, in In) (out Out, err error) {
	body, err := r.Open(ctx, c, in)
	if err != nil {
		return out, err
	}
	defer body.Close()
	err = jsonx.Read(body, &out)
	return out, err
}

// Open sends in to the route, and returns the reply's body as it arrives.
func (r Route[In, Out]) Open(ctx context.Context, c Client, in In) (io.ReadCloser, error) {
	request, err := c.request(ctx, r.Operation, reflect.ValueOf(in))
	if err != nil {
		return nil, err
	}
	response, err := rpc.Transport.RoundTrip(request)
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

// request puts each field of in where its tag says. A parameter with its zero value is left out.
func (c Client) request(ctx context.Context, op Operation, in reflect.Value) (*http.Request, error) {
	path, query := op.Path, url.Values{}
	header := http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.Token}}
	if c.Reason != "" && op.TakesReason() {
		query.Set(ReasonParameter, c.Reason)
	}
	var body io.Reader
	for _, field := range reflect.VisibleFields(in.Type()) {
		switch value := in.FieldByIndex(field.Index); {
		case field.Name == "Body":
			body = bytes.NewReader(jsonx.Marshal(value.Interface()))
		case field.Tag.Get("path") != "":
			path = strings.Replace(path, "{"+field.Tag.Get("path")+"}", url.PathEscape(value.String()), 1)
		case field.Tag.Get("query") != "" && !value.IsZero():
			query.Set(field.Tag.Get("query"), queryText(value))
		case field.Tag.Get("header") != "" && !value.IsZero():
			header.Set(field.Tag.Get("header"), value.String())
		}
	}
	request, err := http.NewRequestWithContext(ctx, op.Method, strings.TrimSuffix(c.URL, "/")+path, body)
	if err == nil {
		request.Header, request.URL.RawQuery = header, query.Encode()
	}
	return request, err
}

// queryText writes a list with commas between its items.
func queryText(value reflect.Value) string {
	if value.Kind() != reflect.Slice {
		return fmt.Sprint(value)
	}
	items := make([]string, value.Len())
	for i := range items {
		items[i] = value.Index(i).String()
	}
	return strings.Join(items, ",")
}
