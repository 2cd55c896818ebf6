package settings_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/stack/settings"
)

func TestBranchesAreReadByKey(t *testing.T) {
	branches, err := (&settings.Sales{Branch: []string{"coupon=http://user:pw@coupons:8090/spend?a=b", "points=https://points"}}).Branches()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"coupon": "http://user:pw@coupons:8090/spend?a=b", "points": "https://points"}, branches)
}

var wrongBranches = map[string]string{
	"http://user:hunter2@coupons":                            "entry 1 must be KEY=URL",
	"http://user:hunter2@coupons/?a=b":                       "entry 1 must be KEY=URL",
	"=http://user:hunter2@coupons":                           "entry 1 must be KEY=URL",
	"coupon=user:hunter2@coupons":                            "starts with http://",
	"coupon=http://user:hunter2%zz@coupons":                  "starts with http://",
	"coupon=http://user:12/hunter2@coupons":                  "in a password",
	"coupon=http://user:1;hunter2@coupons":                   "entry 2 must be KEY=URL",
	"coupon =http://user:hunter2@coupons":                    "no space around it",
	"coupon=http://a;coupon=http://user:hunter2@b":           "entry 2 has the same key",
	strings.Repeat("k", 65) + "=http://user:hunter2@coupons": "at most 64 bytes",
	"coupon=http://a/" + strings.Repeat("hunter2", 200):      "at most 900 bytes",
}

func TestAWrongBranchIsNamedWithoutQuotingIt(t *testing.T) {
	for given, says := range wrongBranches {
		_, err := (&settings.Sales{Branch: strings.Split(given, ";")}).Branches()
		require.ErrorContains(t, err, says, given)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func FuzzBranches(f *testing.F) {
	for given := range wrongBranches {
		f.Add(given)
	}
	f.Add("coupon=http://user:hunter2@coupons;points=https://points")
	f.Fuzz(func(t *testing.T, given string) {
		entries := strings.Split(given, ";")
		branches, err := (&settings.Sales{Branch: entries}).Branches()
		if err != nil {
			assert.NotContains(t, err.Error(), "hunter2")
			return
		}
		require.Len(t, branches, len(entries))
		for key, address := range branches {
			assert.Contains(t, entries, key+"="+address)
		}
	})
}
