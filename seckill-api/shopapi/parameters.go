package shopapi

import (
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/problem"
)

// KeyHeader is the header that carries a Key.
const KeyHeader = "Idempotency-Key"

const (
	maxKeyBytes    = 255
	maxWaitSeconds = 30
)

// Key is an idempotency key, as it is written in its header.
type Key string

// Schema describes a key in the OpenAPI document.
func (Key) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Type: huma.TypeString, MinLength: new(1), MaxLength: new(maxKeyBytes),
		Description: "Makes the request safe to repeat. The same key with another body gets 422.",
	}
}

var (
	quotedKey  = regexp.MustCompile(`^"([^"\\]|\\["\\])*"$`)
	keyEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// ParseKey reads a key that is bare, or quoted as the IETF's draft of the header has it.
// Clients differ in that, and both spellings must name the same purchase.
func ParseKey(text string) (Key, error) {
	if strings.HasPrefix(text, `"`) && quotedKey.MatchString(text) {
		text = keyEscapes.Replace(text[1 : len(text)-1])
	}
	if text == "" || len(text) > maxKeyBytes || !utf8.ValidString(text) {
		return "", problem.Field(KeyHeader, "must be 1 to %d bytes of UTF-8", maxKeyBytes)
	}
	return Key(text), nil
}

// Wait is the number of seconds for which a request may wait for news.
type Wait float64

var errWait = problem.Field("wait", "must be a number of seconds from 0 to %d", maxWaitSeconds)

// Schema describes a wait in the OpenAPI document.
func (Wait) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeNumber, Format: "double", Minimum: new(0.0), Maximum: new(float64(maxWaitSeconds))}
}

// Resolve refuses NaN too, which passes a schema's minimum and maximum.
func (w Wait) Resolve(huma.Context) []error {
	if w >= 0 && w <= maxWaitSeconds {
		return nil
	}
	return faults(errWait)
}

// Duration returns the wait as a duration.
func (w Wait) Duration() time.Duration { return time.Duration(float64(w) * float64(time.Second)) }

// ParseWait reads a wait. An empty text is no wait.
func ParseWait(text string) (Wait, error) {
	if text == "" {
		return 0, nil
	}
	seconds, err := strconv.ParseFloat(text, 64)
	if err != nil || Wait(seconds).Resolve(nil) != nil {
		return 0, errWait
	}
	return Wait(seconds), nil
}
