package shop_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

// hire adds a member of staff whom no other test has, and returns their name and client.
func hire(t *testing.T, stack *rig.Rig, role shopapi.Role) (string, shopapi.Client) {
	t.Helper()
	name := "李 Wei/" + newID()
	member, err := shopapi.AddStaff.Call(t.Context(), stack.Operator, shopapi.WithBody[shopapi.NewMember]{Body: shopapi.NewMember{Name: name, Role: role}})
	require.NoError(t, err)
	return name, stack.Operator.As(member.Token)
}

func TestEachRoleOpensOnlyItsOwnRoutes(t *testing.T) {
	stack := sharedStack(t)
	b := newBrowser(t, stack)
	_, viewer := hire(t, stack, shopapi.Viewer)
	_, support := hire(t, stack, shopapi.Support)
	_, admin := hire(t, stack, shopapi.Admin)
	forSupport := []string{
		"POST /v1/admin/orders/x/cancel", "PATCH /v1/admin/orders/x", "POST /v1/admin/orders/x/refund", "POST /v1/admin/orders/x/refunds",
		"POST /v1/admin/payments/x/refunded", "PUT /v1/admin/buyers/x/block", "DELETE /v1/admin/buyers/x/block",
	}
	for path, item := range b.document.Paths.Map() {
		for method, operation := range item.Operations() {
			line, reads := method+" "+pathValue.ReplaceAllString(path, "x"), method == http.MethodGet
			// The unknown parameter gets 400 from a route that has let the caller in, and so nothing is changed.
			opens := func(member shopapi.Client) bool {
				return b.send(member.Token, line+"?stop=1", "").status == http.StatusBadRequest
			}
			if strings.HasPrefix(path, "/v1/admin") {
				want := []bool{reads, reads || slices.Contains(forSupport, line), true}
				require.Equal(t, want, []bool{opens(viewer), opens(support), opens(admin)}, line)
			} else if operation.Tags[0] == "Buyers" {
				b.send(admin.Token, line, "").refuses(problem.Unauthorized, "")
			}
		}
	}
	b.send(support.Token, "POST /v1/admin/sales/x/close", "").refuses(problem.Forbidden, "needs the role admin")
}

func TestStaffTokenIsShownOnceStoredHashedAndEndsWithItsMember(t *testing.T) {
	stack := sharedStack(t)
	b := newBrowser(t, stack)
	name, member := hire(t, stack, shopapi.Support)
	me := b.send(member.Token, "GET /v1/admin/me", "").is(http.StatusOK)
	require.Equal(t, []any{name, "support"}, []any{me.field("name"), me.field("role")})
	listed := string(b.send(member.Token, "GET /v1/admin/staff?limit=1000", "").is(http.StatusOK).body)
	require.Contains(t, listed, name)
	require.NotContains(t, listed, "token")
	stored := books.Connect(t, stack.OrderDSN).Column("SELECT CONCAT_WS(' ', name, role, token_hash) FROM staff WHERE name = ?", name)[0]
	require.Contains(t, stored, name)
	require.NotContains(t, stored, strings.TrimPrefix(member.Token, "staff_"))

	b.send(stack.OperatorToken, "POST /v1/admin/staff", `{"name":"`+name+`","role":"admin"}`).refuses(problem.Conflict, "has this name")
	b.send(stack.OperatorToken, "DELETE /v1/admin/staff/"+url.PathEscape(name), "").is(http.StatusOK)
	b.send(member.Token, "GET /v1/admin/me", "").refuses(problem.Unauthorized, "revoked")
	b.send(stack.OperatorToken, "DELETE /v1/admin/staff/"+url.PathEscape(name), "").refuses(problem.NotFound, "")
}

func TestNoMemberOfStaffCanPassForAnotherActor(t *testing.T) {
	stack := sharedStack(t)
	b := newBrowser(t, stack)
	for _, name := range []string{"operator", "Payment", "buyer", "SYSTEM", "operator ", `operator\u200b`, `a\nb`, "..", ""} {
		b.send(stack.OperatorToken, "POST /v1/admin/staff", `{"name":"`+name+`","role":"viewer"}`).refuses(problem.Invalid, "name: ")
	}
	for _, role := range []string{"buyer", "anyone", "root", ""} {
		b.send(stack.OperatorToken, "POST /v1/admin/staff", `{"name":"ann","role":"`+role+`"}`).refuses(problem.Invalid, "role: ")
	}
}
