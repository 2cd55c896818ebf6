// Package auth tells which buyer or member of staff a token stands for, and how often a buyer may call.
package auth

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/golang-jwt/jwt/v5"

	"seckill/internal/problem"
	"seckill/internal/secret"
)

const (
	maxBuyerBytes = 128
	maxTokenBytes = 8 << 10
)

// A provider's keys are public, so an HMAC keyed by one of them would prove nothing.
var providerMethods = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

var (
	errNoToken = problem.New(problem.Unauthorized, "send a buyer's JWT in the header Authorization: Bearer")
	errSubject = problem.New(problem.Unauthorized, "the token's sub must be the buyer's id: 1 to %d bytes of UTF-8", maxBuyerBytes)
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
	provider     *provider
	fromProvider *jwt.Validator
	recalled     *recalled
	stop         context.CancelFunc
}

// Open fetches the provider's keys, if there is a provider, and keeps them fresh until Close.
// A provider that is down does not stop it.
func Open(config Config) (_ *Buyers, err error) {
	switch {
	case config.JWKSURL == "" && config.Secret.Current == "":
		return nil, errors.New("buyers' tokens need a JWT secret or a JWKS URL")
	case (config.JWKSURL == "") != (config.Issuer == ""), (config.JWKSURL == "") != (config.Audience == ""):
		return nil, errors.New("the JWKS URL, the JWT issuer and the JWT audience go together: set all three or none")
	}
	ctx, stop := context.WithCancel(context.Background())
	b := &Buyers{recalled: newRecalled(), stop: stop}
	var methods []string
	if config.Secret.Current != "" {
		methods, b.secrets = []string{"HS256"}, []byte(config.Secret.Current)
		if config.Secret.Previous != "" {
			b.secrets = jwt.VerificationKeySet{Keys: []jwt.VerificationKey{b.secrets, []byte(config.Secret.Previous)}}
		}
	}
	if config.JWKSURL != "" {
		if b.provider, err = watchProvider(ctx, config.JWKSURL); err != nil {
			stop()
			return nil, err
		}
		methods = append(methods, providerMethods...)
		b.fromProvider = jwt.NewValidator(jwt.WithIssuer(config.Issuer), jwt.WithAudience(config.Audience))
	}
	b.parser = jwt.NewParser(jwt.WithValidMethods(methods), jwt.WithExpirationRequired())
	return b, nil
}

// Close stops refreshing the provider's keys.
func (b *Buyers) Close() { b.stop() }

// Identify returns the buyer whom token stands for. Its error is unavailable, and not unauthorized,
// if the token may be good but the provider's keys cannot be had.
func (b *Buyers) Identify(ctx context.Context, token string) (Buyer, error) {
	if token == "" || len(token) > maxTokenBytes {
		return Buyer{}, errNoToken
	}
	var read tokenClaims
	parsed, err := b.parser.ParseWithClaims(token, &read, func(token *jwt.Token) (any, error) {
		if token.Method == jwt.SigningMethodHS256 {
			return b.secrets, nil
		}
		return b.provider.key(ctx, token)
	})
	if err == nil && parsed.Method != jwt.SigningMethodHS256 {
		err = b.fromProvider.Validate(&read)
	}
	switch {
	case errors.Is(err, errProviderDown):
		return Buyer{}, errProviderDown
	case err != nil:
		return Buyer{}, problem.New(problem.Unauthorized, "%.200s", err.Error())
	// Decoding turns every broken byte into RuneError, which would make one buyer out of two.
	case read.Subject == "" || len(read.Subject) > maxBuyerBytes || strings.ContainsRune(read.Subject, utf8.RuneError):
		return Buyer{}, errSubject
	}
	return Buyer{ID: read.Subject, Claims: read.text, expires: time.Unix(int64(*read.ExpiresAt), 0)}, nil
}
