package auth_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/internal/secret"
	"seckill/seckill-api/internal/auth"
)

var later = time.Now().Add(time.Hour).Unix()

func open(tb testing.TB, pair secret.Pair) *auth.Buyers {
	tb.Helper()
	buyers, err := auth.Open(auth.Config{Secret: pair})
	require.NoError(tb, err)
	tb.Cleanup(buyers.Close)
	return buyers
}

func sign(tb testing.TB, method jwt.SigningMethod, key any, claims jwt.MapClaims) string {
	tb.Helper()
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(tb, err)
	return token
}

func TestTokenOfEitherSecretNamesItsBuyerExactly(t *testing.T) {
	buyers := open(t, secret.Pair{Current: "new", Previous: "old"})
	for _, key := range []string{"new", "old"} {
		for _, buyer := range []string{"li", "li ", "Li", "李", strings.Repeat("x", 128)} {
			got, err := buyers.Identify(t.Context(), sign(t, jwt.SigningMethodHS256, []byte(key), jwt.MapClaims{"sub": buyer, "exp": later, "role": 1}))
			require.NoError(t, err)
			require.Equal(t, buyer, got.ID)
		}
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	buyers, key, good := open(t, secret.Pair{Current: "new"}), []byte("new"), jwt.MapClaims{"sub": "li", "exp": later}
	with := func(claims jwt.MapClaims) string { return sign(t, jwt.SigningMethodHS256, key, claims) }
	parts, others := strings.Split(with(good), "."), strings.Split(with(jwt.MapClaims{"sub": "wu", "exp": later}), ".")
	for name, token := range map[string]string{
		"empty":           "",
		"not a JWT":       "a.b.c",
		"no signature":    parts[0] + "." + parts[1] + ".",
		"other claims":    parts[0] + "." + others[1] + "." + parts[2],
		"alg none":        sign(t, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, good),
		"other algorithm": sign(t, jwt.SigningMethodHS512, key, good),
		"retired secret":  sign(t, jwt.SigningMethodHS256, []byte("old"), good),
		"empty secret":    sign(t, jwt.SigningMethodHS256, []byte{}, good),
		"no exp":          with(jwt.MapClaims{"sub": "li"}),
		"expired":         with(jwt.MapClaims{"sub": "li", "exp": time.Now().Unix() - 1}),
		"not yet valid":   with(jwt.MapClaims{"sub": "li", "exp": later, "nbf": later - 1}),
		"SUB for sub":     with(jwt.MapClaims{"SUB": "li", "exp": later}),
		"no sub":          with(jwt.MapClaims{"exp": later}),
		"number for sub":  with(jwt.MapClaims{"sub": 7, "exp": later}),
		"long sub":        with(jwt.MapClaims{"sub": strings.Repeat("x", 129), "exp": later}),
		"broken sub":      with(jwt.MapClaims{"sub": "li\xff", "exp": later}),
		"huge":            with(jwt.MapClaims{"sub": "li", "exp": later, "pad": strings.Repeat("x", 9000)}),
	} {
		_, err := buyers.Identify(t.Context(), token)
		require.True(t, problem.Is(err, problem.Unauthorized), "%s: %v", name, err)
		for range 2 {
			_, err = buyers.Recall(t.Context(), token)
			require.True(t, problem.Is(err, problem.Unauthorized), "%s: %v", name, err)
		}
	}
}

func TestARecalledTokenNamesItsOwnBuyerAndStillExpiresOnTime(t *testing.T) {
	buyers := open(t, secret.Pair{Current: "new"})
	synctest.Test(t, func(t *testing.T) {
		tokens := map[string]string{}
		for _, buyer := range []string{"li", "li "} {
			tokens[buyer] = sign(t, jwt.SigningMethodHS256, []byte("new"), jwt.MapClaims{"sub": buyer, "exp": time.Now().Unix() + 3})
		}
		for second := range 5 {
			for buyer, token := range tokens {
				got, err := buyers.Recall(t.Context(), token)
				if second < 3 {
					require.Equal(t, buyer, got.ID)
				} else {
					require.True(t, problem.Is(err, problem.Unauthorized), "%v", err)
				}
			}
			time.Sleep(time.Second)
		}
	})
}

func TestTokenFromAClockJustAheadOrWithUnusualClaimsIsAccepted(t *testing.T) {
	buyers := open(t, secret.Pair{Current: "new", Previous: "old"})
	for _, key := range []string{"new", "old"} {
		claims := jwt.MapClaims{"sub": "li", "exp": later, "nbf": time.Now().Unix() + 2, "iat": "today", "jti": 7, "tier": []string{"gold"}}
		buyer, err := buyers.Identify(t.Context(), sign(t, jwt.SigningMethodHS256, []byte(key), claims))
		require.NoError(t, err)
		require.Equal(t, []any{"gold"}, buyer.Claims.Claims()["tier"])
	}
}

func TestProviderNeedsItsIssuerAndAudience(t *testing.T) {
	_, err := auth.Open(auth.Config{JWKSURL: "unused", Issuer: "login"})
	require.ErrorContains(t, err, "audience")
}

func TestLimiterAllowsABurstAndThenTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := auth.NewLimiter(10, 20)
		allowed := func(buyer string) (n int) {
			for range 100 {
				if limiter.Allow(buyer) {
					n++
				}
			}
			return n
		}
		require.Equal(t, 20, allowed("eager"))
		for n := range 300_000 {
			require.True(t, limiter.Allow(fmt.Sprint(n)))
		}
		require.Zero(t, allowed("eager"), "a crowd must not make the limiter forget")
		time.Sleep(500 * time.Millisecond)
		require.Equal(t, 5, allowed("eager"))
		time.Sleep(time.Hour)
		require.Equal(t, 20, allowed("eager"))
	})
}

func BenchmarkIdentify(b *testing.B) {
	buyers := open(b, secret.Pair{Current: "new"})
	token := sign(b, jwt.SigningMethodHS256, []byte("new"), jwt.MapClaims{"sub": "buyer123456", "exp": later})
	b.ReportAllocs()
	for b.Loop() {
		if _, err := buyers.Identify(b.Context(), token); err != nil {
			b.Fatal(err)
		}
	}
}

func TestARateOfZeroRefusesNoneOfABuyersConcurrentRequests(t *testing.T) {
	limiter := auth.NewLimiter(0, 1)
	var requests sync.WaitGroup
	for range 8 {
		requests.Go(func() {
			for range 50_000 {
				if !assert.True(t, limiter.Allow("li")) {
					return
				}
			}
		})
	}
	requests.Wait()
}
