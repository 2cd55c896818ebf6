package auth

import (
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"seckill/internal/secret"
)

func TestTheFastPathAcceptsOnlyWhatTheLibraryDoes(t *testing.T) {
	buyers, err := Open(Config{Secret: secret.Pair{Current: "right"}})
	require.NoError(t, err)
	defer buyers.Close()
	now, accepted := time.Now().Unix(), 0
	times := []any{now + 3600, now - 3600, float64(now) + 3600.5, 0, -1, nil, "soon"}
	tokens := rapid.Custom(func(t *rapid.T) string {
		claims := jwt.MapClaims{"sub": rapid.String().Draw(t, "sub")}
		for _, name := range []string{"exp", "nbf"} {
			if rapid.Bool().Draw(t, "has "+name) {
				claims[name] = rapid.SampledFrom(times).Draw(t, name)
			}
		}
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(rapid.SampledFrom([]string{"right", "wrong"}).Draw(t, "key")))
		require.NoError(t, err)
		if rapid.Bool().Draw(t, "damaged") {
			at := rapid.IntRange(0, len(token)-1).Draw(t, "at")
			token = token[:at] + rapid.SampledFrom([]string{"", ".", "A", "=="}).Draw(t, "text") + token[at+1:]
		}
		return token
	})
	for seed := range 3000 {
		token := tokens.Example(seed)
		if buyer, ok := buyers.plain.subject(token); ok {
			accepted++
			parsed, err := buyers.parse(token)
			require.NoError(t, err, "seed %d", seed)
			require.Equal(t, parsed, buyer, "seed %d", seed)
		}
	}
	require.Positive(t, accepted)
}
