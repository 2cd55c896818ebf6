package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"hash"
	"strings"
	"sync"
	"time"

	"seckill/internal/jsonx"
)

// plainHeader is {"alg":"HS256","typ":"JWT"} and its dot, which is how nearly every library starts a token.
const plainHeader = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9."

// plainTokens accepts the usual kind of token at a quarter of the JWT library's cost, which is
// otherwise the largest in a purchase. It never refuses: whatever it does not accept goes to the library.
type plainTokens struct{ scratch sync.Pool }

type scratch struct {
	mac              hash.Hash
	token, sum, text []byte
	claims           plainClaims
}

type plainClaims struct {
	Subject   string  `json:"sub"`
	Expires   float64 `json:"exp"`
	NotBefore float64 `json:"nbf"`
}

func newPlainTokens(secret string) *plainTokens {
	return &plainTokens{scratch: sync.Pool{New: func() any { return &scratch{mac: hmac.New(sha256.New, []byte(secret))} }}}
}

// subject returns the sub of a token that is signed with the secret and is valid now.
func (p *plainTokens) subject(token string) (string, bool) {
	dot := strings.LastIndexByte(token, '.')
	if p == nil || dot < len(plainHeader) || !strings.HasPrefix(token, plainHeader) {
		return "", false
	}
	s := p.scratch.Get().(*scratch)
	defer p.scratch.Put(s)
	s.token = append(s.token[:0], token...)
	s.mac.Reset()
	s.mac.Write(s.token[:dot])
	s.sum = s.mac.Sum(s.sum[:0])
	s.text = base64.RawURLEncoding.AppendEncode(s.text[:0], s.sum)
	if !hmac.Equal(s.text, s.token[dot+1:]) {
		return "", false
	}
	var err error
	s.text, err = base64.RawURLEncoding.AppendDecode(s.text[:0], s.token[len(plainHeader):dot])
	s.claims = plainClaims{}
	if err != nil || jsonx.Unmarshal(s.text, &s.claims) != nil {
		return "", false
	}
	now := float64(time.Now().Unix())
	return s.claims.Subject, s.claims.NotBefore <= now && now+1 <= s.claims.Expires
}
