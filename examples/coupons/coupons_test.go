package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/servetest"
)

func TestOnlyThePurchasesWithBadCouponsFail(t *testing.T) {
	for _, mode := range []string{"saga", "tcc"} {
		t.Run(mode, func(t *testing.T) {
			// While the first call is kept waiting, the settler's one lane is busy and the other purchases share a batch.
			var handler http.Handler
			called, resume := make(chan struct{}), make(chan struct{})
			firstCall := sync.OnceFunc(func() { close(called) })
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				firstCall()
				select {
				case <-resume:
					handler.ServeHTTP(w, r)
				case <-t.Context().Done():
				}
			}))
			t.Cleanup(server.Close)
			stack := servetest.Start(t, "--branch", "coupon="+server.URL, "--lanes", "1")
			coupons := config{DSN: stack.Database("coupons"), BranchSecret: os.Getenv("SECKILL_BRANCH_SECRET"), Codes: []string{"A", "B", "C", "SPARE"}}
			coupons.API, coupons.Token = os.Getenv("SECKILL_URL"), os.Getenv("SECKILL_OPERATOR_TOKEN")
			handler, err := coupons.open(t.Context())
			require.NoError(t, err)
			stack.Run("sale", "create", "kettle", "--name", "Kettle", "--stock", "10", "--price", "100", "--mode", mode)

			tokens, ids := map[string]string{}, map[string]string{}
			for buyer := range strings.FieldsSeq("first good unknown none typed same-batch later at-limit next heir") {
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
			<-called
			buy("good", "B")
			buy("unknown", "FAILURE") // a word that DTM would obey if the reply repeated it
			buy("none", "")
			buy("typed", " c\n")
			buy("same-batch", "B")
			close(resume)
			for _, buyer := range []string{"first", "good", "none", "typed"} {
				assert.Equal(t, "ordered", outcome(buyer), buyer)
			}
			assert.Equal(t, "failed coupon_unknown", outcome("unknown"))
			assert.Equal(t, "failed coupon_used", outcome("same-batch"))
			buy("later", "A")
			assert.Equal(t, "failed coupon_used", outcome("later"))

			orders := os.Getenv("SECKILL_ORDER_DSN")
			spent := "SELECT CONCAT(code, ' ', purchase_id) FROM coupons WHERE purchase_id IS NOT NULL ORDER BY code"
			assert.Equal(t, []string{"A " + ids["first"], "B " + ids["good"], "C " + ids["typed"]}, stack.Column(coupons.DSN, spent))
			assert.Equal(t, []string{"first", "good", "none", "typed"}, stack.Column(orders, "SELECT buyer FROM orders ORDER BY buyer"))
			assert.Equal(t, []string{"6"}, stack.Column(os.Getenv("SECKILL_STOCK_DSN"), "SELECT available FROM sales"))
			assert.NotEmpty(t, stack.Column(coupons.DSN, "SELECT gid FROM barrier WHERE refusal LIKE '%coupon_unknown%' AND refusal LIKE '%coupon_used%'"),
				"the bad coupons must have shared a batch")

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
