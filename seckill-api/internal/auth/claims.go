package auth

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/golang-jwt/jwt/v5"

	"seckill/internal/claims"
)

// The shop's login may have a clock that is ahead of ours, and a buyer uses a new token at once.
const notBeforeLeeway = 10 * time.Second

// A later time would overflow, and pass for one long ago.
const maxSeconds = 1 << 62

// Buyer is the holder of a token that has been verified.
type Buyer struct {
	ID     string
	Claims claims.Text

	expires time.Time
}

// tokenClaims holds the claims that are checked. The others, such as jti and iat, may be of any type.
type tokenClaims struct {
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

// UnmarshalJSON matches names exactly. The JWT library's decoder would take a claim named SUB for sub.
func (c *tokenClaims) UnmarshalJSON(text []byte) error {
	c.text = bytes.Clone(text)
	return json.Unmarshal(text, &c.checkedClaims, claims.AnyText)
}

func (c *tokenClaims) GetSubject() (string, error)                  { return c.Subject, nil }
func (c *tokenClaims) GetIssuer() (string, error)                   { return c.Issuer, nil }
func (c *tokenClaims) GetAudience() (jwt.ClaimStrings, error)       { return c.Audience, nil }
func (c *tokenClaims) GetExpirationTime() (*jwt.NumericDate, error) { return c.ExpiresAt.less(0), nil }
func (c *tokenClaims) GetIssuedAt() (*jwt.NumericDate, error)       { return nil, nil }

// GetNotBefore applies the leeway here, since the library's own would also put off the token's expiry.
func (c *tokenClaims) GetNotBefore() (*jwt.NumericDate, error) {
	return c.NotBefore.less(notBeforeLeeway), nil
}
