// Package buyertoken signs a buyer's JWT, as a shop's own login would.
package buyertoken

import (
	"maps"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"seckill/internal/claims"
)

// Sign returns an HS256 token for buyer that lasts for lifetime.
func Sign(secret, buyer string, lifetime time.Duration) string {
	return SignWith(secret, buyer, lifetime, nil)
}

// SignWith is Sign with further claims, such as those that a sale requires.
func SignWith(secret, buyer string, lifetime time.Duration, further claims.Set) string {
	all := make(jwt.MapClaims, 2+len(further))
	maps.Copy(all, further)
	all["sub"], all["exp"] = buyer, time.Now().Add(lifetime).Unix()
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, all).SignedString([]byte(secret))
	if err != nil {
		panic(err) // HS256 takes any key, and claims that came from JSON always encode.
	}
	return token
}
