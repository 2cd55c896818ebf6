package shop_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/stack/buyertoken"
	"seckill/stack/rig"
)

const origin = "https://shop.example.com"

func TestOtherSitesAreShutOutByDefault(t *testing.T) {
	got := newBrowser(t, sharedStack(t)).send("", "GET /v1/sales", "", "Origin", origin)
	require.Empty(t, got.header.Get("Access-Control-Allow-Origin"))
}

func TestSettingsForClients(t *testing.T) {
	stack := ownStack(t, rig.Options{Settings: map[string]string{
		"SECKILL_CORS_ORIGIN": origin + ":443/", "SECKILL_RATE": "0.001", "SECKILL_BURST": "3",
		"SECKILL_JWT_SECRET_PREVIOUS":     "the old secret, of at least 32 characters",
		"SECKILL_OPERATOR_TOKEN_PREVIOUS": "the-old-operator-token-of-32-characters",
		"SECKILL_PAYMENT_TOKEN_PREVIOUS":  "the-old-payment-token-of-32-characters",
	}})

	t.Run("only a named origin may call and read refusals", func(t *testing.T) {
		b := newBrowser(t, stack)
		preflight := b.send("", "OPTIONS /v1/sales/x/purchases", "", "Origin", origin, "Access-Control-Request-Method", "POST").is(http.StatusNoContent)
		require.Equal(t, origin, preflight.header.Get("Access-Control-Allow-Origin"))
		require.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "Idempotency-Key")
		refusal := b.send("", "GET /v1/orders", "", "Origin", origin).refuses(problem.Unauthorized, "")
		require.Equal(t, origin, refusal.header.Get("Access-Control-Allow-Origin"))
		require.Contains(t, refusal.header.Get("Access-Control-Expose-Headers"), "Retry-After")
		require.Empty(t, b.send("", "GET /v1/sales", "", "Origin", origin+".example.net").header.Get("Access-Control-Allow-Origin"))
	})

	t.Run("a buyer past the rate takes nothing and slows nobody else", func(t *testing.T) {
		s, b := saletest.OneEach(t, stack, batch.Saga, 1), newBrowser(t, stack)
		for range 3 {
			b.send(s.Stack.Token("eager"), "GET /v1/orders", "").is(http.StatusOK)
		}
		limited := b.send(s.Stack.Token("eager"), "POST /v1/sales/"+s.ID+"/purchases", "").refuses(problem.RateLimited, "")
		require.NotEmpty(t, limited.header.Get("Retry-After"))
		s.OrderAs("calm")
	})

	t.Run("both values of a secret work during its rotation", func(t *testing.T) {
		s, b := saletest.OneEach(t, stack, batch.Saga, 1), newBrowser(t, stack)
		order := "/orders/" + s.OrderAs("li")
		b.send(buyertoken.Sign("the old secret, of at least 32 characters", s.Own("li"), patience), "GET /v1"+order, "").is(http.StatusOK)
		b.send("the-old-operator-token-of-32-characters", "GET /v1/admin/orders", "").is(http.StatusOK)
		b.send("the-old-payment-token-of-32-characters", "GET /v1/admin"+order, "").is(http.StatusOK)
		b.send("the-old-payment-token-of-32-characters", "GET /v1/admin/orders", "").refuses(problem.Forbidden, "")
	})
}
