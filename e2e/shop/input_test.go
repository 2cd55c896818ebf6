package shop_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

func metadataOf(pairs int, value string) map[string]string {
	metadata := map[string]string{}
	for n := range pairs {
		metadata[fmt.Sprintf("%064d", n)] = value
	}
	return metadata
}

func TestBadPurchaseNamesItsFaultAndTakesNothing(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	b, buy, token := newBrowser(t, s.Stack), "POST /v1/sales/"+s.ID+"/purchases", s.Stack.Token(s.Own("li"))
	for body, detail := range map[string]string{
		`{"quantity":`:                      "body: the JSON is cut short",
		`quantity=1`:                        "body: not valid JSON",
		`{} {}`:                             "body: not valid JSON",
		`[]`:                                "body: must be a JSON object",
		`{"quantity":"1"}`:                  "quantity: must be a whole number",
		`{"quantity":1.5}`:                  "quantity: must be a whole number",
		`{"quantity":99999999999999999999}`: "quantity: must be a whole number",
		`{"quantity":0}`:                    "quantity: must be at least 1",
		`{"quantity":-1}`:                   "quantity: must be at least 1",
		`{"quantity":1000001}`:              "quantity: must be at most 1000000",
		`{"address_id":"` + strings.Repeat("茶", 43) + `"}`:               "address_id: must be at most 128 bytes",
		`{"quantity":1,"quantity":1}`:                                    "quantity: is given twice",
		`{"Quantity":1}`:                                                 "Quantity: unknown field",
		`{"metadata":{"size":42}}`:                                       "metadata.size: must be a string",
		"{\"address_id\":\"\xff\"}":                                      "address_id: not valid JSON",
		`{"address_id":"` + strings.Repeat("x", 129) + `"}`:              "address_id: must be",
		`{"metadata":{"k":"` + strings.Repeat("x", 257) + `"}}`:          "metadata.k: must be",
		`{"metadata":` + string(jsonx.Marshal(metadataOf(17, ""))) + `}`: "metadata: must have at most 16",
		`{"metadata":` + strings.Repeat("[", 15000):                      "metadata",
	} {
		b.send(token, buy, body, "Idempotency-Key", "k").refuses(problem.Invalid, detail)
	}
	for _, wait := range []string{"31", "-1", "NaN", "5s", "1&wait=2"} {
		b.send(token, buy+"?wait="+wait, "").refuses(problem.Invalid, "wait")
	}
	for _, key := range []string{"", strings.Repeat("k", 256), "\xff"} {
		b.send(token, buy, "", "Idempotency-Key", key).refuses(problem.Invalid, "Idempotency-Key")
	}
	large := strings.Repeat(" ", 16<<10+1)
	b.send(token, buy, large).refuses(problem.TooLarge, "")
	chunked, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.Stack.URL+strings.TrimPrefix(buy, "POST "), io.MultiReader(strings.NewReader(large)))
	require.NoError(t, err)
	chunked.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(chunked)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)

	require.Equal(t, "ordered", b.send(token, buy+"?wait=30", "", "Idempotency-Key", "k").is(http.StatusAccepted).field("status"))
}

func TestBadOperatorRequestNamesItsFaultAndChangesNothing(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	b, admin, unborn := newBrowser(t, s.Stack), "/v1/admin/sales/"+s.ID, newID()
	create, pay := "PUT /v1/admin/sales/"+unborn, "POST /v1/admin/orders/"+s.OrderAs("li")+"/payment"
	with := func(field string) string { return `{"name":"n","stock":1,"price":1,` + field + `}` }
	for _, bad := range [][3]string{
		{create, ``, "name: is required"},
		{create, `{"name":"n","price":1}`, "stock: is required"},
		{create, `{"name":"n","stock":1}`, "price: is required"},
		{create, `{"name":" ","stock":1,"price":1}`, "name: must be"},
		{create, `{"name":"n","stock":-1,"price":1}`, "stock: must be at least 0"},
		{create, `{"name":"n","stock":1,"price":19.99}`, "price: must be a whole number"},
		{create, with(`"per_buyer_limit":0`), "per_buyer_limit"},
		{create, with(`"pay_within_seconds":0`), "pay_within_seconds"},
		{create, with(`"mode":"xa"`), "mode"},
		{create, with(`"currency":"¥"`), "currency"},
		{create, with(`"currency":"EUO"`), `currency: "EUO" is not an ISO 4217 code`},
		{create, with(`"sku":"` + strings.Repeat("茶", 43) + `"`), "sku: must be at most 128 bytes"},
		{create, `{"name":"n","stock":null,"price":-1}`, "price: must be at least 0; stock: is required"},
		{create, with(`"starts_at":"2030-11-11T20:00:00"`), `starts_at: "2030-11-11T20:00:00" has no time zone`},
		{create, with(`"starts_at":"0001-01-01T00:00:00Z"`), "starts_at: must be in the years"},
		{create, with(`"ends_at":"9999-12-31T23:00:00-08:00"`), "ends_at: must be in the years"},
		{create, with(`"ends_at":"2001-01-01T00:00:00Z"`), "ends_at"},
		{"PUT /v1/admin/sales/a%7Bb", with(`"sku":""`), "sale: an id is"},
		{"PATCH " + admin, `{"total":5}`, "total: unknown field"},
		{"PATCH " + admin, `{"ends_at":"2030-11-11"}`, `ends_at: "2030-11-11" has no time zone`},
		{"POST " + admin + "/restock", `{"units":1}`, "Idempotency-Key: is required"},
		{"POST " + admin + "/pause", `{"until":1}`, "until: unknown field"},
		{pay, `{"reference":"r"}`, "amount: is required"},
		{pay, `{"amount":1999}`, "reference: is required"},
		{pay, `{"reference":"r","amount":-1}`, "amount: must be at least 0"},
		{"PATCH " + admin, `{"ends_at":"2999-01-01T00:00:00Z","no_end":true}`, "no_end"},
		{"GET " + admin + "/purchases", "", "buyer: is required"},
		{"GET " + admin + "/orders.csv?status=pending", "", "status"},
		{"GET /v1/admin/orders?limit=1001", "", "limit"},
		{"GET /v1/admin/orders?cursor=junk", "", "cursor"},
		{"GET /v1/admin/orders?buyer=a;b", "", "query"},
		{"GET /v1/admin/payments?status=paid", "", "status"},
	} {
		b.send(s.Stack.OperatorToken, bad[0], bad[1]).refuses(problem.Invalid, bad[2])
	}
	for _, path := range []string{"/v1/sales/" + unborn, "/v1/sales/%FF", "/v1/admin/sales/" + unborn + "/orders.csv", "/v1/admin/orders/%FF", "/v2"} {
		b.send(s.Stack.OperatorToken, "GET "+path, "").refuses(problem.NotFound, "")
	}
	b.send(s.Stack.OperatorToken, "POST "+admin, "").refuses(problem.MethodNotAllowed, "PATCH")
	s.AwaitUnits(0, 1)
}

func TestLargestValuesReachTheOrderUnchanged(t *testing.T) {
	stack, ctx := sharedStack(t), t.Context()
	id, buyer := newID()+strings.Repeat("-", 54), stack.Buyer(newID()+strings.Repeat("<", 118))
	_, err := stack.Operator.CreateSale(ctx, id, shopapi.NewSale{
		Name: strings.Repeat("🫖", 200), Stock: new(int64(1e12)), Price: new(int64(9e9)), PerBuyerLimit: new(int(1e6)), PayWithinSeconds: new(30 * 86400),
	})
	require.NoError(t, err)
	wish := shopapi.NewPurchase{Quantity: new(int(1e6)), AddressID: strings.Repeat("'", 128), Metadata: metadataOf(16, strings.Repeat(`\`, 256))}
	purchase, err := buyer.Buy(ctx, id, strings.Repeat("k", 255), wish, 30)
	require.NoError(t, err)
	order, err := stack.Payments.Pay(ctx, purchase.ID, id+id, 9e15)
	require.NoError(t, err)
	require.Equal(t, []any{wish.AddressID, wish.Metadata, int64(9e15)}, []any{order.AddressID, order.Metadata, order.Amount})
	saletest.At(t, stack, id).AwaitUnits(1e12-1e6, 1e12)
}

func TestUnknownOrRepeatedParameterIsRefusedOnEveryWriteAndAdminRoute(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	b, order := newBrowser(t, s.Stack), s.Pay(s.OrderAs("li"))
	for path, item := range b.document.Paths.Map() {
		for method := range item.Operations() {
			line, token := method+" "+pathValue.ReplaceAllString(path, "x"), s.Stack.OperatorToken
			if !strings.HasPrefix(path, "/v1/admin") {
				token = s.Stack.Token(newID())
			}
			if method != http.MethodGet || token == s.Stack.OperatorToken {
				b.send(token, line+"?colour=red", "").refuses(problem.Invalid, "colour: unknown query parameter")
			}
		}
	}
	for line, detail := range map[string]string{
		"POST /v1/admin/orders/" + order + "/refund?restock=false":              "restock: unknown",
		"POST /v1/admin/orders/" + order + "/refund?amount=2000":                "amount: unknown",
		"GET /v1/admin/sales/" + s.ID + "/orders.csv?state=paid":                "state: unknown",
		"GET /v1/admin/sales/" + s.ID + "/orders.csv?status=paid&status=unpaid": "status: must be given once",
	} {
		b.send(s.Stack.OperatorToken, line, "").refuses(problem.Invalid, detail)
	}
	require.Equal(t, "paid", b.send(s.Stack.OperatorToken, "GET /v1/admin/orders/"+order, "").is(http.StatusOK).field("status"))
	b.send("", "GET /v1/sales/"+s.ID+"?_=1700000000", "").is(http.StatusOK) // a browser's cache buster
}

func TestQuotedIdempotencyKeyNamesTheSamePurchase(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 5, fixture.Limit(5))
	b, buy, token := newBrowser(t, s.Stack), "POST /v1/sales/"+s.ID+"/purchases?wait=30", s.Stack.Token(s.Own("li"))
	bare := b.send(token, buy, "", "Idempotency-Key", `a"b`).is(http.StatusAccepted)
	quoted := b.send(token, buy, "", "Idempotency-Key", `"a\"b"`).is(http.StatusAccepted)
	require.Equal(t, bare.field("id"), quoted.field("id"))
	for _, key := range []string{"more", `"more"`} {
		b.send(s.Stack.OperatorToken, "POST /v1/admin/sales/"+s.ID+"/restock", `{"units":1}`, "Idempotency-Key", key).is(http.StatusOK)
	}
	s.AwaitUnits(5, 6)
}
