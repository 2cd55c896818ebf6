package redact_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/internal/redact"
)

func TestCredentialsInURLsAreHiddenAndTheRestStays(t *testing.T) {
	for text, want := range map[string]string{
		"url:http://ann:pw@shop:80/coupon return failed": "url:http://xxxxx@shop:80/coupon return failed",
		`Post "https://shop/a?key=k&to=a@b": EOF`:        `Post "https://shop/a?xxxxx": EOF`,
		"http://token@shop/@ann and amqp://a:p@ss@mq":    "http://xxxxx@shop/@ann and amqp://xxxxx@mq",
		"http://ann:p/w@shop/coupon":                     "http://xxxxx@shop/coupon",
		"why? ann@shop calls http://shop/@ann":           "why? ann@shop calls http://shop/@ann",
	} {
		require.Equal(t, want, redact.URLs(text))
		require.Equal(t, want, redact.URLs(want))
	}
}

func TestAWholeAddressIsHiddenWhateverItHolds(t *testing.T) {
	for address, want := range map[string]string{
		`http://shop/a?to={"all": 1}&key=k`: "http://shop/a?xxxxx",
		"http://ann:p w@shop/a":             "http://xxxxx@shop/a",
		"ann:pw@shop:80/a?key=k":            "xxxxx@shop:80/a?xxxxx",
		"ann:pw@shop/a?key=k&to=http://b":   "xxxxx@shop/a?xxxxx",
		"shop:80/mail.Mail/Send":            "shop:80/mail.Mail/Send",
		"":                                  "",
	} {
		require.Equal(t, want, redact.URL(address))
	}
}

func FuzzNoPasswordOrQuerySurvives(f *testing.F) {
	for _, seed := range []string{"", "@", "/?#", ` "<`, "://", "\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, odd string) {
		address := url.URL{Scheme: "http", User: url.UserPassword(odd, odd), Host: "shop", Path: "/a", RawQuery: url.Values{"k": {odd}}.Encode()}
		require.Equal(t, "at http://xxxxx@shop/a?xxxxx now", redact.URLs("at "+address.String()+" now"))
	})
}
