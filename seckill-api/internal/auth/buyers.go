// Package auth tells which buyer a token stands for, and how often that buyer may call.
package auth

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"seckill/internal/problem"
	"seckill/internal/secret"
)

// MaxBuyerBytes bounds a buyer's id.
const MaxBuyerBytes = 128

const (
	maxTokenBytes = 8 << 10
	// An unknown key id makes us ask the provider for its keys, but anyone can send one.
	unknownKeyEvery = 5 * time.Second
)

// A provider's keys are public, so an HMAC keyed by one of them would prove nothing.
var providerMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

var (
	errNoToken = problem.New(problem.Unauthorized, "send a buyer's JWT in the header Authorization: Bearer")
	errSubject = problem.New(problem.Unauthorized, "the token's sub must be the buyer's id: 1 to %d bytes of UTF-8", MaxBuyerBytes)
)

// Config says whose tokens are trusted: those signed with Secret, those of the provider at JWKSURL, or both.
type Config struct {
	Secret  secret.Pair
	JWKSURL string
	// Issuer and Audience must be in each of the provider's tokens.
	Issuer   string
	Audience string
}

// Buyers verifies buyers' tokens.
type Buyers struct {
	parser       *jwt.Parser
	secrets      any
	plain        *plainTokens
	provider     keyfunc.Keyfunc
	fromProvider *jwt.Validator
	stop         context.CancelFunc
}

// Open fetches the provider's keys, if there is a provider, and keeps them fresh until Close.
// A provider that is down does not stop it.
func Open(config Config) (*Buyers, error) {
	switch {
	case config.JWKSURL == "" && config.Secret.Current == "":
		return nil, errors.New("buyers' tokens need a JWT secret or a JWKS URL")
	case (config.JWKSURL == "") != (config.Issuer == ""), (config.JWKSURL == "") != (config.Audience == ""):
		return nil, errors.New("the JWKS URL, the JWT issuer and the JWT audience go together: set all three or none")
	}
	ctx, stop := context.WithCancel(context.Background())
	b := &Buyers{stop: stop}
	var methods []string
	if config.Secret.Current != "" {
		methods, b.secrets = []string{"HS256"}, []byte(config.Secret.Current)
		b.plain = newPlainTokens(config.Secret.Current)
		if config.Secret.Previous != "" {
			b.secrets = jwt.VerificationKeySet{Keys: []jwt.VerificationKey{b.secrets, []byte(config.Secret.Previous)}}
		}
	}
	if config.JWKSURL != "" {
		var err error
		b.provider, err = keyfunc.NewDefaultOverrideCtx(ctx, []string{config.JWKSURL}, keyfunc.Override{
			HTTPTimeout: 5 * time.Second, RateLimitWaitMax: 2 * time.Second, RefreshInterval: 5 * time.Minute,
			RefreshUnknownKID: rate.NewLimiter(rate.Every(unknownKeyEvery), 1),
		})
		if err != nil {
			stop()
			return nil, fmt.Errorf("JWKS URL: %w", err)
		}
		methods = append(methods, providerMethods...)
		b.fromProvider = jwt.NewValidator(jwt.WithIssuer(config.Issuer), jwt.WithAudience(config.Audience))
	}
	b.parser = jwt.NewParser(jwt.WithValidMethods(methods), jwt.WithExpirationRequired())
	return b, nil
}

// Close stops refreshing the provider's keys.
func (b *Buyers) Close() { b.stop() }

// Identify returns the buyer whom token stands for.
func (b *Buyers) Identify(token string) (string, error) {
	if token == "" || len(token) > maxTokenBytes {
		return "", errNoToken
	}
	buyer, plain := b.plain.subject(token)
	if !plain {
		var err error
		if buyer, err = b.parse(token); err != nil {
			return "", problem.New(problem.Unauthorized, "%.200s", err.Error())
		}
	}
	// Decoding turns every broken byte into RuneError, which would make one buyer out of two.
	if buyer == "" || len(buyer) > MaxBuyerBytes || strings.ContainsRune(buyer, utf8.RuneError) {
		return "", errSubject
	}
	return buyer, nil
}

func (b *Buyers) parse(token string) (string, error) {
	var claims jwt.RegisteredClaims
	parsed, err := b.parser.ParseWithClaims(token, &claims, b.key)
	if err == nil && parsed.Method != jwt.SigningMethodHS256 {
		err = b.fromProvider.Validate(claims)
	}
	return claims.Subject, err
}

func (b *Buyers) key(token *jwt.Token) (any, error) {
	if token.Method == jwt.SigningMethodHS256 {
		return b.secrets, nil
	}
	key, err := b.provider.Keyfunc(token)
	if err != nil {
		return nil, errors.New("the identity provider has no such key") // its own error may hold the URL
	}
	return key, nil
}
