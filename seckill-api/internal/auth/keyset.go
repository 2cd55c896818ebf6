package auth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/jsonx"
)

const (
	fetchTimeout   = 5 * time.Second
	maxKeySetBytes = 1 << 20
)

func fetchKeySet(ctx context.Context, url string) ([]jwkset.JWK, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered %s", response.Status)
	}
	return readKeySet(io.LimitReader(response.Body, maxKeySetBytes))
}

// readKeySet returns the keys that can be used, and logs the others.
func readKeySet(body io.Reader) (keys []jwkset.JWK, _ error) {
	var document struct {
		Keys      []jsontext.Value `json:"keys"`
		KeySetURL string           `json:"jwks_uri"`
	}
	if err := jsonx.Read(body, &document); err != nil {
		return nil, fmt.Errorf("its reply is not a key set: %w", err)
	}
	switch {
	case document.KeySetURL != "" && len(document.Keys) == 0:
		return nil, fmt.Errorf("this is a discovery document, not a key set: set SECKILL_JWKS_URL to its jwks_uri, %s", document.KeySetURL)
	case document.Keys == nil:
		return nil, errors.New("its reply is not a key set: it has no field named keys")
	}
	for _, text := range document.Keys {
		var fields jwkset.JWKMarshal
		var key jwkset.JWK
		err := jsonx.Unmarshal(text, &fields)
		if err == nil {
			// Providers differ in how they write a key's certificate, and a signature needs only the key.
			fields.X5C, fields.X5T, fields.X5TS256, fields.X5U = nil, "", "", ""
			key, err = jwkset.NewJWKFromMarshal(fields, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{})
		}
		if err != nil {
			slog.Warn("skipping a key of the identity provider", "kid", fields.KID, "error", err)
			continue
		}
		keys = append(keys, key)
	}
	return keys, nil
}
