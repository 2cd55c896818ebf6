package shop_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

type signingKey struct {
	id      string
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func newSigningKey(t *testing.T) *signingKey {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	return &signingKey{id: newID(), public: public, private: private}
}

func TestIdentityProvidersTokensNeedItsKeyIssuerAndAudience(t *testing.T) {
	var published atomic.Pointer[signingKey]
	published.Store(newSigningKey(t))
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		key := published.Load()
		_ = jsonx.Write(w, map[string][]map[string]string{"keys": {{
			"kty": "OKP", "crv": "Ed25519", "kid": key.id, "x": base64.RawURLEncoding.EncodeToString(key.public),
		}}})
	}))
	t.Cleanup(provider.Close)
	stack := ownStack(t, rig.Options{Settings: map[string]string{
		"SECKILL_JWKS_URL": provider.URL, "SECKILL_JWT_ISSUER": "login", "SECKILL_JWT_AUDIENCE": "drops",
		"SECKILL_RATE": "0", "SECKILL_BURST": "1", // with no limit, the burst does not matter
	}})
	buyer := func(method jwt.SigningMethod, key any, changes jwt.MapClaims) shopapi.Client {
		claims := jwt.MapClaims{"sub": "li", "iss": "login", "aud": []string{"mail", "drops"}, "exp": time.Now().Add(time.Hour).Unix()}
		maps.Copy(claims, changes)
		token := jwt.NewWithClaims(method, claims)
		token.Header["kid"] = published.Load().id
		signed, err := token.SignedString(key)
		require.NoError(t, err)
		return stack.Operator.As(signed)
	}
	s, key := saletest.OneEach(t, stack, batch.Saga, 1), published.Load()

	for _, impostor := range []shopapi.Client{
		buyer(jwt.SigningMethodEdDSA, key.private, jwt.MapClaims{"iss": "other"}),
		buyer(jwt.SigningMethodEdDSA, key.private, jwt.MapClaims{"aud": "mail"}),
		buyer(jwt.SigningMethodEdDSA, key.private, jwt.MapClaims{"aud": nil}),
		buyer(jwt.SigningMethodEdDSA, key.private, jwt.MapClaims{"exp": nil}),
		buyer(jwt.SigningMethodEdDSA, newSigningKey(t).private, nil),
		buyer(jwt.SigningMethodHS256, []byte(key.public), nil),
	} {
		_, err := impostor.Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, 0)
		saletest.RequireProblem(t, err, problem.Unauthorized)
	}
	early := buyer(jwt.SigningMethodEdDSA, key.private, nil)
	purchase, err := early.Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, 30)
	require.NoError(t, err)
	_, err = early.Purchase(t.Context(), s.ID, purchase.ID, 0)
	require.NoError(t, err)

	published.Store(newSigningKey(t))
	orders, err := shopapi.ListOwnOrders.Call(t.Context(), buyer(jwt.SigningMethodEdDSA, published.Load().private, nil), shopapi.OwnOrdersQuery{})
	require.NoError(t, err, "a new key is fetched when its first token arrives")
	require.Len(t, orders.Items, 1)

	// That fetch has withdrawn the first key. Its token may go on reading for a while, but not writing.
	_, err = early.Cancel(t.Context(), purchase.ID)
	saletest.RequireProblem(t, err, problem.Unauthorized)
	require.Eventually(t, func() bool {
		_, err := early.Purchase(t.Context(), s.ID, purchase.ID, 0)
		return problem.Is(err, problem.Unauthorized)
	}, patience, poll)
}
