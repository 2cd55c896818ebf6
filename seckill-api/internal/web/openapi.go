package web

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const endpointKey = "endpoint"

func (a *api) newHuma() huma.API {
	bearer := func(description string) *huma.SecurityScheme {
		return &huma.SecurityScheme{Type: "http", Scheme: "bearer", Description: description}
	}
	format := huma.Format{Marshal: jsonx.Write, Unmarshal: shopapi.Decode}
	config := huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{Title: "seckill", Version: "1", Description: "Flash sales. Times are RFC 3339; money is an integer of minor units."},
			Components: &huma.Components{Schemas: newSchemas(), SecuritySchemes: map[string]*huma.SecurityScheme{
				"buyer":    bearer("A JWT whose sub is the buyer. It must have exp."),
				"operator": bearer("The operator token, or that of a member of staff whose role is high enough."),
				"payment":  bearer("The payment token."),
			}},
		},
		Formats: map[string]huma.Format{"application/json": format, problem.ContentType: format},
	}
	config.AllowAdditionalPropertiesByDefault = true // a later version may add fields to a reply
	return huma.NewAPI(config, adapter{a})
}

// describe starts a route's entry in the document. Huma adds the parameters and the body.
func (a *api) describe(e *endpoint, reply reflect.Type) huma.Operation {
	op := huma.Operation{
		OperationID: e.ID, Method: e.Method, Path: e.Path, Summary: e.Summary, DefaultStatus: e.Statuses[0],
		Responses: a.responses(e.Statuses, reply), Metadata: map[string]any{endpointKey: e},
	}
	switch e.Role {
	case shopapi.Anyone:
		op.Tags, op.Security = []string{"Open"}, []map[string][]string{}
	case shopapi.Buyer:
		op.Tags, op.Security = []string{"Buyers"}, []map[string][]string{{"buyer": {}}}
	default:
		op.Tags, op.Security = []string{"Operators"}, []map[string][]string{{"operator": {}}}
		op.Extensions = map[string]any{"x-least-role": e.Role}
	}
	if e.TakesReason() {
		op.Parameters = []*huma.Param{{
			Name: shopapi.ReasonParameter, In: "query", Description: "Why the change is made, for the event log.",
			Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(orderapi.MaxReasonBytes)},
		}}
	}
	if e.ForPayments {
		op.Security = append(op.Security, map[string][]string{"payment": {}})
	}
	return op
}

func (a *api) responses(successes []int, reply reflect.Type) map[string]*huma.Response {
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: a.schemas().Schema(t, true, "")}}
	}
	refusal := &huma.Response{
		Description: "A problem (RFC 9457). Switch on its code.", Content: content(problem.ContentType, reflect.TypeFor[humaError]()),
		Headers: header("Retry-After", "With 429 and 503: the seconds to wait."),
	}
	mediaType := "application/json"
	if reply == reflect.TypeFor[shopapi.CSV]() {
		mediaType = "text/csv"
	}
	all := map[string]*huma.Response{"4XX": refusal, "503": refusal}
	for _, status := range successes {
		all[strconv.Itoa(status)] = &huma.Response{Description: http.StatusText(status), Content: content(mediaType, reply)}
	}
	return all
}

func header(name, description string) map[string]*huma.Header {
	return map[string]*huma.Header{name: {Description: description, Schema: &huma.Schema{Type: huma.TypeString}}}
}

func (a *api) schemas() huma.Registry { return a.huma.OpenAPI().Components.Schemas }

// closeBody makes a request body's schema say what the server does.
func (a *api) closeBody(body *huma.RequestBody) {
	schema := a.schemas().SchemaFromRef(body.Content["application/json"].Schema.Ref)
	body.Required, schema.AdditionalProperties = len(schema.Required) > 0, false
	for _, name := range schema.Required {
		schema.Properties[name].Nullable = false
	}
}

// suitGenerators rewords what is right in the schemas, but comes out wrong in generated clients.
func (a *api) suitGenerators() {
	for _, schema := range a.schemas().Map() {
		for name, field := range schema.Properties {
			// Without this, oapi-codegen's client sends null for each nullable field that its user has not set.
			if field.Nullable && !slices.Contains(schema.Required, name) {
				if field.Extensions == nil {
					field.Extensions = map[string]any{}
				}
				field.Extensions["x-omitempty"] = true
			}
			// openapi-typescript takes a field with a default for one that is required.
			if field.Default != nil {
				value := reflect.Indirect(reflect.ValueOf(field.Default))
				field.Description, field.Default = strings.TrimSpace(fmt.Sprintf("%s By default, %v.", field.Description, value)), nil
			}
			field.PatternDescription = "" // this is not OpenAPI, and huma has made its message from it by now
		}
	}
}
