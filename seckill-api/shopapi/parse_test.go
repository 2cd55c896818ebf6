package shopapi_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

func FuzzQuotedKeyIsTheSameAsTheBareOne(f *testing.F) {
	for _, seed := range []string{"click-1", `a"b`, `a\b`, `"`, `""`, `"a"b"`, `"a\"`, "李", "\xff", strings.Repeat("k", 255), ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		key, err := shopapi.ParseKey(text)
		if err != nil {
			require.True(t, problem.Is(err, problem.Invalid), "%v", err)
			return
		}
		if !strings.HasPrefix(text, `"`) {
			require.Equal(t, shopapi.Key(text), key)
		}
		quoted, err := shopapi.ParseKey(`"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(string(key)) + `"`)
		require.NoError(t, err)
		require.Equal(t, key, quoted)
	})
}

func FuzzTimeIsReadAsRFC3339ReadsItOrRefused(f *testing.F) {
	for _, seed := range []string{
		"2030-11-11T20:00:00+08:00", "2030-11-11 20:00 +0800", "2030-11-11t12:00:00.5z", "2030-11-11", "2030-11-11T20:00:00",
		"9999-12-31T23:00:00-08:00", "1969-12-31T23:59:59Z", "2030-11-11T20:00:00+24:00", "11/11/2030", "",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := shopapi.ParseTime(text)
		if err != nil {
			return
		}
		if standard, err := time.Parse(time.RFC3339, text); err == nil {
			require.True(t, standard.Equal(parsed))
		}
		var again time.Time
		require.NoError(t, shopapi.Decode(jsonx.Marshal(parsed), &again), "a time that is accepted must pass between the services")
		require.True(t, again.Equal(parsed))
	})
}

func FuzzBodyIsDecodedOrItsFaultIsNamed(f *testing.F) {
	for _, seed := range []string{
		`{"name":"n","stock":1,"price":1,"ends_at":null}`, `{"stock":1.5}`, `{"Name":1}`, `{"name":"a","name":"b"}`, `{"ends_at":7}`, `[`, `{,}`, "\ufeff", "7",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, into := range []any{new(shopapi.NewSale), new(shopapi.SaleEdit), new(shopapi.NewPurchase), new(shopapi.NewWebhook), new(shopapi.None)} {
			if err := shopapi.Decode(body, into); err != nil {
				require.True(t, problem.Is(err, problem.Invalid), "%v", err)
			} else {
				require.NoError(t, shopapi.Decode(jsonx.Marshal(into), into))
			}
		}
	})
}
