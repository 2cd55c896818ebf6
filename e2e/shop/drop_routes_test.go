package shop_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/stack/rig"
)

// callDropRoutes is the part of TestEveryRouteAnswersAsTheOpenAPIDocumentSays that is about draws, blocked buyers and actions in DTM.
func callDropRoutes(t *testing.T, b *browser, stack *rig.Rig) {
	t.Helper()
	const ok = http.StatusOK
	id := newID()
	operator, buyer, public, admin := stack.OperatorToken, stack.Token(id), "/v1/sales/"+id, "/v1/admin/sales/"+id
	b.send(operator, "PUT "+admin, `{"name":"Shoe","price":5,"variants":[{"id":"42","stock":0,"price":6}],"listed":false,"draw_at":"2999-01-01T00:00:00Z",
		"requires":{"sub":"`+id+`"},"early_access":{"starts_at":"2020-01-01T00:00:00Z","requires":{"human":true}}}`).is(http.StatusCreated)
	for _, terms := range []string{`{"variants":[{"id":"a","stock":null}]}`, `{"early_access":{"starts_at":null,"requires":{"a":1}}}`, `{"requires":{"a":[1]}}`} {
		b.send(operator, "PATCH "+admin, terms).refuses(problem.Invalid, "")
	}
	require.NotRegexp(t, "draw|requires", string(b.send(operator, "PATCH "+admin, `{"draw_at":null,"no_early_access":true,"requires":null}`).is(ok).body))
	b.send(buyer, "PUT "+public+"/entry", `{"variant":"42"}`).refuses(problem.Conflict, "not a draw")
	b.send(operator, "PATCH "+admin, `{"draw_at":"2999-01-01T00:00:00Z"}`).is(ok)
	b.send(buyer, "GET "+public+"/entry", "").refuses(problem.NotFound, "no entry")
	b.send(buyer, "PUT "+public+"/entry", "").refuses(problem.Invalid, "variant")
	b.send(buyer, "PUT "+public+"/entry", `{"variant":"42","quantity":2}`).refuses(problem.LimitReached, "")
	b.send(buyer, "PUT "+public+"/entry", `{"variant":"42","price":5}`).refuses(problem.PriceChanged, "")
	b.send(buyer, "PUT "+public+"/entry", `{"variant":"42","price":6,"metadata":{"gift":"yes"}}`).is(ok)
	b.send("", "GET "+public+"/draw", "").refuses(problem.Conflict, "not been drawn")
	b.send(operator, "PATCH "+admin, `{"draw_at":"`+time.Now().Add(time.Millisecond).Format(time.RFC3339Nano)+`"}`).is(ok)
	require.Eventually(t, func() bool { return b.send(buyer, "GET "+public+"/entry", "").field("status") == "waiting" }, patience, poll)
	require.NotContains(t, string(b.send("", "GET "+public+"/draw", "").is(ok).body), id, "the public list names no buyer")
	require.Equal(t, "withdrawn", b.send(buyer, "DELETE "+public+"/entry", "").is(ok).field("status"))
	for _, line := range []string{
		"GET " + admin + "/entries/" + id, "GET " + admin + "/stats", "GET /v1/admin/sales",
		"PUT /v1/admin/buyers/" + id + "/block?reason=script", "GET /v1/admin/blocks", "DELETE /v1/admin/buyers/" + id + "/block",
		"POST /v1/admin/buyers/" + newID() + "/erase",
	} {
		b.send(operator, line, "").is(ok)
	}
	const record = "POST /v1/admin/dtm-actions"
	b.send(operator, record, `{"type":"topic.subscribe_requested","topic":"`+id+`","subscriber":"http://user:hidden@mail/"}`).is(ok)
	require.Contains(t, string(b.send(operator, "GET /v1/admin/events?type=topic.subscribe_requested", "").is(ok).body), "http://xxxxx@mail/")
	for field, action := range map[string]string{
		"type": `{"type":"order.paid"}`, "actor": `{"type":"transaction.retry_requested","actor":"li"}`,
		"gid": `{"type":"transaction.stop_requested"}`, "topic": `{"type":"topic.delete_requested"}`,
	} {
		b.send(operator, record, action).refuses(problem.Invalid, field)
	}
}
