// Package secret compares credentials, and lets each be rotated while the system runs.
package secret

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"strings"

	"seckill/internal/problem"
)

// Pair is a secret and, during a rotation, its other value. Only Current is ever sent; both are accepted.
type Pair struct {
	Current  string
	Previous string
}

// String keeps the secret out of logs.
func (Pair) String() string { return "[secret]" }

// MarshalText keeps the secret out of structured logs.
func (p Pair) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// Accepts reports whether given is one of the pair's values. An empty value matches nothing.
func (p Pair) Accepts(given string) bool {
	return given != "" && (equal(given, p.Current) || equal(given, p.Previous))
}

// Sign returns a credential that is good for subject alone.
func (p Pair) Sign(subject string) string { return sign(p.Current, subject) }

// Signed reports whether credential was made by Sign for subject, under either value.
func (p Pair) Signed(subject, credential string) bool {
	return p.Current != "" && equal(credential, sign(p.Current, subject)) ||
		p.Previous != "" && equal(credential, sign(p.Previous, subject))
}

// Guard lets through only the requests that carry the secret as a bearer token.
func (p Pair) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !p.Accepts(Bearer(r)) {
			problem.Write(w, r, problem.New(problem.Unauthorized, "this service needs its bearer token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Bearer returns the request's bearer token, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func sign(key, subject string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(subject))
	return hex.EncodeToString(mac.Sum(nil))
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
