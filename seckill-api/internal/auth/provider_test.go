package auth_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/seckill-api/internal/auth"
)

// loginKey is one of an identity provider's keys: its JSON, and a token that it has signed.
type loginKey struct{ published, token string }

// newLoginKey publishes a key with a certificate whose x5t is in hex, against the RFC, as some providers do.
func newLoginKey(t *testing.T, id string) loginKey {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{"sub": "li", "iss": "login", "aud": "drops", "exp": later})
	token.Header["kid"] = id
	signed, err := token.SignedString(private)
	require.NoError(t, err)
	return loginKey{token: signed, published: fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q,"x5c":[%q],"x5t":%q}`,
		id, base64.RawURLEncoding.EncodeToString(public), base64.StdEncoding.EncodeToString(certificate), strings.Repeat("AB", 20))}
}

// login is an identity provider. While it has nothing to publish, it answers 500.
type login struct {
	reply   atomic.Pointer[string]
	fetches atomic.Int64
}

func (l *login) publish(keys ...string) {
	l.reply.Store(new(`{"keys":[` + strings.Join(keys, ",") + `]}`))
}

func (l *login) open(t *testing.T) *auth.Buyers {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		l.fetches.Add(1)
		time.Sleep(20 * time.Millisecond) // so that requests arrive during a fetch
		if reply := l.reply.Load(); reply != nil {
			_, _ = fmt.Fprint(w, *reply)
		} else {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	t.Cleanup(server.Close)
	buyers, err := auth.Open(auth.Config{JWKSURL: server.URL, Issuer: "login", Audience: "drops"})
	require.NoError(t, err)
	t.Cleanup(buyers.Close)
	return buyers
}

func captureLog(t *testing.T) *bytes.Buffer {
	t.Helper()
	before, log := slog.Default(), new(bytes.Buffer)
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return log
}

func TestGoodKeysWorkBesideOnesThatCannotBeRead(t *testing.T) {
	log, provider, key := captureLog(t), new(login), newLoginKey(t, "good")
	provider.publish(`{"kty":"RSA","kid":"broken","n":"!"}`, `{"kty":7}`, key.published)
	_, err := provider.open(t).Identify(t.Context(), key.token)
	require.NoError(t, err)
	require.Contains(t, log.String(), "kid=broken")
}

func TestDiscoveryURLInPlaceOfTheKeySetIsNamedInTheLog(t *testing.T) {
	log, provider := captureLog(t), new(login)
	provider.reply.Store(new(`{"issuer":"login","jwks_uri":"https://login.example.com/keys"}`))
	provider.open(t)
	require.Contains(t, log.String(), "discovery document, not a key set: set SECKILL_JWKS_URL to its jwks_uri, https://login.example.com/keys")
}

func TestCrowdWithANewKeyWaitsForOneFetch(t *testing.T) {
	t.Parallel()
	provider, old := new(login), newLoginKey(t, "old")
	provider.publish(old.published)
	buyers := provider.open(t)
	for _, id := range []string{"rotated", "rotated again before another fetch is allowed"} {
		key, before := newLoginKey(t, id), provider.fetches.Load()
		provider.publish(key.published)
		var crowd sync.WaitGroup
		for range 40 {
			crowd.Go(func() {
				_, err := buyers.Identify(t.Context(), key.token)
				assert.NoError(t, err)
			})
		}
		crowd.Wait()
		require.Equal(t, before+1, provider.fetches.Load())
	}
}

func TestWithdrawnKeyIsRefused(t *testing.T) {
	t.Parallel()
	provider, withdrawn := new(login), newLoginKey(t, "withdrawn")
	provider.publish(newLoginKey(t, "current").published)
	_, err := provider.open(t).Identify(t.Context(), withdrawn.token)
	require.True(t, problem.Is(err, problem.Unauthorized), "%v", err)
}

func TestProviderThatIsDownAtStartIsAnOutageUntilItIsBack(t *testing.T) {
	t.Parallel()
	provider, key := new(login), newLoginKey(t, "first")
	buyers := provider.open(t)
	for range 3 {
		_, err := buyers.Identify(t.Context(), key.token)
		require.True(t, problem.Is(err, problem.Unavailable), "%v", err)
	}
	provider.publish(key.published)
	require.Eventually(t, func() bool {
		_, err := buyers.Identify(t.Context(), key.token)
		return err == nil
	}, time.Minute, 100*time.Millisecond)
}
