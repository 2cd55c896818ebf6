// Package buyertoken signs a buyer's JWT, as a shop's own login would.
package buyertoken

import (
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// Sign returns an HS256 token for buyer that lasts for lifetime.
func Sign(secret, buyer string, lifetime time.Duration) string {
	claims := jwt.RegisteredClaims{Subject: buyer, ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime))}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
	if err != nil {
		panic(err) // HS256 takes any key, and these claims always encode
	}
	return token
}
