package claims_test

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/claims"
)

func TestTypedClaimsKeepTheirKinds(t *testing.T) {
	set, err := claims.Parse([]string{"tier = member", "human=true", "level=3", `id="3"`, "pass=a=b", "zip=007"})
	require.NoError(t, err)
	assert.Equal(t, claims.Set{"tier": "member", "human": true, "level": 3.0, "id": "3", "pass": "a=b", "zip": "007"}, set)
	for _, wrong := range [][]string{{"tier"}, {"=member"}, {"a=1", "a=2"}} {
		_, err := claims.Parse(wrong)
		assert.Error(t, err, wrong)
	}
}

func FuzzWrittenClaimsReadTheSame(f *testing.F) {
	for _, seed := range []string{"tier=member", `id="3"`, `a=" b"`, "n=1e400", "x=null", `q="\"true\""`, "e="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pair string) {
		set, err := claims.Parse([]string{pair})
		if err != nil || !utf8.ValidString(pair) {
			t.Skip()
		}
		again, err := claims.Parse(set.Pairs())
		require.NoError(t, err)
		assert.Equal(t, set, again)
	})
}
