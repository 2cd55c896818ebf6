package shopapi

import (
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// The routes about staff.
var (
	GetMe = route[None, Me]("getMe", "GET /v1/admin/me", Viewer,
		"Read the name and role of the token that is sent")
	AddStaff = route[WithBody[NewMember], Member]("addStaff", "POST /v1/admin/staff", Admin,
		"Add a member of staff; their token is shown this once").answering(http.StatusCreated)
	ListStaff = route[page.Request, page.List[Member]]("listStaff", "GET /v1/admin/staff", Viewer,
		"List the staff by name")
	RemoveStaff = route[NamePath, Member]("removeStaff", "DELETE /v1/admin/staff/{name}", Admin,
		"Remove a member of staff, which ends their token at once")
)

// Member is a member of the shop's staff. It looks the same inside and outside.
type Member = orderapi.Member

// Me is who a token stands for. The operator token has the name operator and the role admin.
type Me struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// NewMember is the body that adds a member of staff.
type NewMember struct {
	Name string `json:"name" minLength:"1" maxLength:"64" doc:"Shown as the actor of what they do."`
	Role Role   `json:"role"`
}

var otherActors = []string{orderapi.ActorOperator, orderapi.ActorPayment, orderapi.ActorBuyer, orderapi.ActorSystem}

// Resolve refuses a name that a reader of the event log could take for another actor, or that no URL could end in.
func (m *NewMember) Resolve(huma.Context) []error {
	switch {
	case slices.Contains(otherActors, strings.ToLower(m.Name)):
		return faults(problem.Field("name", "must not be one of %s", strings.Join(otherActors, ", ")))
	case m.Name != strings.TrimSpace(m.Name), strings.Trim(m.Name, ".") == "", strings.ContainsFunc(m.Name, isUnprintable):
		return faults(problem.Field("name", "must be printable, with no space at either end, and more than dots"))
	}
	return nil
}

func isUnprintable(r rune) bool { return !unicode.IsPrint(r) }

// Schema lists the roles that staff can have in the OpenAPI document.
func (Role) Schema(huma.Registry) *huma.Schema { return Enum(staffRoles...) }
