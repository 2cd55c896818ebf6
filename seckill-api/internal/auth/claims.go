package auth

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/golang-jwt/jwt/v5"
)

// The shop's login may have a clock that is ahead of ours, and a buyer uses a new token at once.
const notBeforeLeeway = 10 * time.Second

// A later time would overflow, and pass for one long ago.
const maxSeconds = 1 << 62

// Buyer is the holder of a token that has been verified.
type Buyer struct {
	ID     string
	claims []byte
}

// Claims decodes all the token's claims. Most requests never need them.
func (b Buyer) Claims() (all map[string]any) {
	_ = json.Unmarshal(b.claims, &all, anyText) // verifying the token has decoded the same text
	return all
}

// claims holds the claims that are checked. The others, such as jti and iat, may be of any type.
type claims struct {
	checkedClaims
	text []byte
}

type checkedClaims struct {
	Subject   string           `json:"sub"`
	Issuer    string           `json:"iss"`
	Audience  jwt.ClaimStrings `json:"aud"`
	ExpiresAt *unixTime        `json:"exp"`
	NotBefore *unixTime        `json:"nbf"`
}

// unixTime is a claim's seconds. The library's own type would start another decoder for each.
type unixTime float64

// UnmarshalJSON takes a number in quotes too, as the library does.
func (t *unixTime) UnmarshalJSON(text []byte) error {
	seconds, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
	if err != nil || !(math.Abs(seconds) < maxSeconds) {
		return errors.New("exp and nbf must be seconds since 1970")
	}
	*t = unixTime(seconds)
	return nil
}

func (t *unixTime) less(d time.Duration) *jwt.NumericDate {
	if t == nil {
		return nil
	}
	return &jwt.NumericDate{Time: time.Unix(int64(*t), 0).Add(-d)}
}

// A name that was cut in the middle of a character must not lock its owner out.
var anyText = jsontext.AllowInvalidUTF8(true)

// UnmarshalJSON matches names exactly. The JWT library's decoder would take a claim named SUB for sub.
func (c *claims) UnmarshalJSON(text []byte) error {
	c.text = bytes.Clone(text)
	return json.Unmarshal(text, &c.checkedClaims, anyText)
}

func (c *claims) GetSubject() (string, error)                  { return c.Subject, nil }
func (c *claims) GetIssuer() (string, error)                   { return c.Issuer, nil }
func (c *claims) GetAudience() (jwt.ClaimStrings, error)       { return c.Audience, nil }
func (c *claims) GetExpirationTime() (*jwt.NumericDate, error) { return c.ExpiresAt.less(0), nil }
func (c *claims) GetIssuedAt() (*jwt.NumericDate, error)       { return nil, nil }

// GetNotBefore applies the leeway here, since the library's own would also put off the token's expiry.
func (c *claims) GetNotBefore() (*jwt.NumericDate, error) {
	return c.NotBefore.less(notBeforeLeeway), nil
}
