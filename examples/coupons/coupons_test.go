package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/stack/servetest"
)

func TestOnlyThePurchasesWithBadCouponsFail(t *testing.T) {
	for _, mode := range []string{"saga", "tcc"} {
		t.Run(mode, func(t *testing.T) {
			mux := http.NewServeMux() // the stack needs the branch's URL, and the branch the stack's secret
			server := httptest.NewServer(mux)
			t.Cleanup(server.Close)
			stack := servetest.Start(t, "--branch", "coupon="+server.URL)
			coupons := config{DSN: stack.Database("coupons"), BranchSecret: os.Getenv("SECKILL_BRANCH_SECRET"), Codes: []string{"A", "B", "C", "SPARE"}}
			coupons.API, coupons.Token = os.Getenv("SECKILL_URL"), os.Getenv("SECKILL_OPERATOR_TOKEN")
			handler, err := coupons.open(t.Context())
			require.NoError(t, err)
			mux.Handle("/", handler)
			stack.Run("sale", "create", "kettle", "--name", "Kettle", "--stock", "10", "--price", "100", "--mode", mode)

			tokens, ids := map[string]string{}, map[string]string{}
			for buyer := range strings.FieldsSeq("first good unknown none typed later at-limit next heir") {
				tokens[buyer] = stack.Run("token", buyer)
			}
			buy := func(buyer, coupon string) {
				body := fmt.Sprintf(`{"metadata": {"coupon": %q}}`, coupon)
				if coupon == "" {
					body = "{}"
				}
				ids[buyer] = ask(t, tokens[buyer], http.MethodPost, "", body).ID
			}
			outcome := func(buyer string) string {
				found := ask(t, tokens[buyer], http.MethodGet, "/"+ids[buyer]+"?wait=30", "")
				return strings.TrimSpace(found.Status + " " + found.Reason)
			}
			buy("first", "A")
			buy("unknown", "FAILURE") // a word that DTM would obey if the reply repeated it
			buy("good", "B")
			buy("none", "")
			buy("typed", " c\n")
			for _, buyer := range []string{"first", "good", "none", "typed"} {
				assert.Equal(t, "ordered", outcome(buyer), buyer)
			}
			assert.Equal(t, "failed coupon_unknown", outcome("unknown"))
			buy("later", "A")
			assert.Equal(t, "failed coupon_used", outcome("later"))

			orders := os.Getenv("SECKILL_ORDER_DSN")
			spent := "SELECT CONCAT(code, ' ', purchase_id) FROM coupons WHERE purchase_id IS NOT NULL ORDER BY code"
			assert.Equal(t, []string{"A " + ids["first"], "B " + ids["good"], "C " + ids["typed"]}, stack.Column(coupons.DSN, spent))
			assert.Equal(t, []string{"first", "good", "none", "typed"}, stack.Column(orders, "SELECT buyer FROM orders ORDER BY buyer"))
			assert.Equal(t, []string{"6"}, stack.Column(os.Getenv("SECKILL_STOCK_DSN"), "SELECT available FROM sales"))

			// Which purchases share a batch depends on timing, so this one is made by hand.
			shared := `[{"purchases": [{"id": "p1", "metadata": {"coupon": "SPARE"}}, {"id": "p2", "metadata": {"coupon": "SPARE"}},
				{"id": "p3", "metadata": {"coupon": "?"}}, {"id": "p4", "metadata": {"coupon": " "}}]},
				{"terms": {"branches": ["coupon"]}, "purchases": [{"id": "p5"}]}]`
			deliver := func(op string) *httptest.ResponseRecorder {
				request := httptest.NewRequest(http.MethodPost, "/?gid=shared&trans_type=saga&branch_id=02&op="+op, strings.NewReader(shared))
				request.Header.Set(barrierapi.CredentialHeader, barrierapi.Sign(coupons.BranchSecret, "shared"))
				reply := httptest.NewRecorder()
				handler.ServeHTTP(reply, request)
				return reply
			}
			assert.Equal(t, http.StatusConflict, deliver("action").Code)
			assert.JSONEq(t, `{"refusal": {"p2": "coupon_used", "p3": "coupon_unknown", "p5": "coupon_unknown"}}`, deliver("compensate").Body.String())

			// A refusal by the order service, which comes after the coupon's branch, gives the coupon back.
			// The gate counts by buyer, so it knows nothing of an order that is moved to another in SQL.
			stack.Column(orders, "UPDATE orders SET buyer = 'at-limit' WHERE buyer = 'none'")
			stack.Column(orders, "UPDATE buyer_units SET buyer = 'at-limit' WHERE buyer = 'none'")
			buy("at-limit", "SPARE")
			assert.Equal(t, "failed limit_reached", outcome("at-limit"))
			buy("next", "SPARE")
			assert.Equal(t, "ordered", outcome("next"))

			// An order that ends gives its coupon back, and no other.
			stack.Run("order", "cancel", ids["first"])
			assert.Eventually(t, func() bool { return len(stack.Column(coupons.DSN, spent)) < 4 }, time.Minute, 50*time.Millisecond)
			assert.Equal(t, []string{"B " + ids["good"], "C " + ids["typed"], "SPARE " + ids["next"]}, stack.Column(coupons.DSN, spent))
			buy("heir", "A")
			assert.Equal(t, "ordered", outcome("heir"))
		})
	}
}

type purchase struct{ ID, Status, Reason string }

func ask(t *testing.T, token, method, path, body string) (found purchase) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, os.Getenv("SECKILL_URL")+"/v1/sales/kettle/purchases"+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Less(t, response.StatusCode, 300)
	require.NoError(t, json.NewDecoder(response.Body).Decode(&found))
	return found
}
