// Package shopapi declares the public HTTP API: its routes, what they take and what they answer.
// The server, the OpenAPI document and the client are all made from these declarations.
//
// A route's input is a struct. The tags path, query and header say where a field travels, and the field
// Body is the JSON body. The other tags are huma's rules, except that maxLength counts bytes.
package shopapi

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// Role says who may call a route.
type Role string

// The roles. Viewer, Support and Admin are those of staff, and each may do all that the one before it may.
const (
	Anyone  Role = "anyone"
	Buyer   Role = "buyer"
	Viewer  Role = "viewer"
	Support Role = "support"
	Admin   Role = "admin"
)

var staffRoles = []Role{Viewer, Support, Admin}

// Covers reports whether a member of staff with this role may call a route that needs the other.
func (r Role) Covers(needed Role) bool {
	rank := slices.Index(staffRoles, needed)
	return rank >= 0 && slices.Index(staffRoles, r) >= rank
}

// Operation is the part of a route that does not depend on its types.
type Operation struct {
	ID, Method, Path, Summary string
	// Role is the least role that may call the route.
	Role Role
	// ForPayments opens the route to the payment token too.
	ForPayments bool
	// Statuses lists the successes, the usual one first.
	Statuses []int
}

// ReasonParameter is the query parameter in which an operator may say why they make a change.
const ReasonParameter = "reason"

// TakesReason reports whether the route is one by which operators change something.
func (o Operation) TakesReason() bool { return o.Method != http.MethodGet && Admin.Covers(o.Role) }

// Route is one operation of the API, which takes an In and answers with an Out.
type Route[In, Out any] struct{ Operation }

// None is the input of a route that takes nothing.
type None struct{}

// route declares a route. Its pattern is a method and a path, like "GET /v1/sales/{sale}".
func route[In, Out any](id, pattern string, role Role, summary string) Route[In, Out] {
	method, path, _ := strings.Cut(pattern, " ")
	return Route[In, Out]{Operation{ID: id, Method: method, Path: path, Summary: summary, Role: role, Statuses: []int{http.StatusOK}}}
}

func (r Route[In, Out]) answering(statuses ...int) Route[In, Out] {
	r.Statuses = statuses
	return r
}

func (r Route[In, Out]) forPaymentsToo() Route[In, Out] {
	r.ForPayments = true
	return r
}

// WithBody is the input of a route that takes only a body.
type WithBody[Body any] struct{ Body Body }

// NamePath names a member of staff or a webhook.
type NamePath struct {
	Name string `path:"name"`
}

// Enum returns the schema of a text that has one of the values.
func Enum[Value ~string](values ...Value) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}
