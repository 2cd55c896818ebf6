package shop_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/stack/rig"
)

// browser sends raw requests, and checks each exchange against the stack's own OpenAPI document.
type browser struct {
	t        *testing.T
	url      string
	document *openapi3.T
	router   routers.Router
	// succeeded holds the operations that have answered with a success.
	succeeded map[string]bool
}

type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

func newBrowser(t *testing.T, stack *rig.Rig) *browser {
	t.Helper()
	b := &browser{t: t, url: stack.URL, succeeded: map[string]bool{}}
	document, err := openapi3.NewLoader().LoadFromData(b.send("", "GET /openapi.json", "").is(http.StatusOK).body)
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	// The document leaves replies open to new fields. Here, a field that it lacks is a fault.
	for _, schema := range document.Components.Schemas {
		schema.Value.WithoutAdditionalProperties()
	}
	b.document = document
	b.router, err = gorillamux.NewRouter(document)
	require.NoError(t, err)
	return b
}

// send takes a line like "GET /v1/sales", and headers as name and value in turn.
func (b *browser) send(token, line, body string, headers ...string) reply {
	b.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.url+path, strings.NewReader(body))
	require.NoError(b.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d does
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(b.t, err)
	defer response.Body.Close()
	got := reply{t: b.t, status: response.StatusCode, header: response.Header}
	got.body, err = io.ReadAll(response.Body)
	require.NoError(b.t, err)
	if b.router != nil && method != http.MethodOptions {
		request.Body = io.NopCloser(strings.NewReader(body))
		b.conform(request, got)
	}
	return got
}

func (b *browser) conform(request *http.Request, got reply) {
	b.t.Helper()
	route, values, err := b.router.FindRoute(request)
	if err != nil {
		require.Contains(b.t, []int{http.StatusNotFound, http.StatusMethodNotAllowed}, got.status, "%s is not in the document", request.URL)
		return
	}
	options := &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	sent := &openapi3filter.RequestValidationInput{Request: request, PathParams: values, Route: route, Options: options}
	require.NoError(b.t, openapi3filter.ValidateResponse(b.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: sent, Status: got.status, Header: got.header, Body: io.NopCloser(bytes.NewReader(got.body)), Options: options,
	}), "%s", request.URL)
	if got.status < http.StatusMultipleChoices {
		request.Header.Set("Content-Type", "application/json")
		require.NoError(b.t, openapi3filter.ValidateRequest(b.t.Context(), sent), "%s", request.URL)
		b.succeeded[route.Operation.OperationID] = true
	}
}

func (r reply) is(status int) reply {
	r.t.Helper()
	require.Equal(r.t, status, r.status, "%s", r.body)
	return r
}

func (r reply) field(name string) any {
	r.t.Helper()
	var fields map[string]any
	require.NoError(r.t, jsonx.Unmarshal(r.body, &fields))
	return fields[name]
}

func (r reply) refuses(code problem.Code, detail string) reply {
	r.t.Helper()
	r.is(code.Status())
	require.Equal(r.t, problem.ContentType, r.header.Get("Content-Type"))
	require.Equal(r.t, string(code), r.field("code"))
	require.Contains(r.t, r.field("detail"), detail)
	return r
}
