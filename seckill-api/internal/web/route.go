package web

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/labstack/echo/v4"

	"seckill/seckill-api/shopapi"
)

// endpoint is a route as this server runs it.
type endpoint struct {
	shopapi.Operation
	// documented is the route's entry in the OpenAPI document, which lists its parameters.
	documented *huma.Operation
	body       reflect.Type
	maxBody    int64
	// run answers a request that has been admitted.
	run func(call) error
}

// call is a request that has been admitted.
type call struct {
	echo.Context
	caller
	target
	// body is nil if the request has none.
	body []byte
	// err is set by a handler that huma has run, if it fails.
	err error
}

type callKey struct{}

func (c *call) context() context.Context {
	return context.WithValue(c.Request().Context(), callKey{}, c)
}

// callOf returns the request that a handler is answering.
func callOf(ctx context.Context) *call { return ctx.Value(callKey{}).(*call) }

// answerWith replaces a route's usual status with another of those that it declares.
func answerWith(ctx context.Context, status int) { callOf(ctx).Response().Status = status }

// serve answers a route with handle, which gets an input that has passed all its declared rules.
// A handler may write the reply itself, to callOf(ctx).Response().
func serve[In, Out any](a *api, route shopapi.Route[In, Out], handle func(context.Context, In) (Out, error)) *endpoint {
	e := &endpoint{Operation: route.Operation, body: reflect.TypeFor[shopapi.None](), maxBody: maxBodyBytes}
	if body, ok := reflect.TypeFor[In]().FieldByName("Body"); ok {
		e.body = body.Type
	}
	huma.Register(a.huma, a.describe(e, reflect.TypeFor[Out]()), func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		c := callOf(ctx)
		var out Out
		if c.err = checkBytes(reflect.ValueOf(in)); c.err == nil {
			out, c.err = handle(ctx, *in)
		}
		return &huma.StreamResponse{Body: func(huma.Context) {
			if c.err == nil && !c.Response().Committed {
				c.err = c.send(out)
			}
		}}, nil
	})
	return e
}

// serveDirectly is for the few routes that a whole crowd calls, where huma's parsing would be most of the work.
// Huma only documents the route, and handle reads what it needs. It returns the route's entry in the document.
func serveDirectly[In, Out any](a *api, route shopapi.Route[In, Out], handle func(call) error) *huma.Operation {
	e := serve(a, route, nil)
	e.run = handle
	return e.documented
}

// adapter lets huma add its routes to Echo, behind the checks that are the same for every route.
type adapter struct{ *api }

func (a adapter) Handle(op *huma.Operation, parseAndHandle func(huma.Context)) {
	e := op.Metadata[endpointKey].(*endpoint)
	e.documented = op
	if op.RequestBody != nil {
		a.closeBody(op.RequestBody)
	}
	e.run = func(c call) error {
		// Huma's decoder would let a repeated field or a wrong case pass, and its errors name Go's types.
		if err := shopapi.Decode(c.body, reflect.New(e.body).Interface()); err != nil {
			return err
		}
		parseAndHandle(humago.NewContext(op, c.forHuma(), c.Response()))
		return c.err
	}
	a.echo.Add(op.Method, strings.NewReplacer("{", ":", "}", "").Replace(op.Path), func(request echo.Context) (err error) {
		c := call{Context: request}
		if c.caller, err = a.admit(request.Request(), e.Operation); err != nil {
			return err
		}
		if c.target, err = readTarget(request, e.documented); err != nil {
			return err
		}
		if c.body, err = readBody(request.Request(), e.maxBody); err != nil {
			return err
		}
		request.Response().Status = e.Statuses[0]
		return e.run(c)
	})
}

// forHuma returns the request in the form that huma parses. Its Content-Type is ignored, so that curl -d works.
func (c *call) forHuma() *http.Request {
	r := c.Request().WithContext(c.context())
	for i, name := range c.ParamNames() {
		r.SetPathValue(name, c.ParamValues()[i])
	}
	r.Header.Del(echo.HeaderContentType)
	r.Header.Set(shopapi.KeyHeader, string(c.key))
	if c.body == nil {
		c.body = []byte("{}")
	}
	r.Body = io.NopCloser(bytes.NewReader(c.body))
	return r
}
