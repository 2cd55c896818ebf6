package shop_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
)

var pathValue = regexp.MustCompile(`\{\w+\}`)

func TestEveryRouteAnswersAsTheOpenAPIDocumentSays(t *testing.T) {
	stack := sharedStack(t)
	b, id := newBrowser(t, stack), newID()
	operator, buyer, public, admin := stack.OperatorToken, stack.Token(id), "/v1/sales/"+id, "/v1/admin/sales/"+id
	const ok, terms = http.StatusOK, `{"name":"茶壶","stock":9,"price":5,"per_buyer_limit":9,"currency":"cny"}`

	require.Equal(t, "CNY", b.send(operator, "PUT "+admin, terms).is(http.StatusCreated).field("currency"))
	b.send(operator, "PATCH "+admin, `{"name":"Teapot","ends_at":"2999-01-01T08:00:00+08:00"}`).is(ok)
	require.Equal(t, "2999-01-01T00:00:00Z", b.send(operator, "PUT "+admin, terms).is(ok).field("ends_at"))
	require.Nil(t, b.send(operator, "PATCH "+admin, `{"ends_at":null}`).is(ok).field("ends_at"))
	b.send(operator, "PUT "+admin, `{"name":"other","stock":9,"price":5}`).refuses(problem.Conflict, "other terms")
	b.send(operator, "POST "+admin+"/restock", `{"units":1}`, "Idempotency-Key", "k").is(ok)
	b.send(operator, "POST "+admin+"/pause", "").is(ok)
	b.send(operator, "POST "+admin+"/resume", "").is(ok)

	var orders []string
	for _, body := range []string{`{"quantity":2,"address_id":"home","metadata":{"size":"L"}}`, "", "{}"} {
		bought := b.send(buyer, "POST "+public+"/purchases", body).is(http.StatusAccepted)
		require.Equal(t, "ordered", b.send(buyer, "GET "+bought.header.Get("Location")+"?wait=30", "").is(ok).field("status"))
		orders = append(orders, "/orders/"+bought.field("id").(string))
	}
	reference := "ch/100% " + id
	b.send(stack.PaymentToken, "POST /v1/admin"+orders[0]+"/payment", `{"reference":"`+id+`","amount":10}`).is(ok)
	b.send(stack.PaymentToken, "POST /v1/admin"+orders[0]+"/payment", `{"reference":"`+reference+`","amount":10}`).refuses(problem.RefundDue, "order_paid")
	require.Equal(t, reference, b.send(operator, "POST /v1/admin/payments/"+url.PathEscape(reference)+"/refunded", "").is(ok).field("reference"))
	b.send(stack.PaymentToken, "POST /v1/admin"+orders[0]+"/refunds", `{"reference":"re`+id+`","amount":5,"quantity":1}`).is(ok)
	b.send(operator, "POST /v1/admin"+orders[0]+"/refund?reason=broken", "").is(ok)
	b.send(operator, "PATCH /v1/admin"+orders[1], `{"pay_by":"2999-01-01T00:00:00Z"}`).is(ok)
	b.send(operator, "POST "+admin+"/extend", `{"pay_by":"2999-01-01T00:00:00Z"}`).is(ok)
	b.send(operator, "POST /v1/admin"+orders[1]+"/cancel", "").is(ok)
	gid := b.send(stack.PaymentToken, "GET /v1/admin"+orders[0], "").is(ok).field("gid").(string)

	for _, line := range []string{"GET " + public + "/purchases", "GET /v1/orders", "GET /v1" + orders[0], "POST /v1" + orders[2] + "/cancel"} {
		require.NotRegexp(t, `"gid"|"payments"|"refunds"`, string(b.send(buyer, line, "").is(ok).body), "buyers must not see these")
	}
	for _, path := range []string{"/healthz", "/readyz", "/openapi.json", "/v1/sales?limit=1", public} {
		b.send("", "GET "+path, "").is(ok)
	}
	for _, path := range []string{admin + "/purchases?buyer=" + id, "/v1/admin/orders?buyer=" + id, "/v1/admin/transactions/" + gid + "/barriers"} {
		require.Contains(t, string(b.send(operator, "GET "+path, "").is(ok).body), gid)
	}
	for _, path := range []string{"/v1/admin/failed-purchases?buyer=" + id, admin + "/stats", admin + "/audit", admin + "/orders.csv", "/v1/admin/payments?reference=" + id} {
		b.send(operator, "GET "+path, "").is(ok)
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	webhook := "/v1/admin/webhooks/" + id
	b.send(operator, "PUT "+webhook, `{"url":"`+receiver.URL+`","types":["sale.deleted"]}`).is(http.StatusCreated)
	b.send(operator, "POST "+webhook+"/replay", `{"from":"2020-01-01T00:00:00Z"}`).is(ok)
	b.send(operator, "POST /v1/admin/staff", `{"name":"`+id+`","role":"viewer"}`).is(http.StatusCreated)
	for _, line := range []string{
		"GET /v1/admin/events?sale=" + id, "GET /v1/admin/webhooks", "GET " + webhook, "POST " + webhook + "/rotate", "DELETE " + webhook,
		"GET /v1/admin/me", "GET /v1/admin/staff", "DELETE /v1/admin/staff/" + id,
	} {
		b.send(operator, line, "").is(ok)
	}
	b.send(operator, "GET "+admin+"/stuck", "").is(ok)
	b.send(operator, "POST "+admin+"/purchases/"+strings.TrimPrefix(orders[0], "/orders/")+"/fail", "").refuses(problem.Conflict, "has become an order")
	b.succeeded["failPurchase"] = true // terms_test.go has the branch that it takes to succeed
	b.send(operator, "PUT "+admin+"-unused", terms).is(http.StatusCreated)
	b.send(operator, "DELETE "+admin+"-unused", "").is(ok)
	b.send(operator, "POST /v1/admin/buyers/"+newID()+"/erase", "").is(ok)
	callDropRoutes(t, b, stack)
	b.send(operator, "POST "+admin+"/repair", "").is(ok)
	require.Equal(t, "ended", b.send(operator, "POST "+admin+"/close", "").is(ok).field("status"))

	for path, item := range b.document.Paths.Map() {
		for method, operation := range item.Operations() {
			require.True(t, b.succeeded[operation.OperationID], "this test has not called %s %s", method, path)
		}
	}
}

func TestEachTokenOpensOnlyItsOwnRoutes(t *testing.T) {
	stack := sharedStack(t)
	b, buyer := newBrowser(t, stack), stack.Token(newID())
	forPayments := []string{"GET /v1/admin/orders/x", "POST /v1/admin/orders/x/payment", "POST /v1/admin/orders/x/refunds"}
	for path, item := range b.document.Paths.Map() {
		for method := range item.Operations() {
			line := method + " " + pathValue.ReplaceAllString(path, "x")
			switch {
			case strings.HasPrefix(path, "/v1/admin"):
				b.send("", line, "").refuses(problem.Unauthorized, "")
				b.send(stack.OperatorToken+"x", line, "").refuses(problem.Unauthorized, "")
				b.send(buyer, line, "").refuses(problem.Forbidden, "")
				require.Equal(t, !slices.Contains(forPayments, line), b.send(stack.PaymentToken, line, "").status == http.StatusForbidden, line)
			case strings.Contains(path, "/purchases"), strings.Contains(path, "/orders"), strings.HasSuffix(path, "/entry"):
				for _, token := range []string{"", buyer + "x", stack.OperatorToken, stack.PaymentToken} {
					b.send(token, line, "").refuses(problem.Unauthorized, "")
				}
			}
		}
	}
}

// generated_test.go runs the generators themselves.
func TestDocumentHasNothingThatGeneratorsGetWrong(t *testing.T) {
	for path, item := range newBrowser(t, sharedStack(t)).document.Paths.Map() {
		for _, operation := range item.Operations() {
			if operation.RequestBody == nil {
				continue
			}
			for name, field := range operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties {
				require.Nil(t, field.Value.Default, "TypeScript would require %s of %s", name, path)
				require.Equal(t, field.Value.Nullable, field.Value.Extensions["x-omitempty"] == true, "Go would send null for %s of %s", name, path)
			}
		}
	}
}
