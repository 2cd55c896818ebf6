package auth

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/internal/redact"
)

const (
	refreshEvery = 5 * time.Minute
	// An unknown key id makes us ask the provider for its keys, but anyone can send one.
	unknownKeyEvery = 5 * time.Second
)

var (
	errProviderDown = problem.New(problem.Unavailable, "the identity provider's keys cannot be fetched; send the same request again")
	errUnknownKey   = errors.New("the identity provider has no such key")
)

// provider holds an identity provider's keys. It fetches them itself, because the library's fetcher drops
// the whole set for one key that it cannot read, and refuses tokens while their key is being fetched.
type provider struct {
	url  string
	keys keyfunc.Keyfunc
	// running ends at Close. A fetch uses it, since it serves more requests than the one that began it.
	running  context.Context
	fetching singleflight.Group
	pace     *rate.Limiter
	down     atomic.Bool
}

func watchProvider(ctx context.Context, keySetURL string) (*provider, error) {
	if parsed, err := url.Parse(keySetURL); err != nil || parsed.Host == "" {
		return nil, errors.New("the JWKS URL must be like https://login.example.com/.well-known/jwks.json")
	}
	keys, err := keyfunc.New(keyfunc.Options{Ctx: ctx, Storage: jwkset.NewMemoryStorage()})
	if err != nil {
		return nil, err
	}
	p := &provider{url: keySetURL, keys: keys, running: ctx, pace: rate.NewLimiter(rate.Every(unknownKeyEvery), 1)}
	p.refresh()
	go func() {
		for loop.Sleep(ctx, refreshEvery) == nil {
			<-p.refreshSoon()
		}
	}()
	return p, nil
}

// key returns the key of a token. For one that it does not know, it waits for the next fetch.
func (p *provider) key(ctx context.Context, token *jwt.Token) (any, error) {
	if key, ok := p.known(token); ok {
		return key, nil
	}
	if p.down.Load() && p.pace.Tokens() < 1 { // during an outage, a crowd is not kept waiting
		return nil, errProviderDown
	}
	select {
	case <-p.refreshSoon():
	case <-ctx.Done():
		return nil, errProviderDown
	}
	if key, ok := p.known(token); ok {
		return key, nil
	}
	if p.down.Load() {
		return nil, errProviderDown
	}
	return nil, errUnknownKey
}

func (p *provider) known(token *jwt.Token) (any, bool) {
	key, err := p.keys.Keyfunc(token)
	candidates, withoutID := key.(jwt.VerificationKeySet)
	return key, err == nil && (!withoutID || len(candidates.Keys) > 0)
}

// refreshSoon starts a fetch as soon as the pace allows, or joins the one that is under way.
func (p *provider) refreshSoon() <-chan singleflight.Result {
	return p.fetching.DoChan("", func() (any, error) {
		if p.pace.Wait(p.running) == nil {
			p.refresh()
		}
		return nil, nil
	})
}

// refresh keeps the keys that it has if the fetch fails.
func (p *provider) refresh() {
	keys, err := fetchKeySet(p.running, p.url)
	if err == nil {
		err = p.keys.Storage().KeyReplaceAll(p.running, keys)
	}
	p.down.Store(err != nil)
	if err != nil && p.running.Err() == nil {
		slog.Error("cannot fetch the identity provider's keys", "url", redact.URLs(p.url), "error", redact.URLs(err.Error()))
	}
}
