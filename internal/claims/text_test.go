package claims_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/claims"
	"seckill/internal/jsonx"
)

func TestClaimsReachAnotherRoleWhateverTheirCharacters(t *testing.T) {
	for _, name := range []string{`李`, "\xe6\x9d", `\ud800`, `<&>`} {
		var arrived []claims.Text
		require.NoError(t, jsonx.Unmarshal(jsonx.Marshal([]claims.Text{claims.Text(`{"name":"` + name + `","tier":"gold"}`), nil}), &arrived), name)
		require.Equal(t, "gold", arrived[0].Claims()["tier"], name)
		require.Empty(t, arrived[1].Claims())
	}
}
