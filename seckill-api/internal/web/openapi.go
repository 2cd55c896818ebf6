package web

import (
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"

	"seckill/internal/problem"
)

var (
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
	tokensFor     = map[access][]string{buyers: {"buyer"}, operators: {"operator"}, operatorsAndPayments: {"operator", "payment"}}
	tagFor        = map[access]string{anyone: "Open", buyers: "Buyers", operators: "Operators", operatorsAndPayments: "Operators"}
)

// documentRoute serves the OpenAPI document of routes and of itself.
func documentRoute(routes []route) route {
	self := route{method: get, path: "/openapi.json", access: anyone, name: "getOpenAPI", summary: "Read this document"}
	self.action.reply = reflect.TypeFor[map[string]any]()
	encode := sync.OnceValues(func() ([]byte, error) { return document(append(slices.Clip(routes), self)).MarshalJSON() })
	self.action.run = func(c call) error {
		encoded, err := encode()
		if err != nil {
			return err
		}
		return c.JSONBlob(http.StatusOK, encoded)
	}
	return self
}

func document(routes []route) *openapi3.T {
	bearer := func(description string) *openapi3.SecuritySchemeRef {
		return &openapi3.SecuritySchemeRef{Value: &openapi3.SecurityScheme{Type: "http", Scheme: "bearer", Description: description}}
	}
	types := schemas{}
	doc := &openapi3.T{
		OpenAPI: "3.0.3",
		Info:    &openapi3.Info{Title: "seckill", Version: "1", Description: "Flash sales. Times are RFC 3339; money is an integer of minor units."},
		Paths:   openapi3.NewPaths(),
		Components: &openapi3.Components{Schemas: openapi3.Schemas(types), SecuritySchemes: openapi3.SecuritySchemes{
			"buyer":    bearer("A JWT whose sub is the buyer. It must have exp."),
			"operator": bearer("The operator token."),
			"payment":  bearer("The payment token."),
		}},
	}
	for _, r := range routes {
		doc.AddOperation(r.path, r.method, operation(r, types))
	}
	return doc
}

func operation(r route, types schemas) *openapi3.Operation {
	op := &openapi3.Operation{
		OperationID: r.name, Summary: r.summary, Tags: []string{tagFor[r.access]},
		Security: openapi3.NewSecurityRequirements(), Responses: responses(r, types),
	}
	for _, token := range tokensFor[r.access] {
		op.Security.With(openapi3.NewSecurityRequirement().Authenticate(token))
	}
	for _, match := range pathParameter.FindAllStringSubmatch(r.path, -1) {
		op.AddParameter(openapi3.NewPathParameter(match[1]).WithSchema(openapi3.NewStringSchema()))
	}
	for _, name := range r.parameters {
		name, required := strings.CutSuffix(name, "!")
		parameter := *parameters()[name]
		op.AddParameter(parameter.WithRequired(required))
	}
	if r.action.body != nil {
		body := types.of(r.action.body)
		op.RequestBody = &openapi3.RequestBodyRef{
			Value: openapi3.NewRequestBody().WithJSONSchemaRef(body).WithRequired(len(body.Value.Required) > 0),
		}
	}
	return op
}

func responses(r route, types schemas) *openapi3.Responses {
	header := func(name, description string) openapi3.Headers {
		value := openapi3.Parameter{Description: description, Schema: openapi3.NewStringSchema().NewRef()}
		return openapi3.Headers{name: {Value: &openapi3.Header{Parameter: value}}}
	}
	refusal := openapi3.NewResponse().WithDescription("A problem (RFC 9457). Switch on its code.").
		WithContent(openapi3.NewContentWithSchemaRef(types.of(reflect.TypeFor[problem.Error]()), []string{problem.ContentType}))
	refusal.Headers = header("Retry-After", "With 429 and 503: the seconds to wait.")
	all := openapi3.NewResponses(openapi3.WithName("4XX", refusal), openapi3.WithName("503", refusal))
	for _, status := range r.successes() {
		success := openapi3.NewResponse().WithDescription(http.StatusText(status))
		if r.action.reply == nil {
			success.Content = openapi3.NewContentWithSchema(openapi3.NewStringSchema(), []string{"text/csv"})
		} else {
			success.Content = openapi3.NewContentWithJSONSchemaRef(types.of(r.action.reply))
		}
		if status == http.StatusAccepted {
			success.Headers = header("Location", "Where to read the purchase.")
		}
		all.Set(strconv.Itoa(status), &openapi3.ResponseRef{Value: success})
	}
	return all
}
