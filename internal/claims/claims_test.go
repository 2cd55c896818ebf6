package claims_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/claims"
	"seckill/internal/jsonx"
)

func TestAClaimMatchesItsValueOrAListThatHoldsIt(t *testing.T) {
	rules := claims.Rules{
		Requires:    claims.Set{"tier": "member", "human": true},
		EarlyAccess: &claims.EarlyAccess{Requires: claims.Set{"level": 3.0}},
	}
	for token, standing := range map[string]claims.Standing{
		`{"tier":"member","human":true}`:                   claims.Ordinary,
		`{"tier":[{},[],"member"],"human":true,"level":3}`: claims.Early,
		`{"tier":"member","human":true,"level":"3"}`:       claims.Ordinary,
		`{"tier":"member","human":"true"}`:                 claims.Excluded,
		`{"tier":"members","human":true}`:                  claims.Excluded,
		`{"tier":{"member":true},"human":true}`:            claims.Excluded,
		`{"level":3}`:                                      claims.Excluded,
	} {
		var held claims.Set
		require.NoError(t, jsonx.Unmarshal([]byte(token), &held))
		assert.Equal(t, standing, rules.StandingOf(held), token)
	}
}
